/** The opening fact, and the record that joins it to an invocation's ending. */

import type { RunIdentity, RuntimeEvent, RuntimeEventEnvelope } from '../types.js';

/** What ran the model. */
export type InvocationBackendKind = 'ai-sdk' | 'plugin-executor' | 'fake';

/** Where an invocation's requests went. Only a `runtime` route with an identity has its reasoning replayed. */
export type InvocationRoute = { llmConnectionSlug: string; modelId: string } & (
  | { provenance: 'runtime'; backendKind: 'ai-sdk' | 'fake'; llmConnectionId: string; providerStateIdentity?: string }
  | { provenance: 'runtime'; backendKind: 'plugin-executor'; executorId: string; providerStateIdentity: string }
  | { provenance: 'unknown'; backendKind: InvocationBackendKind }
);

/** The settings that an invocation ran under. */
export interface InvocationConfiguration {
  cwd: string;
  permissionMode: 'explore' | 'ask' | 'bypass';
  collaborationMode: 'agent' | 'plan';
  orchestrationMode: 'default' | 'swarm' | 'graph';
  orchestrationSource: 'session' | 'turn_override';
  toolMode: 'direct' | 'code_mode';
  agentSwarmAuthorization?: 'none' | 'session_mode' | 'turn_override';
  workspaceIdentity?: string;
}

/** What set an invocation off. */
export type InvocationRoot =
  | { kind: 'user' }
  | { kind: 'context_compact' }
  | { kind: 'scheduled_task'; scheduledTaskId: string }
  | { kind: 'goal'; goalId: string }
  | { kind: 'agent_graph_supervisor_wake'; wakeId: string; attemptId: string }
  | { kind: 'legacy_automation'; legacyAutomationId: string };

/** The point in an earlier invocation from which another carries on. */
export interface InvocationBoundary {
  sourceInvocationId: string;
  sourceRunId: string;
  sourceTurnId: string;
  sourceRuntimeEventHighWater: number;
}

/** Whether an invocation starts afresh or carries on from another. */
export type InvocationSource =
  | { kind: 'fresh' }
  | (InvocationBoundary & { kind: 'continuation'; claimId?: string; boundaryDigest?: string })
  | (InvocationBoundary & { kind: 'handoff'; claimId: string; boundaryDigest: string; rootRunId: string });

/** The runs, turns and agent that an invocation descends from. */
export interface InvocationLineage {
  parentRunId?: string;
  resumedFromRunId?: string;
  retriedFromRunId?: string;
  parentTurnId?: string;
  parentSessionId?: string;
  retriedFromTurnId?: string;
  regeneratedFromTurnId?: string;
  branchOfTurnId?: string;
  agentId?: string;
  agentName?: string;
}

/** The immutable fact of what an attempt was: the `content` of its first event. */
// An alias, because an interface would not fit the index signature of `RuntimeEvent['content']`.
export type InvocationOpening = {
  kind: 'invocation_opened';
  protocol: 'invocation_opened_v1';
  route: InvocationRoute;
  configuration: InvocationConfiguration;
  root: InvocationRoot;
  source: InvocationSource;
  /** Holds at least one key if it is there. */
  lineage?: InvocationLineage;
};

/** The opening type that a host's event type declares, or `InvocationOpening` if it declares none. */
export type OpeningOf<Event extends { content?: { kind: string } }> = [DeclaredOpening<Event>] extends [never]
  ? InvocationOpening
  : DeclaredOpening<Event>;

type DeclaredOpening<Event extends { content?: unknown }> = Extract<Event['content'], { kind: 'invocation_opened' }>;

/** One attempt, as its events tell it. */
export interface InvocationRecord<Event extends RuntimeEventEnvelope = RuntimeEvent> extends RunIdentity {
  /** The opening event's `ts`. */
  openedAt: number;
  opening: OpeningOf<Event>;
  /** Left out while the invocation is open. */
  terminalEvent?: Event;
}

/** How an invocation ended. */
export type InvocationOutcome = 'completed' | 'failed' | 'cancelled';

/** The opening of a run that Maka began before openings were events. */
export interface LegacyOpening extends Omit<InvocationRecord, 'terminalEvent'> {
  /** The text of the run header that it was made from. */
  header?: string;
}
