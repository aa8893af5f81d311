/** Writing and reading the fact that opens an invocation. */

import { call } from '../bridge/call.js';
import type { RunIdentity } from '../types.js';
import type { InvocationLineage, InvocationOpening, OpeningOf } from './types.js';

/** The event that holds an opening fact. No model sees it. */
export interface InvocationOpenedEvent<Opening = InvocationOpening> extends RunIdentity {
  id: string;
  ts: number;
  partial: false;
  role: 'system';
  author: 'system';
  modelVisibility: 'hidden';
  content: Opening;
}

/**
 * Returns `value` itself if it is an opening fact.
 *
 * @throws TypeError naming the first field that is wrong, missing or unknown
 */
export function decodeRuntimeInvocationOpened(value: unknown): InvocationOpening {
  call('checkOpening', value);
  return value as InvocationOpening;
}

/** Wraps an opening fact in its event, without validating it. */
export function buildInvocationOpenedEvent<Opening extends { kind: 'invocation_opened' } = InvocationOpening>(input: {
  id: string;
  run: RunIdentity;
  openedAt: number;
  opening: Opening;
}): InvocationOpenedEvent<Opening> {
  const { run } = input;
  return {
    id: input.id,
    sessionId: run.sessionId,
    invocationId: run.invocationId,
    runId: run.runId,
    turnId: run.turnId,
    ts: input.openedAt,
    partial: false,
    role: 'system',
    author: 'system',
    modelVisibility: 'hidden',
    content: input.opening,
  };
}

/** The event's own `content` if that is an opening fact. It is not validated. */
export function runtimeEventInvocationOpening<Event extends { content?: { kind: string } }>(
  event: Event,
): OpeningOf<Event> | undefined {
  const { content } = event;
  return content?.kind === 'invocation_opened' ? (content as OpeningOf<Event>) : undefined;
}

/** Whether the attempt belongs in its Session's transcript, as a child agent's does not. */
export function isSessionInlineInvocation(opening: { source: { kind: string }; lineage?: InvocationLineage }): boolean {
  const { lineage } = opening;
  return lineage?.parentRunId === undefined || (opening.source.kind !== 'fresh' && lineage.agentId === undefined);
}
