/** Checking a checkpoint against a history, replaying it, and choosing the latest of several. */

import { call } from '../bridge/call.js';
import type { AgentRunEvent, RuntimeEvent, RuntimeEventEnvelope } from '../types.js';
import type {
  HistoryCompactBlockEvent,
  HistoryCompactCheckpoint,
  HistoryCompactPrefixMatch,
} from './checkpoint-types.js';
import { isRecord } from './records.js';

/** Names the rule for which events a checkpoint counts. A checkpoint made under another is superseded. */
export const HISTORY_COMPACT_SOURCE_POLICY_VERSION = 'maka.compactable_runtime_event_projection.v3';

/**
 * The `sha256:` digest of these events, envelopes included. Of a tool result it covers the body that a model is shown.
 *
 * @throws TypeError if that holds what JSON cannot: a cycle, a function, a bigint, a `Date`
 */
export function historyCompactSourceDigest(events: readonly RuntimeEventEnvelope[]): string {
  return call('sourceDigest', events.map(withoutHiddenResult));
}

/** The digest ignores a `result` that has a projection, and carrying it across would double the work. */
function withoutHiddenResult(event: RuntimeEventEnvelope): object {
  const content: RuntimeEvent['content'] = event.content;
  if (content?.kind !== 'function_response' || content.modelProjection === undefined) return event;
  return { ...event, content: { ...content, result: undefined } };
}

/** Whether `value` is a checkpoint, and one of that Session if one is given. Extra keys are allowed. */
export function validateHistoryCompactCheckpointShape(
  value: unknown,
  sessionId?: string,
): value is HistoryCompactCheckpoint {
  return call('isCheckpoint', value, sessionId);
}

/** Whether `value` is a checkpoint made under another source policy: outdated, rather than corrupt. */
export function isSupersededHistoryCompactCheckpoint(value: unknown): boolean {
  if (!isRecord(value) || value.kind !== 'maka.history_compact_checkpoint' || !isRecord(value.source)) return false;
  const { policyVersion } = value.source;
  return typeof policyVersion === 'string' && policyVersion !== HISTORY_COMPACT_SOURCE_POLICY_VERSION;
}

/**
 * Cuts `events` where the checkpoint ends, if it stands for exactly the events before that.
 *
 * @param events the Session's compactable events as they were stored, before the fold
 */
export function matchHistoryCompactCheckpointPrefix<Event extends RuntimeEventEnvelope>(
  checkpoint: HistoryCompactCheckpoint,
  events: readonly Event[],
): HistoryCompactPrefixMatch<Event> {
  if (!validateHistoryCompactCheckpointShape(checkpoint)) return noMatch('invalid_checkpoint');
  const { eventCount, through } = checkpoint.coverage;
  // Most misses show at the boundary, before a whole history has been carried across.
  if (events[eventCount - 1]?.id !== through.runtimeEventId) return noMatch('coverage_miss');
  const covered = events.slice(0, eventCount);
  const reason = call<Mismatch | undefined>('prefixMismatch', checkpoint, covered.map(withoutHiddenResult));
  if (reason) return noMatch(reason);
  return {
    coveredEventCount: eventCount,
    coveredRuntimeEvents: covered,
    successorRuntimeEvents: events.slice(eventCount),
  };
}

type Mismatch = NonNullable<HistoryCompactPrefixMatch<never>['reason']>;

function noMatch(reason: Mismatch): HistoryCompactPrefixMatch<never> {
  return { coveredEventCount: 0, coveredRuntimeEvents: [], successorRuntimeEvents: [], reason };
}

/** What a model is shown: a text checkpoint's block, then a mid-turn checkpoint's prompt, then the tail. */
export function projectHistoryCompactCheckpointReplay<Event extends RuntimeEventEnvelope>(
  checkpoint: HistoryCompactCheckpoint,
  covered: readonly Event[],
  tail: readonly Event[],
): (Event | HistoryCompactBlockEvent)[] {
  const head: (Event | HistoryCompactBlockEvent)[] = [];
  if (checkpoint.version === 2) head.push(call('checkpointBlock', checkpoint));
  if (checkpoint.phase === 'mid_turn') {
    const anchorId = checkpoint.headAnchor?.runtimeEventId;
    const anchor = covered.find((event) => event.id === anchorId);
    if (anchor) head.push(anchor);
  }
  return head.concat(tail);
}

/** Whether that model can read the checkpoint: any can read text, and only its writer can read provider state. */
export function canReplayHistoryCompactCheckpointForModel(
  checkpoint: HistoryCompactCheckpoint,
  connection: { providerType: string },
  connectionId: string | undefined,
  modelId: string,
): boolean {
  if (checkpoint.version !== 3) return true;
  const state = checkpoint.providerState;
  return connection.providerType === 'openai-codex' && state.connectionId === connectionId && state.modelId === modelId;
}

/** Whether `candidate` covers more of the same history than `current`, or is a rewrite that names it. */
export function canReplaceHistoryCompactCheckpoint(
  current: HistoryCompactCheckpoint | undefined,
  candidate: HistoryCompactCheckpoint,
): boolean {
  return current === undefined || call('canReplaceCheckpoint', standingOf(current), standingOf(candidate));
}

/**
 * The latest of these valid checkpoints, each with the run event that recorded it: the one that covers most, then the
 * end of a chain of rewrites, then the last recorded.
 */
export function selectRecoveredCheckpoint<
  Candidate extends { checkpoint: HistoryCompactCheckpoint; event: Pick<AgentRunEvent, 'id' | 'ts'> },
>(candidates: readonly Candidate[]): Candidate | undefined {
  const standings = candidates.map(({ checkpoint, event }) => ({
    checkpoint: standingOf(checkpoint),
    event: { id: event.id, ts: event.ts },
  }));
  const index = call<number | undefined>('selectCheckpoint', standings);
  return index === undefined ? undefined : candidates[index];
}

/** The fields that rank a checkpoint. */
function standingOf({ checkpointId, previousCheckpointId, source, coverage }: HistoryCompactCheckpoint): object {
  return { checkpointId, previousCheckpointId, source, coverage };
}
