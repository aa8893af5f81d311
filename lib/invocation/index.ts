export * from './checkpoint.js';
export type * from './checkpoint-types.js';
export * from './ending.js';
export * from './inventory.js';
export * from './opening.js';
export * from './provenance.js';
export * from './run-event.js';
export type * from './types.js';
