/** Long work is a sequence of bounded calls, so that other calls and other processes get their turn. */

import { setTimeout as sleep } from 'node:timers/promises';
import { checkOptions } from './options.js';

export interface Progress {
  /** In whatever the call counts: Sessions, rows or pages. */
  done: number;
  total: number;
}

export interface LongCallOptions {
  /** Stops the call between two steps. It rejects with the signal's reason, and what it finished stays. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Longer than a rival's wait between two tries for the write lock. */
const RIVALS_TURN_MS = 2;

export function checkLongCall(options: LongCallOptions, others: Parameters<typeof checkOptions>[1] = {}): void {
  checkOptions(options, { ...others, signal: 'object', onProgress: 'function' });
  options.signal?.throwIfAborted();
}

/** Call this after each step but the last. */
export async function betweenSteps(options: LongCallOptions, progress: Progress): Promise<void> {
  options.onProgress?.(progress);
  await sleep(RIVALS_TURN_MS);
  options.signal?.throwIfAborted();
}
