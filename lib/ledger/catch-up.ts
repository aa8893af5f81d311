/** Following a running Maka through its own read methods. */

import { parseJson } from '../bridge/call.js';
import { hasCode, ledgerError } from '../errors.js';
import { stableJsonStringify } from '../projection/digest.js';
import type { Channel } from './channel.js';
import { type RunSummary, runEventText } from './records.js';

/** What a source lists for each invocation. */
export interface SourceInvocation {
  sessionId: string;
  invocationId: string;
  runId: string;
  turnId: string;
  openedAt: number;
  opening: object;
  terminalEvent?: object | undefined;
}

/** The read methods of Maka's two stores. */
export interface CatchUpSource {
  runtimeEventStore: {
    listSessionInvocations(sessionId: string): Promise<readonly SourceInvocation[]>;
    readRuntimeEvents(sessionId: string, runId: string): Promise<readonly object[]>;
  };
  runStore: {
    readEvents(sessionId: string, runId: string): Promise<readonly object[]>;
    /** The JSON text of `[runId, count, highest sequence]` per run. Without it, every run's run events are read. */
    readEventLedgerRevision?(sessionId: string): Promise<string>;
  };
}

/** What was read of one run. A list that is absent is known to be unchanged. */
interface RunCopy {
  invocation: SourceInvocation;
  events?: readonly object[];
  runEvents?: (string | undefined)[];
}

/** Enough of a stored invocation to tell whether the source's is the same, further on, or another. */
interface Mark {
  opening: string;
  terminal: string | undefined;
  /** Absent where the count cannot be trusted, so that they are read. */
  runEvents?: number | undefined;
  /** It goes on past its terminal event, perhaps with records of our own, so its events are read. */
  isOverrun?: boolean;
}

/** By run id. */
type Marks = Map<string, Mark>;

/** A Session's invocations at one version of it. */
interface Held {
  version: string;
  marks: Marks;
}

/** A pass is lost only to another writer of the Session, or to a purge in the source. */
const PASSES_MAX = 16;
const REMEMBERED_SESSIONS_MAX = 32;

export class Follower {
  /** Each Session's last call. The next waits for it, so that an older reading never lands on a newer one. */
  private readonly queues = new Map<string, Promise<void>>();
  /** Least recently used first. */
  private readonly remembered = new Map<string, Held>();

  constructor(private readonly channel: Channel) {}

  async catchUp(source: CatchUpSource, sessionId: string): Promise<void> {
    checkSource(source);
    const run = () => this.follow(source, sessionId);
    const call = this.queues.get(sessionId)?.then(run, run) ?? run();
    this.queues.set(sessionId, call);
    try {
      await call;
    } finally {
      if (this.queues.get(sessionId) === call) this.queues.delete(sessionId);
    }
  }

  private async follow(source: CatchUpSource, sessionId: string): Promise<void> {
    let hasDiverged = false;
    for (let pass = 0; pass < PASSES_MAX; pass++) {
      const held = await this.held(sessionId);
      const changes = await readChanges(source, sessionId, held.marks, hasDiverged);
      if (!changes) continue;
      const { copies, marks, replaces } = changes;
      let version: string | undefined = held.version;
      try {
        if (replaces || copies.length > 0) {
          version = await this.channel.call<string | undefined>('mirrorRuns', sessionId, copies, version, replaces);
        }
      } catch (error) {
        if (replaces || !hasCode(error, 'LEDGER_CONFLICT')) throw error;
        hasDiverged = true;
        continue;
      }
      if (version !== undefined) return this.remember(sessionId, { version, marks });
    }
    throw ledgerError('LEDGER_BUSY', `Session ${sessionId} kept changing while it was catching up`);
  }

  private async held(sessionId: string): Promise<Held> {
    // The version comes first, so a write that slips in after it only costs a pass.
    const version = await this.channel.call<string>('sessionVersion', sessionId);
    const remembered = this.remembered.get(sessionId);
    if (remembered?.version === version) return remembered;
    const [invocations, runs, { hasOwnRunEvents, overrun }] = await Promise.all([
      this.channel.list<SourceInvocation>('listInvocations', sessionId),
      this.channel.list<RunSummary>('listRuns', sessionId),
      this.channel.call<{ hasOwnRunEvents: boolean; overrun: string[] }>('mirrorDoubts', sessionId),
    ]);
    const [marks, overrunIds] = [marksOf(invocations), new Set(overrun)];
    for (const { runId, runEvents } of runs) {
      const mark = marks.get(runId);
      if (!mark) continue;
      // One of our own could make a count equal the source's and hide a transition.
      mark.runEvents = hasOwnRunEvents ? undefined : runEvents;
      mark.isOverrun = overrunIds.has(runId);
    }
    return { version, marks };
  }

