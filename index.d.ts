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
/** Names the rule for which events a checkpoint counts. A checkpoint made under another is superseded. */
export declare const HISTORY_COMPACT_SOURCE_POLICY_VERSION = 'maka.compactable_runtime_event_projection.v3';
/**
 * The `sha256:` digest of these events, envelopes included. Of a tool result it covers the body that a model is shown.
 *
 * @throws TypeError if that holds what JSON cannot: a cycle, a function, a bigint, a `Date`
 */
export declare function historyCompactSourceDigest(events: readonly RuntimeEventEnvelope[]): string;
/** Whether `value` is a checkpoint, and one of that Session if one is given. Extra keys are allowed. */
export declare function validateHistoryCompactCheckpointShape(
  value: unknown,
  sessionId?: string,
): value is HistoryCompactCheckpoint;
/** Whether `value` is a checkpoint made under another source policy: outdated, rather than corrupt. */
export declare function isSupersededHistoryCompactCheckpoint(value: unknown): boolean;
/**
 * Cuts `events` where the checkpoint ends, if it stands for exactly the events before that.
 *
 * @param events the Session's compactable events as they were stored, before the fold
 */
export declare function matchHistoryCompactCheckpointPrefix<Event extends RuntimeEventEnvelope>(
  checkpoint: HistoryCompactCheckpoint,
  events: readonly Event[],
): HistoryCompactPrefixMatch<Event>;
/** What a model is shown: a text checkpoint's block, then a mid-turn checkpoint's prompt, then the tail. */
export declare function projectHistoryCompactCheckpointReplay<Event extends RuntimeEventEnvelope>(
  checkpoint: HistoryCompactCheckpoint,
  covered: readonly Event[],
  tail: readonly Event[],
): (Event | HistoryCompactBlockEvent)[];
/** Whether that model can read the checkpoint: any can read text, and only its writer can read provider state. */
export declare function canReplayHistoryCompactCheckpointForModel(
  checkpoint: HistoryCompactCheckpoint,
  connection: {
    providerType: string;
  },
  connectionId: string | undefined,
  modelId: string,
): boolean;
/** Whether `candidate` covers more of the same history than `current`, or is a rewrite that names it. */
export declare function canReplaceHistoryCompactCheckpoint(
  current: HistoryCompactCheckpoint | undefined,
  candidate: HistoryCompactCheckpoint,
): boolean;
/**
 * The latest of these valid checkpoints, each with the run event that recorded it: the one that covers most, then the
 * end of a chain of rewrites, then the last recorded.
 */
export declare function selectRecoveredCheckpoint<
  Candidate extends {
    checkpoint: HistoryCompactCheckpoint;
    event: Pick<AgentRunEvent, 'id' | 'ts'>;
  },
>(candidates: readonly Candidate[]): Candidate | undefined;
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
/** The opening of a run that Maka began before openings were events. */
interface LegacyOpening extends Omit<InvocationRecord, 'terminalEvent'> {
  /** The text of the run header that it was made from. */
  header?: string;
}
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
export declare function isTerminalRuntimeEvent(event: Pick<RuntimeEventEnvelope, 'status' | 'actions'>): boolean;
/** How the invocation ended. `undefined` if it is open, or ended without a verdict, as a handoff's pause does. */
export declare function runtimeInvocationOutcome(invocation: {
  terminalEvent?: Pick<RuntimeEventEnvelope, 'status'>;
}): InvocationOutcome | undefined;
/** The event that ends a run which did not end itself. `cancelled` is written as `aborted`. */
export declare function buildSyntheticTerminalRuntimeEvent(input: SyntheticTerminalInput): SyntheticTerminalEvent;
/**
 * A Session's invocations, from its events alone: oldest first, and ties in English collation order of `invocationId`
 * whatever the machine's locale. The last opening and the first terminal event of each count; partial events do not.
 */
export declare function runtimeInvocationsFromSessionEvents<Event extends RuntimeEventEnvelope>(
  sessionId: string,
  events: readonly Event[],
): InvocationRecord<Event>[];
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
export declare function decodeRuntimeInvocationOpened(value: unknown): InvocationOpening;
/** Wraps an opening fact in its event, without validating it. */
export declare function buildInvocationOpenedEvent<
  Opening extends {
    kind: 'invocation_opened';
  } = InvocationOpening,
>(input: { id: string; run: RunIdentity; openedAt: number; opening: Opening }): InvocationOpenedEvent<Opening>;
/** The event's own `content` if that is an opening fact. It is not validated. */
export declare function runtimeEventInvocationOpening<
  Event extends {
    content?: {
      kind: string;
    };
  },
