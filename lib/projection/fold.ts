/** The fold: events and transitions in, what the model sees out. */

import { DURABLE_TOOL_RESULT_PROJECTION_FAILURE, TARGET_PART } from './constants.js';
import { Memo, type Question } from './memo.js';
import { baseSource, legacyValue, toolResultOf } from './projection.js';
import { eventIdOf } from './target-key.js';
import { nextInChain } from './transition.js';
import type {
  DurableToolResultProjection,
  FoldableEvent,
  ModelProjectionTransition,
  ToolResultContent,
} from './types.js';

/** What the model sees, and why. */
export interface EffectiveModelProjections<Event> {
  /** The events in order. One that no transition changes is the very object that was passed. */
  events: Event[];
  /** In event order, each chain from its root. */
  applied: ModelProjectionTransition[];
  /** Losing rivals, duplicates and misses, in event order. A transition whose event is absent is in neither list. */
  rejected: ModelProjectionTransition[];
  unreadableTargets: Set<string>;
}

const SKETCHES = 1 << 12;
const PLAIN_VALUES_MAX = 64;

/** Indexes of the transitions that apply to one result, root first; `null` if it has no base projection. */
type Chain = readonly number[] | null;

/** Each step of an agent reads its events anew and folds them again, and nearly all are as they were. */
const chains = new Memo<Chain>('fold');

/** An event that has transitions or is withheld. */
interface Target {
  index: number;
  group: ModelProjectionTransition[];
  /** Those of the group that may apply, if there is a chain to walk. */
  links?: ModelProjectionTransition[];
}

function groupByEvent(transitions: Iterable<ModelProjectionTransition>) {
  const groups = new Map<string | undefined, ModelProjectionTransition[]>();
  for (const transition of transitions) {
    const { runtimeEventId, part } = transition.target;
    const eventId = part === TARGET_PART ? runtimeEventId : eventIdOf(`${runtimeEventId}::${part}`);
    const group = groups.get(eventId);
    if (group) group.push(transition);
    else groups.set(eventId, [transition]);
  }
  return groups;
}

/** What is left of `budget` after counting the values of `value`. Below 0 unless it is small and plainly JSON. */
function spendOnJson(value: unknown, budget: number): number {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return budget - 1;
  if (typeof value === 'number') return Number.isFinite(value) ? budget - 1 : -1;
  if (typeof value !== 'object' || Object.getPrototypeOf(value) !== Object.prototype) return -1;
  let left = budget - 1;
  for (const key in value) if (left >= 0) left = spendOnJson((value as Record<string, unknown>)[key], left);
  return left;
}

/**
 * What `src/calls/fold.rs` needs of a result and its links, in one flat list, which is the cheapest thing to read.
 *
 * A replacement that nothing follows is never hashed and need only be JSON, so where it plainly is, it stays behind:
 * reading placeholders would otherwise be a third of a fold.
 */
function chainFields(content: ToolResultContent, sessionId: string, links: readonly ModelProjectionTransition[]) {
  const fields: unknown[] = [baseSource(content, sessionId), content.id, content.name];
  const followed = links.length > 1 ? new Set(links.map((link) => link.previousTransitionId)) : undefined;
  for (let link = 0; link < links.length; link++) {
    const { transitionId, previousTransitionId, sourceProjectionDigest, target, replacement } = links[link];
    const crosses = followed?.has(transitionId) || spendOnJson(replacement, PLAIN_VALUES_MAX) < 0;
    fields.push(transitionId, previousTransitionId, sourceProjectionDigest, target.toolCallId, target.toolName);
    fields.push(crosses ? replacement : null);
  }
  return fields;
}

function showing<Event extends FoldableEvent>(event: Event, projection: DurableToolResultProjection): Event {
  return { ...event, content: { ...event.content, result: legacyValue(projection), modelProjection: projection } };
}

