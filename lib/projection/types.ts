/** Projections, transitions and the parts of an event that the fold reads. */

/** A value that JSON carries unchanged. */
export type JsonValue = null | boolean | number | string | JsonValue[] | { [key: string]: JsonValue };

/** Names something that is stored in a Session. */
export type SessionRef =
  | { kind: 'session_context'; sessionId: string; refId: string }
  | { kind: 'session_file'; sessionId: string; relativePath: string };

/** One part of a content projection: text, or an image that is stored elsewhere. */
export type DurableToolResultProjectionPart =
  { kind: 'text'; text: string } | { kind: 'artifact'; mediaType: string; ref: SessionRef };

/** What stands in for a result that cannot be shown safely. */
export interface FailureProjection {
  version: 1;
  kind: 'failure';
  reason: 'projection_failed';
  message: string;
}

/** What the model sees of one tool result. */
export type DurableToolResultProjection =
  | { version: 1; kind: 'text'; text: string; isError?: true }
  | { version: 1; kind: 'json'; value: JsonValue; isError?: true }
  | { version: 1; kind: 'content'; parts: DurableToolResultProjectionPart[] }
  | { version: 1; kind: 'execution_denied'; reason?: string }
  | FailureProjection;

/** A projection in the AI SDK's form of a tool output. */
export type ProjectedToolResultOutput =
  | { type: 'text'; value: string }
  | { type: 'error-text'; value: string }
  | { type: 'json'; value: JsonValue }
  | { type: 'error-json'; value: JsonValue }
  | { type: 'content'; value: { type: 'text'; text: string }[] }
  | { type: 'execution-denied'; reason?: string };

/** One item of a content output. Types other than `text` and `file` give no part. */
export interface ToolResultOutputItem {
  type: string;
  text?: string;
  mediaType?: string;
  /** For a file: `{ref}` if it is stored in the Session, `{type: 'data', data}` if it is inline. */
  data?: unknown;
}

/** A tool output in the AI SDK's form. */
export type ToolResultOutput =
  | { type: 'text' | 'error-text'; value: string }
  | { type: 'json' | 'error-json'; value: unknown }
  | { type: 'content'; value: readonly ToolResultOutputItem[] }
  | { type: 'execution-denied'; reason?: string };

/** An image that has a name but is not stored yet. */
export interface ArtifactPlan {
  ref: Extract<SessionRef, { kind: 'session_file' }>;
  /** Stores the image. */
  persist(): unknown;
  /** Undoes this plan's own successful `persist`. */
  retract?(): unknown;
}

/** Names an inline image without storing it. `bytes` is the planner's to keep. */
export type ArtifactPlanner = (image: { bytes: Uint8Array; mediaType: string }) => ArtifactPlan;

/** The content of a tool result, as far as its projection depends on it. */
export interface ToolResultContent {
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
export interface FoldableEvent {
  id: string;
  sessionId: string;
  turnId: string;
  partial?: boolean;
  modelVisibility?: string;
  content?: { kind: string };
}

/** The tool result that a transition is for. */
export interface ModelProjectionTransitionTarget {
  runtimeEventId: string;
  part: 'tool_result';
  toolCallId: string;
  toolName: string;
}

/** A durable decision to show `replacement` in place of the projection with `sourceProjectionDigest`. */
export interface ModelProjectionTransition {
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
export interface LoadedTransitions {
  transitions: ModelProjectionTransition[];
  /** Keys `<runtimeEventId>::<part>` that an unreadable record names. Pass them to the fold, which withholds them. */
  unreadableTargets: Set<string>;
  /** Unreadable records that name no event. Above 0, any result may have been archived: do not replay the Session. */
  unscopedUnreadable: number;
}
