export * from './invocation/index.js';
export type { Imported } from './ledger/import-maka.js';
export * from './ledger/index.js';
export * from './maka/legacy-header.js';
export type { ImportProblem } from './maka/rows.js';
export * from './projection/index.js';
export type * from './types.js';
