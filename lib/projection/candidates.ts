/** Looks through folded events: for results worth archiving, and for archives still in use. */

import { callEach } from '../bridge/batch.js';
import { call } from '../bridge/call.js';
import { ARCHIVED_TOOL_RESULT_REWRITE_VERSION, STALE_REASON } from './constants.js';
import { isArchivedToolResultPlaceholder } from './placeholder.js';
import { baseSource, compatibilityToolResultProjection, toolResultOf } from './projection.js';
import type { DurableToolResultProjection, FoldableEvent } from './types.js';
import type { ArchiveTransitionRequest } from './writer.js';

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

type Priced = [isStored: boolean, body: string, tokens: number, bytes: number];

/**
 * The visible tool results outside the latest Turns that cost more than the policy allows, in event order.
 *
 * @param events already folded, or archived results are offered again
 * @param charsPerToken how many UTF-16 code units count as a token; at least 1 does
 */
export function collectStaleToolResultArchiveCandidates<Event extends FoldableEvent>(
  events: readonly Event[],
  policy: StaleToolResultPrunePolicy | undefined,
  charsPerToken: number,
): StaleToolResultArchiveCandidate[] {
  if (policy?.enabled !== true) return [];
  const { maxResultEstimatedTokens, minRecentTurnsFull } = policy;
  const turnIds = [...new Set(events.map((event) => event.turnId))];
  const isProtected = call<boolean[]>('protectedTurns', { minRecentTurnsFull }, turnIds);
  const protectedTurns = new Set(turnIds.filter((_, index) => isProtected[index]));

  const results = events.flatMap((event) => {
    const content = toolResultOf(event);
    const isSkipped =
      !content || event.partial || event.modelVisibility === 'hidden' || protectedTurns.has(event.turnId);
    return isSkipped ? [] : { event, content, source: baseSource(content, event.sessionId) };
  });
  const prices = callEach<Priced | undefined>('priceIfStale', results.length, (tape, index) =>
    tape.append({ source: results[index].source, maxResultEstimatedTokens, charsPerToken }),
  );
  return prices.flatMap((priced, index) => {
    if (!priced) return [];
    const { event, content, source } = results[index];
    const [isStored, serializedResult, originalEstimatedTokens, originalBytes] = priced;
    const base = isStored ? source.modelProjection : compatibilityToolResultProjection(content, event.sessionId);
    return {
      runtimeEventId: event.id,
      turnId: event.turnId,
      toolCallId: content.id,
      toolName: content.name,
      result: content.result,
      sourceProjection: base as DurableToolResultProjection,
      serializedResult,
      originalEstimatedTokens,
      originalBytes,
      rewriteVersion: ARCHIVED_TOOL_RESULT_REWRITE_VERSION,
      reason: STALE_REASON,
    };
  });
}

/**
 * The artifacts that the placeholders in these folded events point at.
 *
 * Not enough to reclaim by: it leaves out the archive of a withheld result, and of every link in a chain but the last.
 */
export function collectReachableArchiveArtifactIds<Event extends FoldableEvent>(events: readonly Event[]): Set<string> {
  const artifactIds = new Set<string>();
  for (const event of events) {
    const result = toolResultOf(event)?.result;
    if (isArchivedToolResultPlaceholder(result) && result.rewriteVersion === ARCHIVED_TOOL_RESULT_REWRITE_VERSION) {
      artifactIds.add(result.artifactId);
    }
  }
  return artifactIds;
}
