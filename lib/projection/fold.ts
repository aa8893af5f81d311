/** The fold: events and transitions in, what the model sees out. */

import { callStrictly } from '../bridge/call.js';
import { Scrutiny } from '../bridge/tape.js';
import { DURABLE_TOOL_RESULT_PROJECTION_FAILURE, TARGET_PART } from './constants.js';
import { baseSource, legacyValue, toolResultOf } from './projection.js';
import type { DurableToolResultProjection, FoldableEvent, ModelProjectionTransition } from './types.js';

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

const KEY_SUFFIX = `::${TARGET_PART}`;
const NO_TRANSITIONS: readonly ModelProjectionTransition[] = [];

/** The event whose tool result a target key names. */
function eventIdOf(key: string): string | undefined {
  return key.endsWith(KEY_SUFFIX) ? key.slice(0, -KEY_SUFFIX.length) : undefined;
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

function linkFields(transition: ModelProjectionTransition): object {
  const { transitionId, previousTransitionId, sourceProjectionDigest, replacement } = transition;
  const { toolCallId, toolName } = transition.target;
  return { transitionId, previousTransitionId, sourceProjectionDigest, target: { toolCallId, toolName }, replacement };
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
  folded.events.forEach((event, index) => {
    const isWithheld = withheld.has(event.id);
    const group = groups.get(event.id) ?? NO_TRANSITIONS;
    if (!isWithheld && group.length === 0) return;
    const content = toolResultOf(event);
    let rejected = group;
    if (content && isWithheld) folded.events[index] = showing(event, DURABLE_TOOL_RESULT_PROJECTION_FAILURE);
    else if (content) {
      const links = [...new Set(group)];
      const { id, name } = content;
      const target = { id, name, source: baseSource(content, event.sessionId), transitions: links.map(linkFields) };
      const [chain] = callStrictly<(number[] | null)[]>(Scrutiny.Arrays, 'fold', target);
      if (chain) {
        for (const link of chain) folded.applied.push(links[link]);
        if (chain.length > 0) folded.events[index] = showing(event, links[chain[chain.length - 1]].replacement);
        const used = new Set(chain);
        rejected = links.filter((_, link) => !used.has(link));
      }
    }
    for (const transition of rejected) folded.rejected.push(transition);
  });
  return folded;
}
