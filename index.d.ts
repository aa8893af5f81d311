// Generated from lib/ by "npm run build:types".
/// <reference lib="esnext.disposable" />
/** The event shapes that the drop-in functions and the ledger share. */
/** How an event's run stands. All but `streaming` end the run. */
type RuntimeEventStatus = 'streaming' | 'completed' | 'failed' | 'aborted' | 'cancelled';
/** The four ids that place an event. */
interface RunIdentity {
  sessionId: string;
  invocationId: string;
  runId: string;
  turnId: string;
}
/** The least that a host's own event type must have. Whatever else it has is carried unchanged. */
interface RuntimeEventEnvelope extends RunIdentity {
  id: string;
  /** Unix milliseconds. */
  ts: number;
  /** True for a streaming fragment that a later event replaces. */
  partial: boolean;
  role: 'user' | 'model' | 'tool' | 'system';
  author: 'user' | 'host' | 'agent' | 'tool' | 'system';
  branch?: string;
  origin?: 'provider' | 'code_mode';
  modelVisibility?: 'visible' | 'hidden';
  status?: RuntimeEventStatus;
  content?: {
    kind: string;
  };
  actions?: object;
  refs?: object;
}
/** An immutable entry of a Session's history, for hosts that have no event type of their own. */
interface RuntimeEvent extends RuntimeEventEnvelope {
  content?: {
    kind: string;
    [field: string]: unknown;
  };
  actions?: {
    endInvocation?: boolean;
    stateDelta?: Record<string, unknown>;
    [action: string]: unknown;
  };
  refs?: {
    toolCallId?: string;
    providerEventId?: string;
    stepId?: string;
    [ref: string]: unknown;
  };
}
/** An operational record kept beside a run: a transition, a checkpoint, accounting or a trace. */
interface AgentRunEvent {
  type: string;
  id: string;
  runId: string;
  sessionId: string;
  turnId: string;
  ts: number;
  message?: string;
  data?: Record<string, unknown>;
}

/** The shapes of a checkpoint, and of what is made from one. */

/** The events that a checkpoint stands for: the first `eventCount` compactable ones of its Session. */
interface HistoryCompactCoverage {
  eventCount: number;
  turnCount: number;
  /** The last covered event. */
  through: {
    runId: string;
    turnId: string;
    runtimeEventId: string;
  };
  /** The digest of the events as they were stored. */
  sourceDigest: string;
  /** The digest of the events after the fold. Required with a `source`. */
  effectiveSourceDigest?: string;
}
/** One end of a checkpoint's prefix. In a valid checkpoint `ledger` is `runtime_event_projection`. */
interface HistoryCompactCursor {
  ledger: string;
  /** The Session's id. */
  streamId: string;
  sequence: number;
  eventId?: string;
}
/** The rule by which a checkpoint's events were counted, and where they start and end. */
interface HistoryCompactSource {
  schemaVersion: 1;
  kind: 'runtime_event_projection';
  policyVersion: string;
  coverage: {
    lowWater?: HistoryCompactCursor;
    highWater: HistoryCompactCursor;
    eventCount?: number;
  };
}
/** What both versions of a checkpoint hold. */
interface HistoryCompactCheckpointBase {
  kind: 'maka.history_compact_checkpoint';
  checkpointId: string;
  previousCheckpointId?: string;
  sessionId: string;
  /** Unix milliseconds. */
  createdAt: number;
  highWaterName: string;
  highWaterSeq: number;
  source?: HistoryCompactSource;
  coverage: HistoryCompactCoverage;
  /** Defaults to `pre_turn`. */
  phase?: 'pre_turn' | 'mid_turn';
  /** The prompt of the turn that a `mid_turn` checkpoint cuts. It is replayed as it was. */
  headAnchor?: {
    runtimeEventId: string;
    turnId: string;
  };
  /** The host's own; it is carried along unread. */
  memoryExtractionBoundary?: {
    runId: string;
    turnId: string;
    runtimeEventId: string;
    disposition?: 'eligible' | 'policy_denied';
  };
  limitations: string[];
  estimatedTokens: number;
}
/** A checkpoint that any model can read. */
interface TextHistoryCompactCheckpoint extends HistoryCompactCheckpointBase {
  version: 2;
  summary: string;
  /** Required for the checkpoint to be valid. */
  summaryFormat?: 'sections_v1';
}
/** A checkpoint that only the connection and model which wrote it can read. */
interface ProviderHistoryCompactCheckpoint extends HistoryCompactCheckpointBase {
  version: 3;
  providerState: {
    kind: 'openai_codex_remote_v2';
    connectionId: string;
    modelId: string;
    itemId: string;
    encryptedContent: string;
  };
}
/** Stands in for a contiguous prefix of a Session's history. */
type HistoryCompactCheckpoint = TextHistoryCompactCheckpoint | ProviderHistoryCompactCheckpoint;
/** A history cut where a checkpoint ends. With a `reason`, the checkpoint does not fit and the rest is empty. */
interface HistoryCompactPrefixMatch<Event> {
  coveredEventCount: number;
  coveredRuntimeEvents: Event[];
  successorRuntimeEvents: Event[];
  reason?: 'invalid_checkpoint' | 'coverage_miss' | 'source_hash_mismatch';
}
/** The event that shows a model a text checkpoint. It is never stored. */
interface HistoryCompactBlockEvent extends RunIdentity {
  id: string;
  ts: number;
  partial: false;
  role: 'user';
  author: 'system';
  content: {
    kind: 'text';
    text: string;
  };
}