  private remember(sessionId: string, held: Held): void {
    this.remembered.delete(sessionId);
    this.remembered.set(sessionId, held);
    const [oldest] = this.remembered.keys();
    if (this.remembered.size > REMEMBERED_SESSIONS_MAX) this.remembered.delete(oldest);
  }
}

function checkSource(source: CatchUpSource): void {
  const methods = {
    'runtimeEventStore.listSessionInvocations': source?.runtimeEventStore?.listSessionInvocations,
    'runtimeEventStore.readRuntimeEvents': source?.runtimeEventStore?.readRuntimeEvents,
    'runStore.readEvents': source?.runStore?.readEvents,
  };
  for (const [name, method] of Object.entries(methods)) {
    if (typeof method !== 'function') throw new TypeError(`source.${name} must be a function`);
  }
}

/** A list that is no list must not pass for an empty one, which would remove what is stored. */
function listed<Item>(answer: readonly Item[], method: string): readonly Item[] {
  if (!Array.isArray(answer)) throw new TypeError(`the source's ${method} must resolve to an array`);
  return answer;
}

async function listInvocations(source: CatchUpSource, sessionId: string): Promise<readonly SourceInvocation[]> {
  return listed(await source.runtimeEventStore.listSessionInvocations(sessionId), 'listSessionInvocations');
}

/**
 * Reads the runs that differ from `held`, or all of them if the stored Session is not the start of the source's.
 * `undefined` if the source purged the Session meanwhile.
 */
async function readChanges(source: CatchUpSource, sessionId: string, held: Marks, hasDiverged: boolean) {
  const invocations = await listInvocations(source, sessionId);
  const marks = marksOf(invocations);
  const replaces = hasDiverged || !allLeadTo(held, marks);
  const known = (runId: string) => (replaces ? undefined : held.get(runId));

  const copies = invocations.map((invocation): RunCopy => ({ invocation }));
  for (const copy of copies) {
    const { runId } = copy.invocation;
    const mark = known(runId);
    if (mark?.terminal !== undefined && !mark.isOverrun) continue;
    copy.events = listed(await source.runtimeEventStore.readRuntimeEvents(sessionId, runId), 'readRuntimeEvents');
  }
  // Run events come last, so that no event is newer than the transitions that are read with it.
  const counts = runEventCounts(await source.runStore.readEventLedgerRevision?.(sessionId));
  let mayBePurged = false;
  for (const copy of copies) {
    const { runId } = copy.invocation;
    let count = counts?.get(runId) ?? 0;
    if (!counts || known(runId)?.runEvents !== count) {
      copy.runEvents = listed(await source.runStore.readEvents(sessionId, runId), 'readEvents').map(runEventText);
      count = copy.runEvents.length;
    }
    (marks.get(runId) as Mark).runEvents = count;
    mayBePurged ||= count === 0 && (copy.events ?? copy.runEvents) !== undefined;
  }
  // A purge midway would leave events that were read before it without their transitions.
  if (mayBePurged && !allLeadTo(marks, marksOf(await listInvocations(source, sessionId)))) return undefined;
  return { copies: copies.filter((copy) => copy.events || copy.runEvents), marks, replaces };
}

/** `undefined` for a revision in any other form than Maka's, which then says nothing. */
function runEventCounts(revision: string | undefined): Map<string, number> | undefined {
  try {
    const runs: [string, number][] = JSON.parse(revision ?? '');
    return runs.every((run) => Number.isInteger(run[1])) ? new Map(runs) : undefined;
  } catch {
    return undefined;
  }
}

function marksOf(invocations: readonly SourceInvocation[]): Marks {
  return new Map(
    invocations.map(({ runId, invocationId, turnId, openedAt, opening, terminalEvent }) => [
      runId,
      {
        opening: JSON.stringify([invocationId, turnId, openedAt, opening]),
        terminal: terminalEvent && JSON.stringify(terminalEvent),
      },
    ]),
  );
}

/** Whether `later` has each of the earlier invocations, as it was or further on. */
function allLeadTo(earlier: Marks, later: Marks): boolean {
  return [...earlier].every(([runId, { opening, terminal }]) => {
    const mark = later.get(runId);
    if (!mark || !isSameJson(opening, mark.opening)) return false;
    return terminal === undefined || (mark.terminal !== undefined && isSameJson(terminal, mark.terminal));
  });
}

function isSameJson(left: string, right: string): boolean {
  return left === right || stableJsonStringify(parseJson(left)) === stableJsonStringify(parseJson(right));
}
