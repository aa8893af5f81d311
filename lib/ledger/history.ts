/** Assembles the effective history from the changes that Rust sends. */

import type { HistoryCompactBlockEvent } from '../invocation/index.js';
import type { Answer, Channel } from './channel.js';
import { checkIds } from './options.js';

/** What the model sees of a Session. */
export interface EffectiveHistory<Event> {
  events: Event[];
  /** Transition ids, in event order. */
  applied: string[];
  rejected: string[];
  /** The ids of events that are shown as a failure because a record that names them cannot be read. */
  withheld: string[];
}

export interface ModelContextOptions {
  /** The model that will read the context. Reasoning is replayed only from runs that opened on this very route. */
  route?: { providerStateIdentity?: string; modelId: string };
  /** The current run, whose own reasoning is always replayed. */
  runId?: string;
}

/** The events to build a prompt from. */
export interface ModelContext<Event> {
  /** Under a checkpoint, the first is its summary. */
  events: (Event | HistoryCompactBlockEvent)[];
  /** At 4 characters a token, and 2,000 tokens an image. */
  estimatedTokens: number;
  checkpointId?: string;
}

type Lists = Omit<EffectiveHistory<never>, 'events'>;

interface Selection {
  block?: HistoryCompactBlockEvent;
  /** The start and end of each stretch of the history that follows the block. */
  ranges: number[];
  estimatedTokens: number;
  checkpointId?: string;
}

interface Changes {
  splices: [start: number, removed: number, inserted: number][];
  /** Absent if they have not changed. */
  lists?: Lists;
  context: Selection;
}

function applySplices<Event>(events: Event[], { items, result }: Answer<Event, Changes>): Event[] {
  let taken = 0;
  for (const [start, removed, inserted] of result.splices) {
    const tail = removed === inserted ? [] : events.splice(start).slice(removed);
    for (let index = 0; index < inserted; index++) events[start + index] = items[taken++];
    for (const event of tail) events.push(event);
  }
  return events;
}

function select<Event>(history: Event[], { block, ranges, ...rest }: Selection): ModelContext<Event> {
  const events: ModelContext<Event>['events'] = block ? [block] : [];
  let at = events.length;
  // Growing the list an event at a time would cost a long Session's step more than all else.
  events.length = ranges.reduce((length, bound, index) => length + (index % 2 === 0 ? -bound : bound), at);
  for (let range = 0; range < ranges.length; range += 2) {
    for (let index = ranges[range]; index < ranges[range + 1]; index++) events[at++] = history[index];
  }
  return { events, ...rest };
}

export async function readEffectiveHistory<Event>(
  channel: Channel,
  sessionId: string,
  options: object,
): Promise<EffectiveHistory<Event>> {
  const answer = await channel.exchange<Event, Changes>('readHistory', [sessionId, options]);
  return { events: applySplices([], answer), ...(answer.result.lists as Lists) };
}

export async function readModelContext<Event>(
  channel: Channel,
  sessionId: string,
  options: ModelContextOptions,
): Promise<ModelContext<Event>> {
  const answer = await channel.exchange<Event, Changes>('readContext', [sessionId, options]);
  return select(applySplices([], answer), answer.result.context);
}

/**
 * A Session's effective history, kept current at the cost of what changed, in this process or any other.
 * Its events are deeply frozen, and an earlier answer never changes. It holds no lock, and needs no closing.
 */
export interface LedgerView<Event> {
  /** Equals `readEffectiveHistory`. */
  read(): Promise<EffectiveHistory<Event>>;
  /** Equals `readModelContext`. */
  modelContext(options?: ModelContextOptions): Promise<ModelContext<Event>>;
}

/** Frees the thread's side of a view once nothing can refresh it. */
const collected = new FinalizationRegistry<[WeakRef<Channel>, number]>(([channel, handle]) =>
  channel.deref()?.release(handle),
);

export function openView<Event>(channel: Channel, sessionId: string): LedgerView<Event> {
  channel.checkOpen();
  checkIds({ sessionId });
  const handle = channel.newHandle();
  const events: Event[] = [];
  let lists: Lists = { applied: [], rejected: [], withheld: [] };
  collected.register(events, [new WeakRef(channel), handle]);

  // Each answer is applied and copied out in one go, since the next may be right behind it.
  const refresh = <Result>(options: ModelContextOptions | undefined, copy: (changes: Changes) => Result) =>
    channel.exchange<Event, Changes>('refreshView', [sessionId, handle, options], true).then((answer) => {
      applySplices(events, answer);
      lists = answer.result.lists ?? lists;
      return copy(answer.result);
    });

  return {
    read: () => refresh(undefined, () => ({ events: events.slice(), ...lists })),
    modelContext: (options = {}) => refresh(options, (changes) => select(events, changes.context)),
  };
}
