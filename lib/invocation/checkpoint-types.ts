/** The shapes of a checkpoint, and of what is made from one. */

import type { RunIdentity } from '../types.js';

/** The events that a checkpoint stands for: the first `eventCount` compactable ones of its Session. */
export interface HistoryCompactCoverage {
  eventCount: number;
  turnCount: number;
  /** The last covered event. */
  through: { runId: string; turnId: string; runtimeEventId: string };
  /** The digest of the events as they were stored. */
  sourceDigest: string;
  /** The digest of the events after the fold. Required with a `source`. */
  effectiveSourceDigest?: string;
}

/** One end of a checkpoint's prefix. In a valid checkpoint `ledger` is `runtime_event_projection`. */
export interface HistoryCompactCursor {
  ledger: string;
  /** The Session's id. */
  streamId: string;
  sequence: number;
  eventId?: string;
}

/** The rule by which a checkpoint's events were counted, and where they start and end. */
export interface HistoryCompactSource {
  schemaVersion: 1;
  kind: 'runtime_event_projection';
  policyVersion: string;
  coverage: { lowWater?: HistoryCompactCursor; highWater: HistoryCompactCursor; eventCount?: number };
}

/** What both versions of a checkpoint hold. */
export interface HistoryCompactCheckpointBase {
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
  headAnchor?: { runtimeEventId: string; turnId: string };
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
export interface TextHistoryCompactCheckpoint extends HistoryCompactCheckpointBase {
  version: 2;
  summary: string;
  /** Required for the checkpoint to be valid. */
  summaryFormat?: 'sections_v1';
}

/** A checkpoint that only the connection and model which wrote it can read. */
export interface ProviderHistoryCompactCheckpoint extends HistoryCompactCheckpointBase {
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
export type HistoryCompactCheckpoint = TextHistoryCompactCheckpoint | ProviderHistoryCompactCheckpoint;

/** A history cut where a checkpoint ends. With a `reason`, the checkpoint does not fit and the rest is empty. */
export interface HistoryCompactPrefixMatch<Event> {
  coveredEventCount: number;
  coveredRuntimeEvents: Event[];
  successorRuntimeEvents: Event[];
  reason?: 'invalid_checkpoint' | 'coverage_miss' | 'source_hash_mismatch';
}

/** The event that shows a model a text checkpoint. It is never stored. */
export interface HistoryCompactBlockEvent extends RunIdentity {
  id: string;
  ts: number;
  partial: false;
  role: 'user';
  author: 'system';
  content: { kind: 'text'; text: string };
}