/** Checking a checkpoint against a history, replaying it, and choosing the latest of several. */

/** Names the rule for which events a checkpoint counts. A checkpoint made under another is superseded. */
declare const HISTORY_COMPACT_SOURCE_POLICY_VERSION = 'maka.compactable_runtime_event_projection.v3';
/**
 * The `sha256:` digest of these events, envelopes included. Of a tool result it covers the body that a model is shown.
 *
 * @throws TypeError if that holds what JSON cannot: a cycle, a function, a bigint, a `Date`
 */
declare function historyCompactSourceDigest(events: readonly RuntimeEventEnvelope[]): string;
/** Whether `value` is a checkpoint, and one of that Session if one is given. Extra keys are allowed. */
declare function validateHistoryCompactCheckpointShape(
  value: unknown,
  sessionId?: string,
): value is HistoryCompactCheckpoint;
/** Whether `value` is a checkpoint made under another source policy: outdated, rather than corrupt. */
declare function isSupersededHistoryCompactCheckpoint(value: unknown): boolean;
/**
 * Cuts `events` where the checkpoint ends, if it stands for exactly the events before that.
 *
 * @param events the Session's compactable events as they were stored, before the fold
 */
declare function matchHistoryCompactCheckpointPrefix<Event extends RuntimeEventEnvelope>(
  checkpoint: HistoryCompactCheckpoint,
  events: readonly Event[],
): HistoryCompactPrefixMatch<Event>;
/** What a model is shown: a text checkpoint's block, then a mid-turn checkpoint's prompt, then the tail. */
declare function projectHistoryCompactCheckpointReplay<Event extends RuntimeEventEnvelope>(
  checkpoint: HistoryCompactCheckpoint,
  covered: readonly Event[],
  tail: readonly Event[],
): (Event | HistoryCompactBlockEvent)[];
/** Whether that model can read the checkpoint: any can read text, and only its writer can read provider state. */
declare function canReplayHistoryCompactCheckpointForModel(
  checkpoint: HistoryCompactCheckpoint,
  connection: {
    providerType: string;
  },
  connectionId: string | undefined,
  modelId: string,
): boolean;
/** Whether `candidate` covers more of the same history than `current`, or is a rewrite that names it. */
declare function canReplaceHistoryCompactCheckpoint(
  current: HistoryCompactCheckpoint | undefined,
  candidate: HistoryCompactCheckpoint,
): boolean;
/**
 * The latest of these valid checkpoints, each with the run event that recorded it: the one that covers most, then the
 * end of a chain of rewrites, then the last recorded.
 */
declare function selectRecoveredCheckpoint<
  Candidate extends {
    checkpoint: HistoryCompactCheckpoint;
    event: Pick<AgentRunEvent, 'id' | 'ts'>;
  },
>(candidates: readonly Candidate[]): Candidate | undefined;

/** The opening fact, and the record that joins it to an invocation's ending. */

