/** Options that are read in JavaScript. Rust checks the rest. */

import type { HostErrors } from '../errors.js';
import { isRecord } from '../invocation/records.js';

export interface OpenOptions {
  /** Whether to create a missing ledger. Its folder must exist. Default `true`. */
  create?: boolean;
  /** Default `false`. A write then fails with `LEDGER_IO`. */
  readOnly?: boolean;
  /** How long a call waits for another connection's lock before `LEDGER_BUSY`. Default 5000. */
  busyTimeoutMs?: number;
  /** Gives every time that the ledger mints, in Unix milliseconds. Default `Date.now`. */
  now?: () => number;
  errors?: HostErrors;
}

type Kind = 'boolean' | 'number' | 'string' | 'function' | 'object';

/** Refuses an unknown option, which is most likely a misspelt one, and one of the wrong type. */
export function checkOptions(options: unknown, kinds: Record<string, Kind>): void {
  if (!isRecord(options)) throw new TypeError('options must be an object');
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(kinds, key)) {
      throw new TypeError(`Unknown option ${JSON.stringify(key)}. The options are ${Object.keys(kinds).join(', ')}`);
    }
    if (value !== undefined && (typeof value !== kinds[key] || value === null)) {
      throw new TypeError(`options.${key} must be of type ${kinds[key]}`);
    }
  }
}

export function checkIds(ids: Record<string, unknown>): void {
  for (const [name, id] of Object.entries(ids)) {
    if (typeof id !== 'string' || id === '') throw new TypeError(`${name} must be a non-empty string`);
  }
}

export function checkPath(path: unknown, name: string): void {
  if (typeof path !== 'string' || path === '' || path.includes('\0')) {
    throw new TypeError(`${name} must be a non-empty string with no NUL`);
  }
}

export function checkOpenOptions(path: string, options: OpenOptions): void {
  checkPath(path, 'path');
  checkOptions(options, {
    create: 'boolean',
    readOnly: 'boolean',
    busyTimeoutMs: 'number',
    now: 'function',
    errors: 'object',
  });
  const { busyTimeoutMs = 0, errors = {} } = options;
  if (busyTimeoutMs !== (busyTimeoutMs & 0x7fffffff)) {
    throw new RangeError('options.busyTimeoutMs must be an integer from 0 to 2147483647');
  }
  for (const name of ['RunSealedError', 'DurableStoreWriteError'] as const) {
    if (errors[name] !== undefined && typeof errors[name] !== 'function') {
      throw new TypeError(`options.errors.${name} must be a class`);
    }
  }
}