/**
 * Applies each tool result's chain of transitions. The events do not depend on the order of `transitions` or on
 * repeats in it, and no argument is changed.
 *
 * @param unreadableTargets from the loader. These results are shown as the failure projection, since they may be archived.
 * @throws TypeError if a targeted projection or an applied replacement has no canonical JSON.
 */
export function reduceEffectiveModelProjections<Event extends FoldableEvent>(
  events: readonly Event[],
  transitions: readonly ModelProjectionTransition[],
  unreadableTargets?: ReadonlySet<string>,
): EffectiveModelProjections<Event> {
  const folded: EffectiveModelProjections<Event> = {
    events: [...events],
    applied: [],
    rejected: [],
    unreadableTargets: new Set(unreadableTargets),
  };
  if (transitions.length === 0 && folded.unreadableTargets.size === 0) return folded;
  const groups = groupByEvent(transitions);
  const withheld = new Set([...folded.unreadableTargets].map(eventIdOf));
  for (const eventId of withheld) if (!groups.has(eventId)) groups.set(eventId, []);

  const targets = targetsAmong(folded.events, groups);
  const questions: Question[] = [];
  for (const target of targets) {
    const { index, group } = target;
    const event = folded.events[index];
    const content = toolResultOf(event);
    if (!content) continue;
    if (withheld.size > 0 && withheld.has(event.id)) {
      folded.events[index] = showing(event, DURABLE_TOOL_RESULT_PROJECTION_FAILURE);
      continue;
    }
    target.links = group.length === 1 ? group : contenders(group, content);
    questions.push({ key: event.id, input: chainFields(content, event.sessionId, target.links) });
  }

  const answers = chains.answer(questions).values();
  for (const target of targets) settle(folded, target, target.links && answers.next().value);
  return folded;
}

/** The distinct objects of a group that may apply. Rival roots mostly name one digest, and only their winner need cross. */
function contenders(group: ModelProjectionTransition[], content: ToolResultContent): ModelProjectionTransition[] {
  const digest = group[0].sourceProjectionDigest;
  const root = nextInChain(group, undefined, digest, content);
  const mayApply = (link: ModelProjectionTransition) =>
    link === root || link.previousTransitionId !== undefined || link.sourceProjectionDigest !== digest;
  return [...new Set(root ? group.filter(mayApply) : group)];
}

/** Twelve bits of an id. They cost far less than the hash that a `Map` takes of a string that was just read. */
function sketch(id: unknown): number {
  if (typeof id !== 'string' || id.length < 3) return 0;
  const end = id.length;
  return (id.charCodeAt(end - 1) + 37 * id.charCodeAt(end - 2) + 613 * id.charCodeAt(end - 3)) & (SKETCHES - 1);
}

function targetsAmong(
  events: readonly FoldableEvent[],
  groups: ReadonlyMap<unknown, ModelProjectionTransition[]>,
): Target[] {
  const sketched = new Uint8Array(SKETCHES);
  for (const id of groups.keys()) sketched[sketch(id)] = 1;
  const targets: Target[] = [];
  for (let index = 0; index < events.length; index++) {
    const { id } = events[index];
    const group = sketched[sketch(id)] === 1 ? groups.get(id) : undefined;
    if (group) targets.push({ index, group, links: undefined });
  }
  return targets;
}

function settle(
  folded: EffectiveModelProjections<FoldableEvent>,
  { index, group, links }: Target,
  chain?: Chain,
): void {
  if (!links || !chain) {
    for (const transition of group) folded.rejected.push(transition);
    return;
  }
  for (const link of chain) folded.applied.push(links[link]);
  if (chain.length > 0)
    folded.events[index] = showing(folded.events[index], links[chain[chain.length - 1]].replacement);
  if (chain.length === group.length) return;
  const unused = new Set(group);
  for (const link of chain) unused.delete(links[link]);
  for (const transition of unused) folded.rejected.push(transition);
}
