/** Archiving through a ledger: its own calls' options, and the services that Maka's writer and readers take. */

import { isRecord } from '../invocation/records.js';
import type {
  ArchivedToolResultReason,
  ArchiveTransitionServices,
  DurableToolResultProjection,
  LoadedTransitions,
  ToolResultArchiveInput,
} from '../projection/index.js';
import { payloadOf } from './artifacts.js';
import type { Channel } from './channel.js';
import { checkIds } from './options.js';

interface DecisionOptions {
  /** The invocation that decides, and in which the transition is recorded. */
  runId: string;
  /** Puts this much of the body (8,000 at most) in the placeholder as `preview`, and names the `read_archive` tool. */
  previewChars?: number;
}

export interface ArchiveOptions extends DecisionOptions {
  runtimeEventId: string;
  /** Default `stale_tool_result_pruned_before_compact`. */
  reason?: ArchivedToolResultReason;
}

/** Archives large results and images of earlier Turns. */
export interface StalePruneOptions extends DecisionOptions {
  mode: 'stale';
  exceptTools?: readonly string[];
  /** Default 2048. */
  maxResultEstimatedTokens?: number;
  /** How many of the latest Turns are left whole. Default 1. */
  minRecentTurnsFull?: number;
}

/** Archives results of the deciding run's Turn that are large, or that a later step has superseded. */
export interface ActivePruneOptions extends DecisionOptions {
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
export interface OversizedPruneOptions extends DecisionOptions {
  mode: 'oversized';
  exceptTools?: readonly string[];
  /** Default 2048. */
  maxResultEstimatedTokens?: number;
}

export type PruneOptions = StalePruneOptions | ActivePruneOptions | OversizedPruneOptions;

export interface Pruned {
  /** Event ids, in history order. */
  archived: string[];
  /** Of the Session's whole effective history. */
  tokensBefore: number;
  tokensAfter: number;
  /** Where a provider's prompt cache ends. Absent if nothing was archived. */
  firstChangedEventId?: string;
}

/** Offsets and lengths are in UTF-16 code units. */
export interface ArchivePage {
  text: string;
  /** `null` at the end. */
  nextOffset: number | null;
  totalLength: number;
}

export interface ArchiveMatch {
  offset: number;
  /** The match, with a little of what surrounds it. */
  excerpt: string;
}

export type RejectionReason =
  | 'target_withheld'
  | 'no_base_projection'
  | 'tool_call_mismatch'
  | 'predecessor_not_applied'
  | 'lost_to_rival'
  | 'source_digest_mismatch';

export interface Explanation {
  /** What the model sees. Absent unless the event is a tool result that has a projection. */
  projection?: DurableToolResultProjection;
  withheld: boolean;
  /** The chain's transition ids, root first. */
  applied: string[];
  rejected: { transitionId: string; reason: RejectionReason }[];
}

/** A placeholder or a parsed address, with the Session that may read it. */
export interface ArchiveReadInput {
  sessionId: string;
  bodySha256: string;
  originalBytes: number;
  maxBytes?: number;
}

export type ArchiveReading =
  | { ok: true; serializedResult: string }
  | {
      ok: false;
      reason: 'not_found' | 'deleted' | 'too_large' | 'read_failed' | 'source_mismatch' | 'size_mismatch' | 'corrupt';
    };

/** Maka's `ToolResultArchiveServices`. */
export interface ArchiveServices {
  /** Agrees to a ledger archive, or stores a legacy result as an artifact. `undefined` declines. */
  archiveToolResult(input: ToolResultArchiveInput): Promise<{ ledger: true } | { artifactId: string } | undefined>;
  readToolResultArchive<Input extends ArchiveReadInput>(input: Input): Promise<ArchiveReading>;
  readArchivedToolResultResource<Input extends ArchiveReadInput>(input: Input): Promise<ArchiveReading>;
}

export function archiveServices(channel: Channel): ArchiveServices {
  const read = async (input: ArchiveReadInput) =>
    channel.call<ArchiveReading>('readArchivedBody', input?.sessionId, input);
  return Object.freeze({
    async archiveToolResult(input: ToolResultArchiveInput) {
      if (!isRecord(input)) throw new TypeError('input must be an object');
      const { result: _unread, serializedResult, ...facts } = input;
      return channel.call<{ ledger: true }>(
        'archiveToolResult',
        input.sessionId,
        facts,
        payloadOf(serializedResult),
        channel.now(),
      );
    },
    readToolResultArchive: read,
    readArchivedToolResultResource: read,
  });
}

export async function loadTransitions(channel: Channel, sessionId: string): Promise<LoadedTransitions> {
  const loaded = await channel.call<LoadedTransitions>('loadTransitions', sessionId);
  return { ...loaded, unreadableTargets: new Set(loaded.unreadableTargets) };
}

export function transitionServices(
  channel: Channel,
  sessionId: string,
  runId: string,
): Required<ArchiveTransitionServices> {
  // The writer turns every failure into "not archived", so a mistake here would otherwise go unseen.
  checkIds({ sessionId, runId });
  return {
    sessionId,
    archiveToolResult: archiveServices(channel).archiveToolResult,
    recordTransition: (transition) => channel.append('recordTransition', sessionId, runId, transition),
    loadTransitions: () => loadTransitions(channel, sessionId),
    now: () => channel.now(),
  };
}
