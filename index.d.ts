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

export type { AgentRunEvent, RunIdentity, RuntimeEvent, RuntimeEventEnvelope, RuntimeEventStatus };
