export * from './invocation/index.js';
export * from './ledger/index.js';
export * from './maka/legacy-header.js';
export * from './projection/index.js';
export type * from './types.js';
