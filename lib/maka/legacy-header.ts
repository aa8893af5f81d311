/** Run headers, which Maka kept for each run before it had opening facts. */

import { call } from '../bridge/call.js';
import { isRecord, withEmptied } from '../invocation/records.js';
import type {
  InvocationBackendKind,
  InvocationBoundary,
  InvocationConfiguration,
  InvocationLineage,
  InvocationOpening,
  InvocationRoot,
  InvocationRoute,
  InvocationSource,
} from '../invocation/types.js';

/** The second version of a header's `continuationSource`, which names the claim that it was made under. */
export interface LegacyClaimedContinuation extends InvocationBoundary {
  protocol: 'continuation_source_v2';
  claimId: string;
  boundaryDigest: string;
  sourcePrefixDigest: string;
  replayManifestDigest: string;
}

/** A run's mutable summary in an older Maka database. */
export interface LegacyRunHeader extends InvocationLineage, Partial<InvocationConfiguration> {
  runId: string;
  sessionId: string;
  turnId: string;
  invocationId?: string;
  status: 'created' | 'running' | 'waiting_for_user' | 'completed' | 'failed' | 'cancelled';
  createdAt: number;
  updatedAt: number;
  completedAt?: number;
  backendKind: InvocationBackendKind;
  llmConnectionId?: string;
  llmConnectionSlug: string;
  modelId: string;
  providerStateIdentity?: string;
  cwd: string;
  permissionMode: InvocationConfiguration['permissionMode'];
  scheduledTaskId?: string;
  goalId?: string;
  legacyAutomationId?: string;
  agentGraphWakeId?: string;
  agentGraphWakeAttemptId?: string;
  rootExecutionKind?: 'context_compact';
  continuationSource?: InvocationBoundary | LegacyClaimedContinuation;
  failureClass?: string;
  failureMessage?: string;
  abortSource?: string;
  traceWriteError?: string;
  runComposition?: object;
}

const LINEAGE_KEYS = [
  'parentRunId',
  'resumedFromRunId',
  'retriedFromRunId',
  'parentTurnId',
  'parentSessionId',
  'retriedFromTurnId',
  'regeneratedFromTurnId',
  'branchOfTurnId',
  'agentId',
  'agentName',
] as const satisfies (keyof InvocationLineage)[];

/**
 * Returns a stored header: `value` itself, or a shallow copy if it used an old spelling.
 *
 * @throws TypeError naming the first field that is wrong, missing or unknown
 */
export function decodePersistedLegacyRunHeader(value: unknown): LegacyRunHeader {
  const header = isRecord(value) ? respelled(value) : value;
  call('checkLegacyHeader', withEmptied(header, 'runComposition'));
  return header as LegacyRunHeader;
}

function respelled(stored: Record<string, unknown>): Record<string, unknown> {
  let header = stored;
  if (header.automationId !== undefined && header.legacyAutomationId === undefined) {
    const { automationId, ...rest } = header;
    header = { ...rest, legacyAutomationId: automationId };
  }
  if (header.status === 'waiting_permission') header = { ...header, status: 'waiting_for_user' };
  if (header.permissionMode === 'execute') header = { ...header, permissionMode: 'ask' };
  return header;
}

/**
 * The opening fact that a decoded header implies. It is not validated: a header may hold empty ids that an opening may not.
 *
 * @throws TypeError if the header has an `agentGraphWakeId` for its root and no `agentGraphWakeAttemptId`
 */
export function invocationOpeningFromLegacyRunHeader(header: LegacyRunHeader): InvocationOpening {
  const opening: InvocationOpening = {
    kind: 'invocation_opened',
    protocol: 'invocation_opened_v1',
    route: routeOf(header),
    configuration: configurationOf(header),
    root: rootOf(header),
    source: sourceOf(header),
  };
  for (const key of LINEAGE_KEYS) {
    if (header[key] === undefined) continue;
    opening.lineage ??= {};
    opening.lineage[key] = header[key];
  }
  return opening;
}

function routeOf(header: LegacyRunHeader): InvocationRoute {
  const { backendKind, llmConnectionId, llmConnectionSlug, modelId, providerStateIdentity } = header;
  // No header recorded an executor's id, so a plugin's route cannot be proved either.
  if (llmConnectionId === undefined || backendKind === 'plugin-executor') {
    return { provenance: 'unknown', backendKind, llmConnectionSlug, modelId };
  }
  const route: InvocationRoute = { provenance: 'runtime', backendKind, llmConnectionId, llmConnectionSlug, modelId };
  if (providerStateIdentity !== undefined) route.providerStateIdentity = providerStateIdentity;
  return route;
}

function configurationOf(header: LegacyRunHeader): InvocationConfiguration {
  const { agentSwarmAuthorization, workspaceIdentity } = header;
  const configuration: InvocationConfiguration = {
    cwd: header.cwd,
    permissionMode: header.permissionMode,
    collaborationMode: header.collaborationMode ?? 'agent',
    orchestrationMode: header.orchestrationMode ?? 'default',
    orchestrationSource: header.orchestrationSource ?? 'session',
    toolMode: header.toolMode ?? 'direct',
  };
  if (agentSwarmAuthorization !== undefined) configuration.agentSwarmAuthorization = agentSwarmAuthorization;
  if (workspaceIdentity !== undefined) configuration.workspaceIdentity = workspaceIdentity;
  return configuration;
}

function rootOf(header: LegacyRunHeader): InvocationRoot {
  const { scheduledTaskId, goalId, legacyAutomationId } = header;
  if (scheduledTaskId !== undefined) return { kind: 'scheduled_task', scheduledTaskId };
  if (goalId !== undefined) return { kind: 'goal', goalId };
  if (legacyAutomationId !== undefined) return { kind: 'legacy_automation', legacyAutomationId };
  const { agentGraphWakeId: wakeId, agentGraphWakeAttemptId: attemptId } = header;
  if (wakeId === undefined) return { kind: header.rootExecutionKind ?? 'user' };
  if (attemptId === undefined) throw new TypeError('header.agentGraphWakeId needs an agentGraphWakeAttemptId');
  return { kind: 'agent_graph_supervisor_wake', wakeId, attemptId };
}

function sourceOf({ continuationSource: source }: LegacyRunHeader): InvocationSource {
  if (source === undefined) return { kind: 'fresh' };
  return {
    kind: 'continuation',
    sourceInvocationId: source.sourceInvocationId,
    sourceRunId: source.sourceRunId,
    sourceTurnId: source.sourceTurnId,
    sourceRuntimeEventHighWater: source.sourceRuntimeEventHighWater,
    ...('protocol' in source ? { claimId: source.claimId, boundaryDigest: source.boundaryDigest } : undefined),
  };
}
