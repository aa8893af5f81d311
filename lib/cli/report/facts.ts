/** What the report says of a Session. It holds ids, names and numbers, and no text of any message or result. */

import { hasCode } from '../../errors.js';
import type { InvocationRecord } from '../../invocation/index.js';
import type { Explanation, Ledger } from '../../ledger/index.js';
import type { ModelProjectionTransition } from '../../projection/index.js';
import { eventIdOf } from '../../projection/target-key.js';
import { placeholderIn } from '../describe.js';
import { channelOf, invocationsOf } from '../job.js';

/** The estimated tokens of one event of the history, as stored and as the model sees it. */
export interface Weight {
  id: string;
  runId: string;
  raw: number;
  effective: number;
}

export type ResultState = 'archived' | 'replaced' | 'withheld' | 'unchanged' | 'missing';

/** An event that a transition names. */
export interface Result extends Pick<Explanation, 'applied' | 'rejected'> {
  id: string;
  toolName?: string;
  state: ResultState;
  /** Absent if the event is outside the history, as a child run's is. */
  weight?: Weight;
}

export interface Facts {
  sessionId: string;
  invocations: InvocationRecord[];
  /** Unreadable records that name no event. With any, there is no history to weigh or explain. */
  unscopedUnreadable: number;
  weights: Weight[];
  /** In history order. */
  results: Result[];
  transitions: Map<string, ModelProjectionTransition>;
}

function stateOf({ withheld, applied, projection }: Explanation): ResultState {
  if (withheld) return 'withheld';
  if (applied.length === 0) return 'unchanged';
  return placeholderIn(projection) ? 'archived' : 'replaced';
}

export async function gather(ledger: Ledger, sessionId: string): Promise<Facts> {
  const loaded = await ledger.loadModelProjectionTransitions(sessionId);
  const { unscopedUnreadable } = loaded;
  const transitions = new Map(loaded.transitions.map((transition) => [transition.transitionId, transition]));
  const invocations = await invocationsOf(ledger, sessionId);
  const facts = { sessionId, invocations, unscopedUnreadable, transitions, weights: [], results: [] };
  if (unscopedUnreadable > 0) return facts;

  const toolNames = new Map<string, string | undefined>();
  for (const id of Array.from(loaded.unreadableTargets, eventIdOf)) if (id !== undefined) toolNames.set(id, undefined);
  for (const { target } of loaded.transitions) toolNames.set(target.runtimeEventId, target.toolName);
  const weights = await channelOf(ledger).call<Weight[]>('weighHistory', sessionId);
  const targets = new Map<string, Weight | undefined>();
  for (const weight of weights) if (toolNames.has(weight.id)) targets.set(weight.id, weight);
  for (const id of toolNames.keys()) if (!targets.has(id)) targets.set(id, undefined);

  const results = Array.from(targets, async ([id, weight]): Promise<Result> => {
    const result = { id, weight, toolName: toolNames.get(id) };
    try {
      const explanation = await ledger.explain(sessionId, id);
      return { ...result, state: stateOf(explanation), applied: explanation.applied, rejected: explanation.rejected };
    } catch (error) {
      if (!hasCode(error, 'LEDGER_NOT_FOUND')) throw error;
      return { ...result, state: 'missing', applied: [], rejected: [] };
    }
  });
  return { ...facts, weights, results: await Promise.all(results) };
}