/** What ran the model. */
type InvocationBackendKind = 'ai-sdk' | 'plugin-executor' | 'fake';
/** Where an invocation's requests went. Only a `runtime` route with an identity has its reasoning replayed. */
type InvocationRoute = {
  llmConnectionSlug: string;
  modelId: string;
} & (
  | {
      provenance: 'runtime';
      backendKind: 'ai-sdk' | 'fake';
      llmConnectionId: string;
      providerStateIdentity?: string;
    }
  | {
      provenance: 'runtime';
      backendKind: 'plugin-executor';
      executorId: string;
      providerStateIdentity: string;
    }
  | {
      provenance: 'unknown';
      backendKind: InvocationBackendKind;
    }
);
/** The settings that an invocation ran under. */
interface InvocationConfiguration {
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
type InvocationRoot =
  | {
      kind: 'user';
    }
  | {
      kind: 'context_compact';
    }
  | {
      kind: 'scheduled_task';
      scheduledTaskId: string;
    }
  | {
      kind: 'goal';
      goalId: string;
    }
  | {
      kind: 'agent_graph_supervisor_wake';
      wakeId: string;
      attemptId: string;
    }
  | {
      kind: 'legacy_automation';
      legacyAutomationId: string;
    };
/** The point in an earlier invocation from which another carries on. */
interface InvocationBoundary {
  sourceInvocationId: string;
  sourceRunId: string;
  sourceTurnId: string;
  sourceRuntimeEventHighWater: number;
}
/** Whether an invocation starts afresh or carries on from another. */
type InvocationSource =
  | {
      kind: 'fresh';
    }
  | (InvocationBoundary & {
      kind: 'continuation';
      claimId?: string;
      boundaryDigest?: string;
    })
  | (InvocationBoundary & {
      kind: 'handoff';
      claimId: string;
      boundaryDigest: string;
      rootRunId: string;
    });
/** The runs, turns and agent that an invocation descends from. */
interface InvocationLineage {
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
type InvocationOpening = {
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
type OpeningOf<
  Event extends {
    content?: {
      kind: string;
    };
  },
> = [DeclaredOpening<Event>] extends [never] ? InvocationOpening : DeclaredOpening<Event>;
type DeclaredOpening<
  Event extends {
    content?: unknown;
  },
> = Extract<
  Event['content'],
  {
    kind: 'invocation_opened';
  }
>;
/** One attempt, as its events tell it. */
interface InvocationRecord<Event extends RuntimeEventEnvelope = RuntimeEvent> extends RunIdentity {
  /** The opening event's `ts`. */
  openedAt: number;
  opening: OpeningOf<Event>;
  /** Left out while the invocation is open. */
  terminalEvent?: Event;
}
/** How an invocation ended. */
type InvocationOutcome = 'completed' | 'failed' | 'cancelled';

/** Writing and reading the event that ends an invocation. */

/** Why an invocation ended as it did. */
interface TerminalDetails {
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
interface SyntheticTerminalInput extends TerminalDetails {
  id: string;
  invocationId: string;
  run: Omit<RunIdentity, 'invocationId'>;
  status: InvocationOutcome;
  ts: number;
}
/** A terminal event that the host writes on a run's behalf. */
interface SyntheticTerminalEvent extends RunIdentity {
  id: string;
  ts: number;
  partial: false;
  role: 'system';
  author: 'system';
  status: 'completed' | 'failed' | 'aborted';
  content?: {
    kind: 'error';
    code: string;
    reason: string;
    message: string;
  };
  actions: {
    endInvocation: true;
    stateDelta: Record<string, unknown>;
  };
}
/** Whether the event ends its invocation, by a final `status` or by `actions.endInvocation`. A partial one can. */
declare function isTerminalRuntimeEvent(event: Pick<RuntimeEventEnvelope, 'status' | 'actions'>): boolean;
/** How the invocation ended. `undefined` if it is open, or ended without a verdict, as a handoff's pause does. */
declare function runtimeInvocationOutcome(invocation: {
  terminalEvent?: Pick<RuntimeEventEnvelope, 'status'>;
}): InvocationOutcome | undefined;
/** The event that ends a run which did not end itself. `cancelled` is written as `aborted`. */
declare function buildSyntheticTerminalRuntimeEvent(input: SyntheticTerminalInput): SyntheticTerminalEvent;

/**
 * A Session's invocations, from its events alone: oldest first, and ties in English collation order of `invocationId`
 * whatever the machine's locale. The last opening and the first terminal event of each count; partial events do not.
 */
declare function runtimeInvocationsFromSessionEvents<Event extends RuntimeEventEnvelope>(
  sessionId: string,
  events: readonly Event[],
): InvocationRecord<Event>[];

/** Writing and reading the fact that opens an invocation. */

/** The event that holds an opening fact. No model sees it. */
interface InvocationOpenedEvent<Opening = InvocationOpening> extends RunIdentity {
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
declare function decodeRuntimeInvocationOpened(value: unknown): InvocationOpening;
/** Wraps an opening fact in its event, without validating it. */
declare function buildInvocationOpenedEvent<
  Opening extends {
    kind: 'invocation_opened';
  } = InvocationOpening,
>(input: { id: string; run: RunIdentity; openedAt: number; opening: Opening }): InvocationOpenedEvent<Opening>;
/** The event's own `content` if that is an opening fact. It is not validated. */
declare function runtimeEventInvocationOpening<
  Event extends {
    content?: {
      kind: string;
    };
  },
>(event: Event): OpeningOf<Event> | undefined;
/** Whether the attempt belongs in its Session's transcript, as a child agent's does not. */
declare function isSessionInlineInvocation(opening: {
  source: {
    kind: string;
  };
  lineage?: InvocationLineage;
}): boolean;

/** A provider can only read reasoning that it wrote, so reasoning is replayed to the route it came from and no other. */
/** What the gate reads of an invocation record. */
interface RoutedInvocation {
  runId: string;
  opening: {
    route: {
      provenance: string;
      modelId: string;
      providerStateIdentity?: string;
    };
  };
}
/**
 * The ids of the events whose reasoning the target can read: those of the current run, and of runs that opened on
 * exactly that provider state and model. A run with no record, or with an unknown route, is left out.
 */
declare function compatibleProviderReasoningReplayEventIds(
  events: readonly {
    id: string;
    runId: string;
  }[],
  invocations: readonly RoutedInvocation[] | undefined,
  targetProviderStateIdentity: string | undefined,
  targetModelId: string,
  currentRunId?: string,
): Set<string>;
/** The same items, less the `thinking` ones whose event is not in `eventIds`. Text and tool evidence always pass. */
declare function admitProviderReasoningReplayItems<
  Item extends {
    kind: string;
    eventId?: string;
  },
>(items: readonly Item[], eventIds: ReadonlySet<string | undefined>): Item[];

/**
 * Returns `value` itself if it is a run event. Any `type` that is not blank passes, and `data` is not looked into.
 *
 * @throws TypeError naming the first field that is wrong, missing or unknown
 */
declare function decodeAgentRunEvent(value: unknown): AgentRunEvent;

/** Run headers, which Maka kept for each run before it had opening facts. */

/** The second version of a header's `continuationSource`, which names the claim that it was made under. */
interface LegacyClaimedContinuation extends InvocationBoundary {
  protocol: 'continuation_source_v2';
  claimId: string;
  boundaryDigest: string;
  sourcePrefixDigest: string;
  replayManifestDigest: string;
}
/** A run's mutable summary in an older Maka database. */
interface LegacyRunHeader extends InvocationLineage, Partial<InvocationConfiguration> {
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
/**
 * Returns a stored header: `value` itself, or a shallow copy if it used an old spelling.
 *
 * @throws TypeError naming the first field that is wrong, missing or unknown
 */
declare function decodePersistedLegacyRunHeader(value: unknown): LegacyRunHeader;
/**
 * The opening fact that a decoded header implies. It is not validated: a header may hold empty ids that an opening may not.
 *
 * @throws TypeError if the header has an `agentGraphWakeId` for its root and no `agentGraphWakeAttemptId`
 */
declare function invocationOpeningFromLegacyRunHeader(header: LegacyRunHeader): InvocationOpening;

export {
  HISTORY_COMPACT_SOURCE_POLICY_VERSION,
  admitProviderReasoningReplayItems,
  buildInvocationOpenedEvent,
  buildSyntheticTerminalRuntimeEvent,
  canReplaceHistoryCompactCheckpoint,
  canReplayHistoryCompactCheckpointForModel,
  compatibleProviderReasoningReplayEventIds,
  decodeAgentRunEvent,
  decodePersistedLegacyRunHeader,
  decodeRuntimeInvocationOpened,
  historyCompactSourceDigest,
  invocationOpeningFromLegacyRunHeader,
  isSessionInlineInvocation,
  isSupersededHistoryCompactCheckpoint,
  isTerminalRuntimeEvent,
  matchHistoryCompactCheckpointPrefix,
  projectHistoryCompactCheckpointReplay,
  runtimeEventInvocationOpening,
  runtimeInvocationOutcome,
  runtimeInvocationsFromSessionEvents,
  selectRecoveredCheckpoint,
  validateHistoryCompactCheckpointShape,
};
export type {
  AgentRunEvent,
  HistoryCompactBlockEvent,
  HistoryCompactCheckpoint,
  HistoryCompactCheckpointBase,
  HistoryCompactCoverage,
  HistoryCompactCursor,
  HistoryCompactPrefixMatch,
  HistoryCompactSource,
  InvocationBackendKind,
  InvocationBoundary,
  InvocationConfiguration,
  InvocationLineage,
  InvocationOpenedEvent,
  InvocationOpening,
  InvocationOutcome,
  InvocationRecord,
  InvocationRoot,
  InvocationRoute,
  InvocationSource,
  LegacyClaimedContinuation,
  LegacyRunHeader,
  OpeningOf,
  ProviderHistoryCompactCheckpoint,
  RoutedInvocation,
  RunIdentity,
  RuntimeEvent,
  RuntimeEventEnvelope,
  RuntimeEventStatus,
  SyntheticTerminalEvent,
  SyntheticTerminalInput,
  TerminalDetails,
  TextHistoryCompactCheckpoint,
};
