/** Building, checking and loading transitions. */

import { call, callSharing } from '../bridge/call.js';
import { Scrutiny } from '../bridge/walk.js';
import { MODEL_PROJECTION_TRANSITION_EVENT_TYPE } from './constants.js';
import type {
  DurableToolResultProjection,
  LoadedTransitions,
  ModelProjectionTransition,
  ModelProjectionTransitionTarget,
} from './types.js';

/** The decision that a transition records. */
export interface ModelProjectionTransitionInput {
  sessionId: string;
  target: ModelProjectionTransitionTarget;
  /** What the model sees now. */
  sourceProjection: DurableToolResultProjection;
  /** What it sees from here on. */
  replacement: DurableToolResultProjection;
  /** The transition that put `sourceProjection` in place, if one did. */
  previousTransitionId?: string;
  /** Unix milliseconds. */
  now: number;
}

/** A run event, as far as the loader reads it. */
export interface RunLedgerRow {
  type: string;
  data?: unknown;
}

/**
 * A transition with its digest and id. It holds the very `target` and `replacement` that it was given.
 *
 * @throws TypeError naming the field that does not fit.
 */
export function buildModelProjectionTransition(input: ModelProjectionTransitionInput): ModelProjectionTransition {
  const { sessionId, target, sourceProjection, replacement, previousTransitionId, now } = input;
  const fields = { sessionId, target, sourceProjection, replacement, previousTransitionId, now };
  return callSharing(Scrutiny.Arrays, 'buildTransition', [fields]);
}

/** Whether `value` is a well-formed transition of this Session. Its id is not recomputed. */
export function isModelProjectionTransition(value: unknown, sessionId: string): value is ModelProjectionTransition {
  return call('isTransition', value, sessionId);
}

/**
 * Returns `value` itself if {@link isModelProjectionTransition} holds.
 *
 * @throws TypeError naming the field that does not fit.
 */
export function decodeModelProjectionTransition(value: unknown, sessionId: string): ModelProjectionTransition {
  call('checkTransition', value, sessionId);
  return value as ModelProjectionTransition;
}

/** The transition that a run event records; `undefined` for another type of event or an unreadable one. */
export function decodeLedgerTransition<Row extends RunLedgerRow>(
  row: Row,
  sessionId: string,
): ModelProjectionTransition | undefined {
  if (row.type !== MODEL_PROJECTION_TRANSITION_EVENT_TYPE) return undefined;
  const transition = (row.data as { transition?: unknown } | null | undefined)?.transition;
  return isModelProjectionTransition(transition, sessionId) ? transition : undefined;
}

/** Reads these runs one after another and gathers their transitions, each id once. A failed read rejects. */
export async function loadModelProjectionTransitionsFromRunLedger(
  runStore: {
    readEvents(sessionId: string, runId: string): PromiseLike<Iterable<RunLedgerRow>> | Iterable<RunLedgerRow>;
  },
  sessionId: string,
  runIds: Iterable<string>,
): Promise<LoadedTransitions> {
  const records: unknown[] = [];
  for (const runId of runIds) {
    for (const row of await runStore.readEvents(sessionId, runId)) {
      if (row.type === MODEL_PROJECTION_TRANSITION_EVENT_TYPE) records.push(row.data);
    }
  }
  type Loaded = Omit<LoadedTransitions, 'unreadableTargets'> & { unreadableTargets: string[] };
  const loaded = call<Loaded>('loadTransitions', records, sessionId);
  return { ...loaded, unreadableTargets: new Set(loaded.unreadableTargets) };
}

/**
 * The transition that continues a chain from this predecessor and digest, for this tool call.
 * Among rivals the smallest id wins, so every reader chooses the same one.
 */
export function nextInChain(
  transitions: Iterable<ModelProjectionTransition>,
  previousTransitionId: string | undefined,
  digest: string,
  toolCall: { id: string; name: string },
): ModelProjectionTransition | undefined {
  let winner: ModelProjectionTransition | undefined;
  for (const transition of transitions) {
    const qualifies =
      transition.previousTransitionId === previousTransitionId &&
      transition.sourceProjectionDigest === digest &&
      transition.target.toolCallId === toolCall.id &&
      transition.target.toolName === toolCall.name;
    if (qualifies && (!winner || transition.transitionId < winner.transitionId)) winner = transition;
  }
  return winner;
}
