import { buildSyntheticTerminalRuntimeEvent } from '../invocation/index.js';
import type { Channel } from './channel.js';

export interface CopyOptions {
  /** The new Session: 1 to 128 of `A-Z a-z 0-9 _ -`. */
  sessionId: string;
  /** Takes only the Turns that began no later than this one. Default: all. */
  throughTurnId?: string;
}

export interface Copied {
  sessionId: string;
  /** From each copied event's id to that of its copy. */
  eventIds: Map<string, string>;
}

export async function copySession(channel: Channel, sourceId: string, options: CopyOptions): Promise<Copied> {
  const [sessionId, now] = [options?.sessionId, channel.now()];
  // Only the transaction that finds a run open knows its other ids.
  const terminal = buildSyntheticTerminalRuntimeEvent({
    id: '',
    invocationId: '',
    run: { sessionId, runId: '', turnId: '' },
    status: 'cancelled',
    ts: now,
    abortSource: 'session_copy',
  });
  const pairs = await channel.call<[string, string][]>('copySession', sourceId, options, now, terminal);
  return { sessionId, eventIds: new Map(pairs) };
}