>(event: Event): OpeningOf<Event> | undefined;
/** Whether the attempt belongs in its Session's transcript, as a child agent's does not. */
export declare function isSessionInlineInvocation(opening: {
  source: {
    kind: string;
  };
  lineage?: InvocationLineage;
}): boolean;
/** A provider can only read reasoning that it wrote, so reasoning is replayed to the route it came from and no other. */
/** What the gate reads of an invocation record. */
export interface RoutedInvocation {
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
export declare function compatibleProviderReasoningReplayEventIds(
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
export declare function admitProviderReasoningReplayItems<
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
export declare function decodeAgentRunEvent(value: unknown): AgentRunEvent;
/** Something of Maka's that was not imported as it stands. */
interface ImportProblem {
  /** A row that is not a valid record; one at odds with the ledger; an artifact's file; or damage that ends a Session early. */
  code: 'unreadable_row' | 'conflict' | 'missing_payload' | 'unreadable_session';
  sessionId: string;
  runId?: string;
  /** Of the event, run or artifact. */
  id?: string;
  message: string;
  /** The artifact of that Session that keeps the row's text. */
  artifactId?: string;
}
/** Why a ledger call failed. Misuse is a `TypeError` or `RangeError` instead, and has no code. */
type LedgerErrorCode =
  | 'LEDGER_BUSY'
  | 'LEDGER_CLOSED'
  | 'LEDGER_FOREIGN_FILE'
  | 'LEDGER_NEWER_FORMAT'
  | 'LEDGER_CORRUPT'
  | 'LEDGER_IO'
  | 'LEDGER_NOT_FOUND'
  | 'LEDGER_CONFLICT'
  | 'LEDGER_TOO_LARGE'
  | 'LEDGER_RUN_SEALED'
  | 'LEDGER_UNREADABLE_RECORD'
  | 'LEDGER_INTERNAL'
  | 'ENOENT';
/** Branch on `code`, never on the wording. */
interface LedgerError extends Error {
  code: LedgerErrorCode;
  /** With `LEDGER_RUN_SEALED`. */
  runId?: string;
}
/** A host's own error classes, for hosts that test with `instanceof`. Their instances get a `code` too. */
interface HostErrors {
  RunSealedError?: new (runId: string) => Error;
  /** Wraps `LEDGER_IO` from an append, whose write may or may not have landed. */
  DurableStoreWriteError?: new (
    message: string,
    cause: unknown,
  ) => Error;
}
interface OpenOptions {
  /** Whether to create a missing ledger. Its folder must exist. Default `true`. */
  create?: boolean;
  /** Default `false`. A write then fails with `LEDGER_IO`. */
  readOnly?: boolean;
  /** How long a call waits for another connection's lock before `LEDGER_BUSY`. Default 5000. */
  busyTimeoutMs?: number;
  /** Gives every time that the ledger mints, in Unix milliseconds. Default `Date.now`. */
  now?: () => number;
  errors?: HostErrors;
}
interface Progress {
  /** In whatever the call counts: Sessions, rows or pages. */
  done: number;
  total: number;
}
interface LongCallOptions {
  /** Stops the call between two steps. It rejects with the signal's reason, and what it finished stays. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}
/** What an import did. */
interface Imported {
  /** In the source, whether or not they were new. */
  sessions: number;
  /** Durable RuntimeEvents that were added. */
  events: number;
  problems: ImportProblem[];
}
/** Projections, transitions and the parts of an event that the fold reads. */
/** A value that JSON carries unchanged. */
type JsonValue =
  | null
  | boolean
  | number
  | string
  | JsonValue[]
  | {
      [key: string]: JsonValue;
    };
/** Names something that is stored in a Session. */
type SessionRef =
  | {
      kind: 'session_context';
      sessionId: string;
      refId: string;
    }
  | {
      kind: 'session_file';
      sessionId: string;
      relativePath: string;
    };
/** One part of a content projection: text, or an image that is stored elsewhere. */
type DurableToolResultProjectionPart =
  | {
      kind: 'text';
      text: string;
    }
  | {
      kind: 'artifact';
      mediaType: string;
      ref: SessionRef;
    };
/** What stands in for a result that cannot be shown safely. */
interface FailureProjection {
  version: 1;
  kind: 'failure';
  reason: 'projection_failed';
  message: string;
}
/** What the model sees of one tool result. */
type DurableToolResultProjection =
  | {
      version: 1;
      kind: 'text';
      text: string;
      isError?: true;
    }
  | {
      version: 1;
      kind: 'json';
      value: JsonValue;
      isError?: true;
    }
  | {
      version: 1;
      kind: 'content';
      parts: DurableToolResultProjectionPart[];
    }
  | {
      version: 1;
      kind: 'execution_denied';
      reason?: string;
    }
  | FailureProjection;
/** A projection in the AI SDK's form of a tool output. */
type ProjectedToolResultOutput =
  | {
      type: 'text';
      value: string;
    }
  | {
      type: 'error-text';
      value: string;
    }
  | {
      type: 'json';
      value: JsonValue;
    }
  | {
      type: 'error-json';
      value: JsonValue;
    }
  | {
      type: 'content';
      value: {
        type: 'text';
        text: string;
      }[];
    }
  | {
      type: 'execution-denied';
      reason?: string;
    };
/** One item of a content output. Types other than `text` and `file` give no part. */
interface ToolResultOutputItem {
  type: string;
  text?: string;
  mediaType?: string;
  /** For a file: `{ref}` if it is stored in the Session, `{type: 'data', data}` if it is inline. */
  data?: unknown;
}
/** A tool output in the AI SDK's form. */
type ToolResultOutput =
  | {
      type: 'text' | 'error-text';
      value: string;
    }
  | {
      type: 'json' | 'error-json';
      value: unknown;
    }
  | {
      type: 'content';
      value: readonly ToolResultOutputItem[];
    }
  | {
      type: 'execution-denied';
      reason?: string;
    };
/** An image that has a name but is not stored yet. */
interface ArtifactPlan {
  ref: Extract<
    SessionRef,
    {
      kind: 'session_file';
    }
  >;
  /** Stores the image. */
  persist(): unknown;
  /** Undoes this plan's own successful `persist`. */
  retract?(): unknown;
}
/** Names an inline image without storing it. `bytes` is the planner's to keep. */
type ArtifactPlanner = (image: { bytes: Uint8Array; mediaType: string }) => ArtifactPlan;
/** The content of a tool result, as far as its projection depends on it. */
interface ToolResultContent {
  kind: 'function_response';
  /** The id of the call that this answers. */
  id: string;
  name: string;
  result: unknown;
  isError?: boolean;
  providerExecuted?: boolean;
  providerOutput?: unknown;
  /** Absent from events that are older than stored projections. */
  modelProjection?: unknown;
}
/** The least that the fold needs of a host's own event type. */
interface FoldableEvent {
  id: string;
  sessionId: string;
  turnId: string;
  partial?: boolean;
  modelVisibility?: string;
  content?: {
    kind: string;
  };
}
/** The tool result that a transition is for. */
interface ModelProjectionTransitionTarget {
  runtimeEventId: string;
  part: 'tool_result';
  toolCallId: string;
  toolName: string;
}
/** A durable decision to show `replacement` in place of the projection with `sourceProjectionDigest`. */
interface ModelProjectionTransition {
  kind: 'maka.model_projection_transition';
  /** Derived from every field but `createdAt`, so two writers of one decision write one transition. */
  transitionId: string;
  /** Unix milliseconds. It plays no part in the fold. */
  createdAt: number;
  version: 1;
  sessionId: string;
  target: ModelProjectionTransitionTarget;
  sourceProjectionDigest: `sha256:${string}`;
  replacement: DurableToolResultProjection;
  /** The transition whose replacement this one replaces. */
  previousTransitionId?: string;
}
/** A Session's transitions, and what could not be read. */
interface LoadedTransitions {
  transitions: ModelProjectionTransition[];
  /** Keys `<runtimeEventId>::<part>` that an unreadable record names. Pass them to the fold, which withholds them. */
  unreadableTargets: Set<string>;
  /** Unreadable records that name no event. Above 0, any result may have been archived: do not replay the Session. */
  unscopedUnreadable: number;
}
/** Why a result was archived. */
export type ArchivedToolResultReason =
  | 'stale_tool_result_pruned_before_compact'
  | 'active_current_turn_tool_result_pruned_before_next_step'
  | 'tool_result_pruned';
/** The later result that made an archived one needless. */
export interface ToolResultSupersession {
  reason: 'exact_duplicate' | 'newer_read_covers_range' | 'newer_snapshot' | 'failure_resolved';
  supersededByToolCallId: string;
  /** Present exactly when the reason is `failure_resolved`. */
  failureBodySha256?: string;
}
/** Finds a body that is stored as an artifact. */
export interface ArtifactArchiveIdentity {
  artifactId: string;
  bodySha256: string;
  originalBytes: number;
}
/** Finds a body that is derived again from its event and that event's chain. */
export interface LedgerArchiveIdentity {
  storage: 'ledger';
  runtimeEventId: string;
  toolCallId: string;
  toolName: string;
  sourceProjectionDigest: `sha256:${string}`;
  previousTransitionId?: string;
  bodySha256: string;
  originalBytes: number;
}
/** What every placeholder says of the result that it replaces. */
export interface ArchivedToolResultFacts {
  runtimeEventId: string;
  toolCallId: string;
  toolName: string;
  originalEstimatedTokens: number;
  reason: ArchivedToolResultReason;
  supersession?: ToolResultSupersession;
}
interface PlaceholderFields extends ArchivedToolResultFacts {
  kind: 'maka.archived_tool_result';
  /** The body's address. Absent from the oldest stored placeholders, as is `readInstructions`. */
  resourceRef?: string;
  readInstructions?: string;
}
/** A placeholder that points at an artifact. */
export interface ArtifactArchivedToolResultPlaceholder extends PlaceholderFields, ArtifactArchiveIdentity {
  rewriteVersion: 1;
}
/** A placeholder that needs nothing stored beside the ledger. */
export interface LedgerArchivedToolResultPlaceholder extends PlaceholderFields, LedgerArchiveIdentity {
  rewriteVersion: 2;
}
/** Stands in for an archived body. */
export type ArchivedToolResultPlaceholder = ArtifactArchivedToolResultPlaceholder | LedgerArchivedToolResultPlaceholder;
type Addressed<Placeholder> = Placeholder & {
  resourceRef: string;
  readInstructions: string;
};
/** A placeholder for a body that is stored as an artifact. The input is not validated. */
export declare function buildArchivedToolResultPlaceholder(
  input: ArchivedToolResultFacts & ArtifactArchiveIdentity,
): Addressed<ArtifactArchivedToolResultPlaceholder>;
/**
 * A placeholder for a body that stays in the ledger.
 *
 * @throws TypeError unless `input` is a ledger identity.
 */
export declare function buildLedgerArchivedToolResultPlaceholder(
  input: ArchivedToolResultFacts & LedgerArchiveIdentity,
): Addressed<LedgerArchivedToolResultPlaceholder>;
/** Whether `value` is a well-formed placeholder of either version. */
export declare function isArchivedToolResultPlaceholder(value: unknown): value is ArchivedToolResultPlaceholder;
/** A copy of a placeholder with its address and read instructions. Anything else is returned as it is. */
export declare function withToolResultArchiveResourceRef<Value>(value: Value): Value;
/** The json projection that holds this very placeholder. */
export declare function archivedToolResultProjection(
  placeholder: ArchivedToolResultPlaceholder,
): DurableToolResultProjection;
/** The id under which a body is archived as an artifact, whoever archives it. */
export declare function stableToolResultArchiveArtifactId(input: {
  sessionId: string;
  runtimeEventId: string;
  toolCallId: string;
  toolName: string;
  bodySha256: string;
  rewriteVersion: number;
}): string;
/**
 * The `maka://` address of an archived body.
 *
 * @throws TypeError for a malformed ledger identity, or an artifact id with a lone surrogate.
 */
export declare function buildToolResultArchiveResourceRef(
  identity: ArtifactArchiveIdentity | LedgerArchiveIdentity,
): string;
/** The identity that an address names; `null` for any other text. */
export declare function parseToolResultArchiveResourceRef(
  text: string,
): ArtifactArchiveIdentity | LedgerArchiveIdentity | null;
/** Whether `value` has every field of a ledger identity, well formed, and no `artifactId`. */
export declare function isLedgerArchiveIdentity(value: unknown): value is LedgerArchiveIdentity;
type Awaitable<Value> = Value | PromiseLike<Value>;
/** A result to archive. A stale candidate is one. Its body and sizes are taken on trust. */
export interface ArchiveTransitionRequest extends ArchivedToolResultFacts {
  turnId: string;
  /** What the model sees now. */
  sourceProjection: DurableToolResultProjection;
  /** The body: `serializedToolResultProjection(sourceProjection)`. */
  serializedResult: string;
  originalBytes: number;
  /** The transition that put `sourceProjection` in place, if one did. */
  previousTransitionId?: string;
  /** Handed to `archiveToolResult` unread. */
  result?: unknown;
}
/** The body that `archiveToolResult` is asked to keep. */
export interface ToolResultArchiveInput {
  sessionId: string;
  runtimeEventId: string;
  turnId: string;
  toolCallId: string;
  toolName: string;
  result: unknown;
  serializedResult: string;
  bodySha256: string;
  originalBytes: number;
  originalEstimatedTokens: number;
  rewriteVersion: 1;
  reason: ArchivedToolResultReason;
  sourceProjectionDigest: `sha256:${string}`;
  previousTransitionId?: string;
}
/** Where a body is kept: in the ledger if `ledger` is true, else in the artifact `artifactId`. */
export interface ToolResultArchivePlace {
  artifactId?: string;
  ledger?: boolean;
  /** For a ledger archive: records the transition in the writer's stead, and says whether it did. */
  commitTransition?(
    transition: ModelProjectionTransition,
    record: (transition: ModelProjectionTransition) => Promise<void>,
  ): Awaitable<boolean>;
}
/** The host's storage, as the writer uses it. */
export interface ArchiveTransitionServices {
  sessionId: string;
  /** Keeps the body. No answer means that it was not kept. */
  archiveToolResult(input: ToolResultArchiveInput): Awaitable<ToolResultArchivePlace | undefined | void>;
  /** Resolves once the transition is durable. */
  recordTransition(transition: ModelProjectionTransition): Promise<void>;
  /** Reads the Session's transitions again, so that the writer can report a rival that won. */
  loadTransitions?(): Awaitable<{
    transitions: readonly ModelProjectionTransition[];
  }>;
  /** Unix milliseconds. */
  now(): number;
}
/** The placeholder to show, and the durable transition that says so. */
export interface ArchiveTransitionOutcome {
  placeholder: ArchivedToolResultPlaceholder;
  transition: ModelProjectionTransition;
}
/**
 * Archives one tool result. If another writer's transition wins the fold, the answer is that writer's.
 *
 * It never rejects. `undefined` means that a step failed and the result is to be shown as it was.
 */
export declare function archiveToolResultAsTransition(
  services: ArchiveTransitionServices,
  request: ArchiveTransitionRequest,
): Promise<ArchiveTransitionOutcome | undefined>;
/** Which results of earlier Turns to archive. */
export interface StaleToolResultPrunePolicy {
  enabled: boolean;
  /** A result above this many tokens is archived, as is any that holds an image. Default 2,048. */
  maxResultEstimatedTokens?: number;
  /** How many of the latest Turns are left alone. Default 1. */
  minRecentTurnsFull?: number;
}
/** A result that the policy wants archived, ready for `archiveToolResultAsTransition`. */
export interface StaleToolResultArchiveCandidate extends ArchiveTransitionRequest {
  result: unknown;
  rewriteVersion: 1;
  reason: 'stale_tool_result_pruned_before_compact';
}
/**
 * The visible tool results outside the latest Turns that cost more than the policy allows, in event order.
 *
 * @param events already folded, or archived results are offered again
 * @param charsPerToken how many UTF-16 code units count as a token; at least 1 does
 */
export declare function collectStaleToolResultArchiveCandidates<Event extends FoldableEvent>(
  events: readonly Event[],
  policy: StaleToolResultPrunePolicy | undefined,
  charsPerToken: number,
): StaleToolResultArchiveCandidate[];
/**
 * The artifacts that the placeholders in these folded events point at.
 *
 * Not enough to reclaim by: it leaves out the archive of a withheld result, and of every link in a chain but the last.
 */
export declare function collectReachableArchiveArtifactIds<Event extends FoldableEvent>(
  events: readonly Event[],
): Set<string>;
/** The `version` of every projection. */
export declare const DURABLE_TOOL_RESULT_PROJECTION_VERSION: 1;
/** The most UTF-8 bytes that a projection's JSON may have: 16 MiB. */
export declare const DURABLE_TOOL_RESULT_PROJECTION_MAX_BYTES: number;
/** The most parts that a content projection may have: 64. */
export declare const DURABLE_TOOL_RESULT_PROJECTION_MAX_PARTS: number;
/** How deep a value may lie in a json projection: 32. */
export declare const DURABLE_TOOL_RESULT_PROJECTION_MAX_JSON_DEPTH: number;
/** The most values that a json projection may hold, containers included: 20,000. */
export declare const DURABLE_TOOL_RESULT_PROJECTION_MAX_JSON_NODES: number;
/** The one frozen projection that stands in for a result that cannot be shown safely. */
export declare const DURABLE_TOOL_RESULT_PROJECTION_FAILURE: Readonly<FailureProjection>;
/** What the model reads in place of such a result. */
export declare const DURABLE_TOOL_RESULT_PROJECTION_FAILURE_MESSAGE: string;
/** The `version` of every transition. */
export declare const MODEL_PROJECTION_TRANSITION_VERSION: 1;
/** The `type` of the run event that records a transition. */
export declare const MODEL_PROJECTION_TRANSITION_EVENT_TYPE: 'model_projection_transition_recorded';
/** The `kind` of every placeholder. */
export declare const ARCHIVED_TOOL_RESULT_PLACEHOLDER_KIND: 'maka.archived_tool_result';
/** The `rewriteVersion` of a placeholder that points at an artifact. */
export declare const ARCHIVED_TOOL_RESULT_REWRITE_VERSION: 1;
/** Tells the model how to read an archived body. */
export declare const TOOL_RESULT_ARCHIVE_READ_INSTRUCTIONS: string;
/**
 * `JSON.stringify` with sorted keys: array indexes first, by value, then the rest by UTF-16 code unit.
 *
 * @throws TypeError for anything that JSON would drop or change, and for nesting deeper than 512 levels.
 */
export declare function stableJsonStringify(value: unknown): string;
/**
 * The SHA-256 of a projection's canonical JSON, by which a transition names it. The projection is not validated.
 *
 * @throws TypeError if it has no canonical JSON, as when a key holds `undefined`.
 */
export declare function durableToolResultProjectionDigest(projection: DurableToolResultProjection): `sha256:${string}`;
/** The projection of an AI SDK tool output. It never throws, and shares no JSON value with `output`. */
export declare function encodeDurableToolResultOutput(
  output: ToolResultOutput,
  sessionId: string,
): DurableToolResultProjection;
/** The projection of whatever a tool returned: text for a string, an image for a stored one, else JSON. It never throws. */
export declare function encodeDefaultDurableToolResultOutput(
  result: unknown,
  sessionId: string,
): DurableToolResultProjection;
/**
 * {@link encodeDurableToolResultOutput}, storing inline images of up to 5 MiB through `planner`: all of them or none.
 * It returns a promise only if there is an image to store.
 */
export declare function encodeDurableToolResultOutputWithArtifacts(
  output: ToolResultOutput,
  sessionId: string,
  planner: ArtifactPlanner | undefined,
): DurableToolResultProjection | Promise<DurableToolResultProjection>;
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
/**
 * Applies each tool result's chain of transitions. The events do not depend on the order of `transitions` or on
 * repeats in it, and no argument is changed.
 *
 * @param unreadableTargets from the loader. These results are shown as the failure projection, since they may be archived.
 * @throws TypeError if a targeted projection or an applied replacement has no canonical JSON.
 */
export declare function reduceEffectiveModelProjections<Event extends FoldableEvent>(
  events: readonly Event[],
  transitions: readonly ModelProjectionTransition[],
  unreadableTargets?: ReadonlySet<string>,
): EffectiveModelProjections<Event>;
/**
 * Checks that `value` is a projection within the limits, and returns that very object.
 *
 * @throws TypeError naming the field that does not fit.
 */
export declare function decodeDurableToolResultProjection(value: unknown): DurableToolResultProjection;
/**
 * The projection that a tool result starts from: its own `modelProjection`, or one derived from `result` if it has none.
 * A malformed one gives the failure projection, and a result that the provider replays itself gives `undefined`.
 */
export declare function compatibilityToolResultProjection(
  content: ToolResultContent,
  sessionId: string,
): DurableToolResultProjection | undefined;
/** {@link compatibilityToolResultProjection} of an event; `undefined` unless it is a tool result. */
export declare function baseToolResultProjection<Event extends FoldableEvent>(
  event: Event,
): DurableToolResultProjection | undefined;
/** A projection as an AI SDK tool output. An image becomes a line of text that names it. */
export declare function durableProjectionToToolResultOutput(
  projection: DurableToolResultProjection,
): ProjectedToolResultOutput;
/** The body that is archived in a projection's place: the JSON of what the model saw, its keys unsorted. */
export declare function serializedToolResultProjection(projection: DurableToolResultProjection): string;
/** The id of each image in a projection, in order. */
export declare function projectionArtifactMedia(projection: DurableToolResultProjection): {
  label: string;
}[];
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
export declare function buildModelProjectionTransition(
  input: ModelProjectionTransitionInput,
): ModelProjectionTransition;
/** Whether `value` is a well-formed transition of this Session. Its id is not recomputed. */
export declare function isModelProjectionTransition(
  value: unknown,
  sessionId: string,
): value is ModelProjectionTransition;
/**
 * Returns `value` itself if {@link isModelProjectionTransition} holds.
 *
 * @throws TypeError naming the field that does not fit.
 */
export declare function decodeModelProjectionTransition(value: unknown, sessionId: string): ModelProjectionTransition;
/** The transition that a run event records; `undefined` for another type of event or an unreadable one. */
export declare function decodeLedgerTransition<Row extends RunLedgerRow>(
  row: Row,
  sessionId: string,
): ModelProjectionTransition | undefined;
/** Reads these runs one after another and gathers their transitions, each id once. A failed read rejects. */
export declare function loadModelProjectionTransitionsFromRunLedger(
  runStore: {
    readEvents(sessionId: string, runId: string): PromiseLike<Iterable<RunLedgerRow>> | Iterable<RunLedgerRow>;
  },
  sessionId: string,
  runIds: Iterable<string>,
): Promise<LoadedTransitions>;
/**
 * The transition that continues a chain from this predecessor and digest, for this tool call.
 * Among rivals the smallest id wins, so every reader chooses the same one.
 */
export declare function nextInChain(
  transitions: Iterable<ModelProjectionTransition>,
  previousTransitionId: string | undefined,
  digest: string,
  toolCall: {
    id: string;
    name: string;
  },
): ModelProjectionTransition | undefined;
interface DecisionOptions {
  /** The invocation that decides, and in which the transition is recorded. */
  runId: string;
  /** Puts this much of the body (8,000 at most) in the placeholder as `preview`, and names the `read_archive` tool. */
  previewChars?: number;
}
interface ArchiveOptions extends DecisionOptions {
  runtimeEventId: string;
  /** Default `stale_tool_result_pruned_before_compact`. */
  reason?: ArchivedToolResultReason;
}
/** Archives large results and images of earlier Turns. */
interface StalePruneOptions extends DecisionOptions {
  mode: 'stale';
  exceptTools?: readonly string[];
  /** Default 2048. */
  maxResultEstimatedTokens?: number;
  /** How many of the latest Turns are left whole. Default 1. */
  minRecentTurnsFull?: number;
}
/** Archives results of the deciding run's Turn that are large, or that a later step has superseded. */
interface ActivePruneOptions extends DecisionOptions {
  mode: 'active';
  exceptTools?: readonly string[];
  /** Default 2048. */
  maxCurrentResultEstimatedTokens?: number;
  /** Default 256. */
  minSupersededResultEstimatedTokens?: number;
  /** Does nothing until this many steps have results. Default 1. */
  minStepNumber?: number;
  /** Also archives results that the model has not yet seen. Default `false`. */
  includeNewestStep?: boolean;
}
/**
 * Archives results of any Turn whose text is large. Their images stay, as the placeholder's `images`.
 * Run before each step, it rewrites nothing that was sent.
 */
interface OversizedPruneOptions extends DecisionOptions {
  mode: 'oversized';
  exceptTools?: readonly string[];
  /** Default 2048. */
  maxResultEstimatedTokens?: number;
}
type PruneOptions = StalePruneOptions | ActivePruneOptions | OversizedPruneOptions;
interface Pruned {
  /** Event ids, in history order. */
  archived: string[];
  /** Of the Session's whole effective history. */
  tokensBefore: number;
  tokensAfter: number;
  /** Where a provider's prompt cache ends. Absent if nothing was archived. */
  firstChangedEventId?: string;
}
/** Offsets and lengths are in UTF-16 code units. */
interface ArchivePage {
  text: string;
  /** `null` at the end. */
  nextOffset: number | null;
  totalLength: number;
}
interface ArchiveMatch {
  offset: number;
  /** The match, with a little of what surrounds it. */
  excerpt: string;
}
type RejectionReason =
  | 'target_withheld'
  | 'no_base_projection'
  | 'tool_call_mismatch'
  | 'predecessor_not_applied'
  | 'lost_to_rival'
  | 'source_digest_mismatch';
interface Explanation {
  /** What the model sees. Absent unless the event is a tool result that has a projection. */
  projection?: DurableToolResultProjection;
  withheld: boolean;
  /** The chain's transition ids, root first. */
  applied: string[];
  rejected: {
    transitionId: string;
    reason: RejectionReason;
  }[];
}
/** A placeholder or a parsed address, with the Session that may read it. */
interface ArchiveReadInput {
  sessionId: string;
  bodySha256: string;
  originalBytes: number;
  maxBytes?: number;
}
type ArchiveReading =
  | {
      ok: true;
      serializedResult: string;
    }
  | {
      ok: false;
      reason: 'not_found' | 'deleted' | 'too_large' | 'read_failed' | 'source_mismatch' | 'size_mismatch' | 'corrupt';
    };
/** Maka's `ToolResultArchiveServices`. */
interface ArchiveServices {
  /** Agrees to a ledger archive, or stores a legacy result as an artifact. `undefined` declines. */
  archiveToolResult(input: ToolResultArchiveInput): Promise<
    | {
        ledger: true;
      }
    | {
        artifactId: string;
      }
    | undefined
  >;
  readToolResultArchive<Input extends ArchiveReadInput>(input: Input): Promise<ArchiveReading>;
  readArchivedToolResultResource<Input extends ArchiveReadInput>(input: Input): Promise<ArchiveReading>;
}
type ArtifactKind = 'file' | 'diff' | 'html' | 'image' | 'pdf';
interface ArtifactInput {
  sessionId: string;
  turnId: string;
  name: string;
  kind: ArtifactKind;
  /** A string is stored as UTF-8. At most 512 MiB. */
  content: string | Uint8Array;
  /** Who made it. Only that source may delete it. */
  source: string;
  mimeType?: string;
  summary?: string;
  /** 1 to 128 of `A-Z a-z 0-9 _ -`, unique across Sessions. Default: a random UUID. */
  id?: string;
  /** Its `createdAt`. */
  now?: number;
}
interface ArtifactRecord {
  id: string;
  sessionId: string;
  turnId: string;
  createdAt: number;
  name: string;
  kind: ArtifactKind;
  /** Where Maka would keep the payload. A ledger keeps it inside its own file. */
  relativePath: string;
  sizeBytes: number;
  mimeType?: string;
  source?: string;
  summary?: string;
}
interface CreatedArtifact {
  record: ArtifactRecord;
  /** No artifact had this id before. */
  publishedByThisCall: boolean;
}
/** What a source lists for each invocation. */
interface SourceInvocation {
  sessionId: string;
  invocationId: string;
  runId: string;
  turnId: string;
  openedAt: number;
  opening: object;
  terminalEvent?: object | undefined;
}
/** The read methods of Maka's two stores. */
interface CatchUpSource {
  runtimeEventStore: {
    listSessionInvocations(sessionId: string): Promise<readonly SourceInvocation[]>;
    readRuntimeEvents(sessionId: string, runId: string): Promise<readonly object[]>;
  };
  runStore: {
    readEvents(sessionId: string, runId: string): Promise<readonly object[]>;
    /** The JSON text of `[runId, count, highest sequence]` per run. Without it, every run's run events are read. */
    readEventLedgerRevision?(sessionId: string): Promise<string>;
  };
}
interface CopyOptions {
  /** The new Session: 1 to 128 of `A-Z a-z 0-9 _ -`. */
  sessionId: string;
  /** Takes only the Turns that began no later than this one. Default: all. */
  throughTurnId?: string;
}
interface Copied {
  sessionId: string;
  /** From each copied event's id to that of its copy. */
  eventIds: Map<string, string>;
}
/** What the model sees of a Session. */
interface EffectiveHistory<Event> {
  events: Event[];
  /** Transition ids, in event order. */
  applied: string[];
  rejected: string[];
  /** The ids of events that are shown as a failure because a record that names them cannot be read. */
  withheld: string[];
}
interface ModelContextOptions {
  /** The model that will read the context. Reasoning is replayed only from runs that opened on this very route. */
  route?: {
    providerStateIdentity?: string;
    modelId: string;
  };
  /** The current run, whose own reasoning is always replayed. */
  runId?: string;
}
/** The events to build a prompt from. */
interface ModelContext<Event> {
  /** Under a checkpoint, the first is its summary. */
  events: (Event | HistoryCompactBlockEvent)[];
  /** At 4 characters a token, and 2,000 tokens an image. */
  estimatedTokens: number;
  checkpointId?: string;
}
/**
 * A Session's effective history, kept current at the cost of what changed, in this process or any other.
 * Its events are deeply frozen, and an earlier answer never changes. It holds no lock, and needs no closing.
 */
interface LedgerView<Event> {
  /** Equals `readEffectiveHistory`. */
  read(): Promise<EffectiveHistory<Event>>;
  /** Equals `readModelContext`. */
  modelContext(options?: ModelContextOptions): Promise<ModelContext<Event>>;
}
interface BeginInvocationOptions {
  sessionId: string;
  turnId: string;
  opening: InvocationOpening;
  /** Also the run's id. Default: a random UUID. */
  invocationId?: string;
}
type Filled = 'id' | 'ts' | 'partial';
/** An event without the fields that its invocation fills in. */
type EventFields<Event extends RuntimeEventEnvelope> = Omit<Event, keyof RunIdentity | Filled> &
  Partial<Pick<Event, Filled>>;
/** An invocation whose opening is durable. */
interface InvocationHandle<Event extends RuntimeEventEnvelope> extends Readonly<RunIdentity> {
  /** Fills in the envelope, and resolves with the event once it is durable. Give an `id` and `ts` to make a retry safe. */
  append(fields: EventFields<Event>): Promise<Event>;
  /** Appends the terminal event. After it, every append fails with `LEDGER_RUN_SEALED`. */
  end(status: InvocationOutcome, details?: TerminalDetails): Promise<SyntheticTerminalEvent>;
}
interface InvocationCursor {
  openedAt: number;
  invocationId: string;
}
interface InvocationPage<Event extends RuntimeEventEnvelope> {
  invocations: InvocationRecord<Event>[];
  /** `null` on the last page. */
  nextCursor: InvocationCursor | null;
}
interface RecoveredInvocation<Event extends RuntimeEventEnvelope> extends InvocationRecord<Event> {
  /** Whether this call ended it. */
  recovered: boolean;
}
interface LedgerArtifactPlan extends ArtifactPlan {
  /** Stores the image, or finds it stored. Repeated calls share the first attempt. */
  persist(): Promise<void>;
  /** Removes the image if this plan published it and nobody has stored it since. It never rejects. */
  retract(): Promise<void>;
}
type LedgerArtifactPlanner = (image: { bytes: Uint8Array; mediaType: string }) => LedgerArtifactPlan;
interface Rebuilt {
  sessions: number;
  invocations: number;
}
interface IngestRecords<Event, RunEvent> {
  /** Each run's in order. A stream's snapshot follows the event that it is anchored on. */
  runtimeEvents?: readonly Event[];
  runEvents?: readonly RunEvent[];
  legacyOpenings?: readonly LegacyOpening[];
  /** As `readArtifact` gives them. Without `bytes`, the record is kept and its payload reads as missing. */
  artifacts?: readonly {
    record: ArtifactRecord;
    bytes?: Uint8Array;
  }[];
}
/** RuntimeEvents and run events together. */
interface Ingested {
  added: number;
  skipped: number;
}
interface SessionSummary {
  sessionId: string;
  runs: number;
  /** Durable RuntimeEvents. */
  events: number;
  runEvents: number;
  artifacts: number;
}
interface RunSummary {
  runId: string;
  /** Both absent if the run has only run events. */
  invocationId?: string;
  turnId?: string;
  /** Whether it has an opening, and so is an invocation. */
  opened: boolean;
  ended: boolean;
  /** Durable RuntimeEvents. */
  events: number;
  runEvents: number;
  legacyOpening?: LegacyOpening;
}
interface ReclaimOptions extends LongCallOptions {
  /** Counts what would go, and changes nothing. Default `false`. */
  dryRun?: boolean;
  /** Spares artifacts this young, whose transition or event may be on its way. Default an hour. */
  graceMs?: number;
}
interface Reclaimed {
  artifacts: number;
  bodies: number;
  /** Of those bodies, as they were stored. */
  bytes: number;
}
/** `index_mismatch` is mended by `rebuildInvocationIndex`. */
type ProblemCode =
  | 'file_damaged'
  | 'session_damaged'
  | 'event_damaged'
  | 'run_event_damaged'
  | 'artifact_damaged'
  | 'body_damaged'
  | 'index_mismatch'
  | 'transition_unreadable'
  | 'archive_unreadable';
/** A result that is shown whole although it has transitions, or a payload that the ledger was never given. */
type WarningCode = 'digest_miss' | 'payload_missing';
interface Finding<Code> {
  code: Code;
  /** Absent if it is about the file as a whole. */
  sessionId?: string;
  /** Of the event, run event or artifact; of its run where that is all that is known. */
  id?: string;
  message: string;
}
interface Verified {
  /** There are no problems. There may be warnings. */
  ok: boolean;
  problems: Finding<ProblemCode>[];
  warnings: Finding<WarningCode>[];
}
interface SessionStats {
  sessionId: string;
  /** Its events, run events and artifacts, with nothing shared or compressed. */
  logicalBytes: number;
  /** The same as stored: compressed, and each body once, though other Sessions may share it. */
  storedBytes: number;
  /** The part of `storedBytes` that no other Session shares, and so what a purge and a reclaim would free. */
  exclusiveBytes: number;
  /** The counting stopped at damage. */
  damaged?: true;
}
interface Stats {
  /** By the bytes of the id. */
  sessions: SessionStats[];
  /** The whole ledger, with its indexes and whatever awaits a reclaim. */
  fileBytes: number;
}
interface BackedUp {
  /** The size of the new file. */
  bytes: number;
}
/**
 * A SQLite file of agent Sessions, which answers what the model sees of each.
 *
 * Calls take effect in order, on their arguments as they were when the call was made. A write's promise resolves only
 * once it is durable. An unknown Session reads as an empty one.
 */
export declare class Ledger<
  Event extends RuntimeEventEnvelope = RuntimeEvent,
  RunEvent extends AgentRunEvent = AgentRunEvent,
> {
  /** Every commit is durable, so Maka's `durable` option is ignored. */
  readonly durability = 'canonical';
  /** For Maka's `createToolResultArchiveCapability`. */
  readonly archiveServices: ArchiveServices;
  private readonly channel;
  private readonly follower;
  private constructor();
  /** Opens the ledger at `path`, or a private one for `':memory:'`. Any other kind of file is refused unchanged. */
  static open<Event extends RuntimeEventEnvelope = RuntimeEvent, RunEvent extends AgentRunEvent = AgentRunEvent>(
    path: string,
    options?: OpenOptions,
  ): Ledger<Event, RunEvent>;
  /** Finishes the queued calls and releases the file. It may be repeated. Later calls fail with `LEDGER_CLOSED`. */
  close(): void;
  [Symbol.dispose](): void;
  /** Appends an event or a stream's chunk. An equal event is absorbed; the same id with other content is a conflict. */
  appendRuntimeEvent(
    sessionId: string,
    runId: string,
    event: Event,
    _options?: {
      durable?: boolean;
    },
  ): Promise<void>;
  /** Appends chunks of one stream, all or none. */
  appendRuntimePartialBatch(sessionId: string, runId: string, events: readonly Event[]): Promise<void>;
  /** Appends a terminal event unless it already ends the run. */
  ensureTerminalRuntimeEventDurable(sessionId: string, runId: string, event: Event): Promise<void>;
  /** A run's events as they were stored, archived bodies and unfinished streams included. Not for prompts. */
  readRuntimeEvents(sessionId: string, runId: string): Promise<Event[]>;
  /** `readRuntimeEvents` without the unfinished streams. */
  readImmutableRuntimeEvents(sessionId: string, runId: string): Promise<Event[]>;
  /** Every run's `readRuntimeEvents`, by time, then run id, then place in the run. */
  readSessionRuntimeEvents(sessionId: string): Promise<Event[]>;
  /** The Session's durable events in the order that they were appended, numbered from 1. */
  readSessionRuntimeEventEntries(sessionId: string): Promise<
    {
      ordinal: number;
      event: Event;
    }[]
  >;
  /** Appends a run event, even after the run's end and even twice. Fails with `ENOENT` if the run never opened. */
  appendEvent(sessionId: string, runId: string, event: RunEvent, _options?: object): Promise<void>;
  /** A run's run events, in order. */
  readEvents(sessionId: string, runId: string): Promise<RunEvent[]>;
  /** Adds records in one transaction, even to runs that have ended. Those that are already stored are skipped. */
  ingest(sessionId: string, batch: IngestRecords<Event, RunEvent>): Promise<Ingested>;
  /**
   * Adds what a Maka state directory holds, of either era, and changes none of its data. It may be stopped and run
   * again. What cannot be imported is reported, and the rest goes on. Progress counts rows.
   */
  importMaka(stateDir: string, options?: LongCallOptions): Promise<Imported>;
  /**
   * Makes the Session's invocations, their events and their run events equal to a running Maka's, as of this call or
   * later, all or nothing. It reads only the runs that are open or have changed. What Maka does not have is removed.
   * Fails with `LEDGER_CONFLICT` if that would bring back a result that was archived here.
   */
  catchUp(source: CatchUpSource, sessionId: string): Promise<void>;
  /** Commits an opening, timed after the Session's last one, and only then gives the handle to go on with. */
  beginInvocation(options: BeginInvocationOptions): Promise<InvocationHandle<Event>>;
  /** Oldest first; equal times by the bytes of the id. */
  listSessionInvocations(sessionId: string): Promise<InvocationRecord<Event>[]>;
  /** The oldest `limit` invocations, 1 to 256. */
  listSessionInvocationsBounded(
    sessionId: string,
    limit: number,
  ): Promise<{
    invocations: InvocationRecord<Event>[];
    truncated: boolean;
  }>;
  /** Newest first: `limit` invocations, 1 to 256, from strictly before the cursor. */
  listSessionInvocationsPage(
    sessionId: string,
    options: {
      limit: number;
      before?: InvocationCursor;
    },
  ): Promise<InvocationPage<Event>>;
  /** Fails with `LEDGER_NOT_FOUND` if there is none. */
  readInvocation(sessionId: string, invocationId: string): Promise<InvocationRecord<Event>>;
  /** The invocation that a run is, if the run opened. */
  readRunInvocation(sessionId: string, runId: string): Promise<InvocationRecord<Event> | undefined>;
  /** One Session's invocations that have not ended, or every Session's, oldest first. Some may be running elsewhere. */
  listOpenInvocations(sessionId?: string): Promise<InvocationRecord<Event>[]>;
  /**
   * Answers an open invocation's unanswered tool calls with "outcome unknown" and ends it as failed, once however many
   * callers race. One that has ended is left alone. Fails with `LEDGER_CONFLICT` if it has moved past `ifLastEventId`.
   */
  recoverInvocation(
    sessionId: string,
    invocationId: string,
    options?: {
      ifLastEventId?: string;
    },
  ): Promise<RecoveredInvocation<Event>>;
  /** The fold over the Session's transcript, or one Turn of it. No archived body is read. Fresh and mutable. */
  readEffectiveHistory(
    sessionId: string,
    options?: {
      turnId?: string;
    },
  ): Promise<EffectiveHistory<Event>>;
  /** The effective history under its latest checkpoint that still matches, less what this model must not see. */
  readModelContext(sessionId: string, options?: ModelContextOptions): Promise<ModelContext<Event>>;
  /** For reading a Session on every step. */
  openView(sessionId: string): LedgerView<Event>;
  /** What `loadModelProjectionTransitionsFromRunLedger` gives over all the Session's runs, reading nothing else. */
  loadModelProjectionTransitions(sessionId: string): Promise<LoadedTransitions>;
  /** What the model sees of one result, and what became of each transition that names it. */
  explain(sessionId: string, runtimeEventId: string): Promise<Explanation>;
  /**
   * Records that `summary` stands for the history through that event, until a later transition changes any of it.
   * A `RangeError` if that would part a tool call from its result.
   *
   * Give `ifApplied` the `applied` and `withheld` ids of the history that was summarised. The call then fails with
   * `LEDGER_CONFLICT` if a covered result has been replaced or withheld since, as the summary may quote it.
   */
  recordCheckpoint(
    sessionId: string,
    options: {
      runId: string;
      throughEventId: string;
      summary: string;
      ifApplied?: readonly string[];
    },
  ): Promise<TextHistoryCompactCheckpoint>;
  /**
   * Replaces a tool result with a placeholder, or gives the one that already stands. `undefined` if the event is no
   * tool result of this Session, cannot be addressed, or would not shrink.
   */
  archive(sessionId: string, options: ArchiveOptions): Promise<ArchiveTransitionOutcome | undefined>;
  /** Archives every result that a policy picks, in one transaction. Withheld results are left alone. */
  prune(sessionId: string, options: PruneOptions): Promise<Pruned>;
  /** A page of an archived body, 4,000 code units by default. `ref` is its placeholder's `resourceRef`. */
  readArchive(
    sessionId: string,
    ref: string,
    options?: {
      offset?: number;
      limit?: number;
    },
  ): Promise<ArchivePage>;
  /** The first places, 20 by default, where an archived body holds `text` as it is or as JSON spells it. */
  searchArchive(
    sessionId: string,
    ref: string,
    text: string,
    options?: {
      limit?: number;
    },
  ): Promise<ArchiveMatch[]>;
  /** The `services` of `archiveToolResultAsTransition`, recording in the run `runId`. */
  transitionServices(sessionId: string, runId: string): Required<ArchiveTransitionServices>;
  /** Stores a payload. An id that is taken gives its record if all else is equal, and `LEDGER_CONFLICT` if not. */
  createArtifact(input: ArtifactInput): Promise<CreatedArtifact>;
  /** Fails with `LEDGER_NOT_FOUND` unless this Session has the artifact and its payload. */
  readArtifact(
    sessionId: string,
    artifactId: string,
  ): Promise<{
    record: ArtifactRecord;
    bytes: Uint8Array;
  }>;
  /** In the order that they were stored. */
  listArtifacts(sessionId: string): Promise<ArtifactRecord[]>;
  /** Fails with `LEDGER_NOT_FOUND` unless this Session has the artifact, from this source. */
  deleteOwnedArtifact(sessionId: string, artifactId: string, source: string): Promise<void>;
  /** The `planner` of `encodeDurableToolResultOutputWithArtifacts`, storing one Turn's images here. */
  artifactPlanner(sessionId: string, turnId: string): LedgerArtifactPlanner;
  /** By the bytes of the id. */
  listSessions(): Promise<SessionSummary[]>;
  /** The Session's invocations in listing order, then any runs that never opened. */
  listRuns(sessionId: string): Promise<RunSummary[]>;
  /**
   * Copies a Session or its first Turns under new ids, all or nothing. What the source has archived stays archived, even
   * if a later Turn decided it. Bodies are shared, and an open run's copy is ended as cancelled.
   */
  copySession(sessionId: string, options: CopyOptions): Promise<Copied>;
  /** Removes a Session. Its copies stay whole. What only it held leaves the file at the next `reclaim`. */
  purgeSession(sessionId: string): Promise<void>;
  /** Derives every index again from the facts, for one Session or all, each atomically. */
  rebuildInvocationIndex(options?: LongCallOptions): Promise<Rebuilt>;
  rebuildInvocationIndex(sessionId: string | undefined, options?: LongCallOptions): Promise<Rebuilt>;
  /**
   * Removes the bodies, archives and projection images that no record reaches, from the file and its WAL, and shrinks
   * both. Never an event. Fails with `LEDGER_CORRUPT`, keeping every body, if damage hides what a Session reaches.
   */
  reclaim(options?: ReclaimOptions, control?: LongCallOptions): Promise<Reclaimed>;
  /** Checks every page, row, body, index and archive of one snapshot. Damage is listed, not thrown. */
  verify(options?: LongCallOptions): Promise<Verified>;
  /** Writes the ledger as it is now to a new file, whole or not at all. `LEDGER_CONFLICT` if the path is taken. */
  backup(path: string, options?: LongCallOptions): Promise<BackedUp>;
  /** How much each Session holds, and how much room that takes. */
  stats(options?: LongCallOptions): Promise<Stats>;
}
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
/**
 * Returns a stored header: `value` itself, or a shallow copy if it used an old spelling.
 *
 * @throws TypeError naming the first field that is wrong, missing or unknown
 */
export declare function decodePersistedLegacyRunHeader(value: unknown): LegacyRunHeader;
/**
 * The opening fact that a decoded header implies. It is not validated: a header may hold empty ids that an opening may not.
 *
 * @throws TypeError if the header has an `agentGraphWakeId` for its root and no `agentGraphWakeAttemptId`
 */
export declare function invocationOpeningFromLegacyRunHeader(header: LegacyRunHeader): InvocationOpening;
export {
  type ActivePruneOptions,
  type AgentRunEvent,
  type ArchiveMatch,
  type ArchiveOptions,
  type ArchivePage,
  type ArchiveReadInput,
  type ArchiveReading,
  type ArchiveServices,
  type ArtifactInput,
  type ArtifactKind,
  type ArtifactPlan,
  type ArtifactPlanner,
  type ArtifactRecord,
  type BackedUp,
  type BeginInvocationOptions,
  type CatchUpSource,
  type Copied,
  type CopyOptions,
  type CreatedArtifact,
  type DurableToolResultProjection,
  type DurableToolResultProjectionPart,
  type EffectiveHistory,
  type EventFields,
  type Explanation,
  type FailureProjection,
  type Finding,
  type FoldableEvent,
  type HistoryCompactBlockEvent,
  type HistoryCompactCheckpoint,
  type HistoryCompactCheckpointBase,
  type HistoryCompactCoverage,
  type HistoryCompactCursor,
  type HistoryCompactPrefixMatch,
  type HistoryCompactSource,
  type HostErrors,
  type ImportProblem,
  type Imported,
  type IngestRecords,
  type Ingested,
  type InvocationBackendKind,
  type InvocationBoundary,
  type InvocationConfiguration,
  type InvocationCursor,
  type InvocationHandle,
  type InvocationLineage,
  type InvocationOpening,
  type InvocationOutcome,
  type InvocationPage,
  type InvocationRecord,
  type InvocationRoot,
  type InvocationRoute,
  type InvocationSource,
  type JsonValue,
  type LedgerArtifactPlan,
  type LedgerArtifactPlanner,
  type LedgerError,
  type LedgerErrorCode,
  type LedgerView,
  type LegacyOpening,
  type LoadedTransitions,
  type LongCallOptions,
  type ModelContext,
  type ModelContextOptions,
  type ModelProjectionTransition,
  type ModelProjectionTransitionTarget,
  type OpenOptions,
  type OpeningOf,
  type OversizedPruneOptions,
  type ProblemCode,
  type Progress,
  type ProjectedToolResultOutput,
  type ProviderHistoryCompactCheckpoint,
  type PruneOptions,
  type Pruned,
  type Rebuilt,
  type ReclaimOptions,
  type Reclaimed,
  type RecoveredInvocation,
  type RejectionReason,
  type RunIdentity,
  type RunSummary,
  type RuntimeEvent,
  type RuntimeEventEnvelope,
  type RuntimeEventStatus,
  type SessionRef,
  type SessionStats,
  type SessionSummary,
  type StalePruneOptions,
  type Stats,
  type TextHistoryCompactCheckpoint,
  type ToolResultContent,
  type ToolResultOutput,
  type ToolResultOutputItem,
  type Verified,
  type WarningCode,
  serializedToolResultProjection as serializeToolResultProjectionV1,
};
