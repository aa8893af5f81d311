/** Writing and reading the event that ends an invocation. */

import type { RunIdentity, RuntimeEvent, RuntimeEventEnvelope } from '../types.js';
import type { InvocationOutcome } from './types.js';

/** Why an invocation ended as it did. */
export interface TerminalDetails {
  /** Only for `failed`, where it defaults to `unknown`. An empty one leaves the event without an error. */
  failureClass?: string;
  /** The error's message. Defaults to the failure class. */
  message?: string;
  /** Only for `cancelled`. */
  abortSource?: string;
  /** Marks the ending as written by recovery. */
  recoveryReason?: string;
  /** Further entries for `actions.stateDelta`. */
  diagnostic?: Record<string, unknown>;
}

/** What a terminal event is built from. */
export interface SyntheticTerminalInput extends TerminalDetails {
  id: string;
  invocationId: string;
  run: Omit<RunIdentity, 'invocationId'>;
  status: InvocationOutcome;
  ts: number;
}

/** A terminal event that the host writes on a run's behalf. */
export interface SyntheticTerminalEvent extends RunIdentity {
  id: string;
  ts: number;
  partial: false;
  role: 'system';
  author: 'system';
  status: 'completed' | 'failed' | 'aborted';
  content?: { kind: 'error'; code: string; reason: string; message: string };
  actions: { endInvocation: true; stateDelta: Record<string, unknown> };
}

/** Whether the event ends its invocation, by a final `status` or by `actions.endInvocation`. A partial one can. */
export function isTerminalRuntimeEvent(event: Pick<RuntimeEventEnvelope, 'status' | 'actions'>): boolean {
  const { status } = event;
  return (
    (status !== undefined && outcomeOf(status) !== undefined) ||
    (event.actions as RuntimeEvent['actions'])?.endInvocation === true
  );
}

/** How the invocation ended. `undefined` if it is open, or ended without a verdict, as a handoff's pause does. */
export function runtimeInvocationOutcome(invocation: {
  terminalEvent?: Pick<RuntimeEventEnvelope, 'status'>;
}): InvocationOutcome | undefined {
  return outcomeOf(invocation.terminalEvent?.status);
}

function outcomeOf(status: RuntimeEventEnvelope['status']): InvocationOutcome | undefined {
  if (status === 'completed' || status === 'failed') return status;
  return status === 'aborted' || status === 'cancelled' ? 'cancelled' : undefined;
}

/** The event that ends a run which did not end itself. `cancelled` is written as `aborted`. */
export function buildSyntheticTerminalRuntimeEvent(input: SyntheticTerminalInput): SyntheticTerminalEvent {
  const { run, status, recoveryReason, abortSource } = input;
  const failureClass = status === 'failed' ? (input.failureClass ?? 'unknown') : undefined;
  const stateDelta: Record<string, unknown> = {
    ...(recoveryReason ? { recovered: true, recoveryReason } : undefined),
    ...input.diagnostic,
  };
  if (failureClass) stateDelta.failureClass = failureClass;
  if (abortSource && status === 'cancelled') stateDelta.abortSource = abortSource;
  return {
    id: input.id,
    invocationId: input.invocationId,
    runId: run.runId,
    sessionId: run.sessionId,
    turnId: run.turnId,
    ts: input.ts,
    partial: false,
    role: 'system',
    author: 'system',
    status: status === 'cancelled' ? 'aborted' : status,
    ...(failureClass
      ? { content: { kind: 'error', code: failureClass, reason: failureClass, message: input.message ?? failureClass } }
      : undefined),
    actions: { endInvocation: true, stateDelta },
  };
}
