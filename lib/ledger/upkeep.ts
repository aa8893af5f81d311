/** The long calls that look after a whole ledger. */

import { resolve } from 'node:path';
import type { Channel } from './channel.js';
import { betweenSteps, checkLongCall, type LongCallOptions, type Progress } from './long-call.js';
import { checkPath } from './options.js';

export interface ReclaimOptions extends LongCallOptions {
  /** Counts what would go, and changes nothing. Default `false`. */
  dryRun?: boolean;
  /** Spares artifacts this young, whose transition or event may be on its way. Default an hour. */
  graceMs?: number;
}

export interface Reclaimed {
  artifacts: number;
  bodies: number;
  /** Of those bodies, as they were stored. */
  bytes: number;
}

/** `index_mismatch` is mended by `rebuildInvocationIndex`. */
export type ProblemCode =
  | 'file_damaged'
  | 'session_damaged'
  | 'event_damaged'
  | 'run_event_damaged'
  | 'artifact_damaged'
  | 'body_damaged'
  | 'index_mismatch'
  | 'transition_unreadable'
  | 'archive_unreadable';

/** A result that is shown whole although it has transitions, or a payload that the ledger was never given. */
export type WarningCode = 'digest_miss' | 'payload_missing';

export interface Finding<Code> {
  code: Code;
  /** Absent if it is about the file as a whole. */
  sessionId?: string;
  /** Of the event, run event or artifact; of its run where that is all that is known. */
  id?: string;
  message: string;
}

export interface Verified {
  /** There are no problems. There may be warnings. */
  ok: boolean;
  problems: Finding<ProblemCode>[];
  warnings: Finding<WarningCode>[];
}

export interface SessionStats {
  sessionId: string;
  /** Its events, run events and artifacts, with nothing shared or compressed. */
  logicalBytes: number;
  /** The same as stored: compressed, and each body once, though other Sessions may share it. */
  storedBytes: number;
  /** The part of `storedBytes` that no other Session shares, and so what a purge and a reclaim would free. */
  exclusiveBytes: number;
  /** The counting stopped at damage. */
  damaged?: true;
}

export interface Stats {
  /** By the bytes of the id. */
  sessions: SessionStats[];
  /** The whole ledger, with its indexes and whatever awaits a reclaim. */
  fileBytes: number;
}

export interface BackedUp {
  /** The size of the new file. */
  bytes: number;
}

const GRACE_MS_DEFAULT = 60 * 60 * 1000;

async function runSteps<Result>(
  channel: Channel,
  name: string,
  options: LongCallOptions,
  ...args: unknown[]
): Promise<Result> {
  const handle = channel.newHandle();
  try {
    for (;;) {
      const { result, ...progress } = await channel.call<Progress & { result?: Result }>(name, handle, ...args);
      if (result !== undefined) {
        options.onProgress?.(progress);
        return result;
      }
      await betweenSteps(options, progress);
    }
  } finally {
    // Awaited, so that nothing of a stopped call is left when it rejects. A closed ledger has released everything.
    await channel.call('release', handle).catch(() => {});
  }
}

export async function reclaim(channel: Channel, options: ReclaimOptions, control: LongCallOptions): Promise<Reclaimed> {
  checkLongCall(options, { dryRun: 'boolean', graceMs: 'number' });
  checkLongCall(control);
  const { dryRun = false, graceMs = GRACE_MS_DEFAULT } = options;
  if (!(graceMs >= 0)) throw new RangeError('options.graceMs must be at least 0');
  const { signal = options.signal, onProgress = options.onProgress } = control;
  return runSteps(channel, 'reclaimStep', { signal, onProgress }, dryRun, channel.now(), graceMs);
}

export async function verify(channel: Channel, options: LongCallOptions): Promise<Verified> {
  checkLongCall(options);
  return runSteps(channel, 'verifyStep', options);
}

export async function stats(channel: Channel, options: LongCallOptions): Promise<Stats> {
  checkLongCall(options);
  return runSteps(channel, 'statsStep', options);
}

export async function backup(channel: Channel, path: string, options: LongCallOptions): Promise<BackedUp> {
  checkPath(path, 'path');
  if (path === ':memory:') throw new TypeError('path must name a file');
  checkLongCall(options);
  return runSteps(channel, 'backupStep', options, resolve(path));
}
