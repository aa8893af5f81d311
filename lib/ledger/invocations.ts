/** Beginning, ending and recovering invocations. */

import { randomUUID } from 'node:crypto';
import {
  buildInvocationOpenedEvent,
  buildSyntheticTerminalRuntimeEvent,
  type InvocationOpening,
  type InvocationOutcome,
  type InvocationRecord,
  type SyntheticTerminalEvent,
  type TerminalDetails,
} from '../invocation/index.js';
import { isRecord } from '../invocation/records.js';
import type { RunIdentity, RuntimeEventEnvelope } from '../types.js';
import type { Channel } from './channel.js';
import { checkOptions } from './options.js';

export interface BeginInvocationOptions {
  sessionId: string;
  turnId: string;
  opening: InvocationOpening;
  /** Also the run's id. Default: a random UUID. */
  invocationId?: string;
}

type Filled = 'id' | 'ts' | 'partial';

/** An event without the fields that its invocation fills in. */
export type EventFields<Event extends RuntimeEventEnvelope> = Omit<Event, keyof RunIdentity | Filled> &
  Partial<Pick<Event, Filled>>;

/** An invocation whose opening is durable. */
export interface InvocationHandle<Event extends RuntimeEventEnvelope> extends Readonly<RunIdentity> {
  /** Fills in the envelope, and resolves with the event once it is durable. Give an `id` and `ts` to make a retry safe. */
  append(fields: EventFields<Event>): Promise<Event>;
  /** Appends the terminal event. After it, every append fails with `LEDGER_RUN_SEALED`. */
  end(status: InvocationOutcome, details?: TerminalDetails): Promise<SyntheticTerminalEvent>;
}

export interface InvocationCursor {
  openedAt: number;
  invocationId: string;
}

export interface InvocationPage<Event extends RuntimeEventEnvelope> {
  invocations: InvocationRecord<Event>[];
  /** `null` on the last page. */
  nextCursor: InvocationCursor | null;
}

export interface RecoveredInvocation<Event extends RuntimeEventEnvelope> extends InvocationRecord<Event> {
  /** Whether this call ended it. */
  recovered: boolean;
}

export async function beginInvocation<Event extends RuntimeEventEnvelope>(
  channel: Channel,
  options: BeginInvocationOptions,
): Promise<InvocationHandle<Event>> {
  checkOptions(options, { sessionId: 'string', turnId: 'string', opening: 'object', invocationId: 'string' });
  const { sessionId, turnId, opening, invocationId = randomUUID() } = options;
  const run = { sessionId, invocationId, runId: invocationId, turnId };
  const opened = buildInvocationOpenedEvent({ id: randomUUID(), run, openedAt: channel.now(), opening });
  let latest = await channel.call<number>('beginInvocation', sessionId, opened);

  // Maka's whole-Session read sorts by time, so a clock that steps back must not reorder the run.
  const nextTime = () => {
    const now = channel.now();
    if (now > latest) latest = now;
    return latest;
  };
  const commit = async <Stored>(event: Stored) => {
    await channel.append('appendRuntimeEvent', sessionId, invocationId, event);
    return event;
  };
  return Object.freeze({
    ...run,
    async append(fields: EventFields<Event>) {
      if (!isRecord(fields)) throw new TypeError('fields must be an object');
      const { id = randomUUID(), ts = nextTime(), partial = false } = fields as Partial<RuntimeEventEnvelope>;
      return commit({ ...run, ...fields, id, ts, partial } as unknown as Event);
    },
    async end(status: InvocationOutcome, details: TerminalDetails = {}) {
      if (!['completed', 'failed', 'cancelled'].includes(status)) {
        throw new TypeError('status must be "completed", "failed" or "cancelled"');
      }
      return commit(
        buildSyntheticTerminalRuntimeEvent({ ...details, id: randomUUID(), invocationId, run, status, ts: nextTime() }),
      );
    },
  });
}

export async function recoverInvocation<Event extends RuntimeEventEnvelope>(
  channel: Channel,
  sessionId: string,
  invocationId: string,
  options: object,
): Promise<RecoveredInvocation<Event>> {
  // Only the transaction that finds the run still open knows its other ids.
  const terminal = buildSyntheticTerminalRuntimeEvent({
    id: randomUUID(),
    invocationId,
    run: { sessionId, runId: '', turnId: '' },
    status: 'failed',
    ts: channel.now(),
    failureClass: 'interrupted',
    message: 'The run was interrupted before it ended.',
    recoveryReason: 'recovery_requested',
  });
  return channel.call('recoverInvocation', sessionId, invocationId, options, terminal);
}

export async function listPage<Event extends RuntimeEventEnvelope>(
  channel: Channel,
  sessionId: string,
  options: object,
): Promise<InvocationPage<Event>> {
  const answer = await channel.exchange<InvocationRecord<Event>, boolean>('listInvocationsPage', [sessionId, options]);
  const last = answer.result ? answer.items.at(-1) : undefined;
  return {
    invocations: answer.items,
    nextCursor: last ? { openedAt: last.openedAt, invocationId: last.invocationId } : null,
  };
}
