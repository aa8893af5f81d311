export type { CompactionOptions, PrunePolicy, SessionOptions } from './options.js';
export { type DurableSession, openSession } from './session.js';
