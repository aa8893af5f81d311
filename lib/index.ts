export * from './invocation/index.js';
export * from './ledger/index.js';
export type { Imported } from './maka/import.js';
export * from './maka/legacy-header.js';
export type { ImportProblem } from './maka/rows.js';
export * from './projection/index.js';
export type * from './types.js';
