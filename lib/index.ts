export * from './invocation/index.js';
export * from './maka/legacy-header.js';
export type * from './types.js';
