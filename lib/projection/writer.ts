/** The archive writer: stores a body, records the transition that hides it, and learns whether a rival won. */

import { call } from '../bridge/call.js';
import { native } from '../bridge/native.js';
import { onlyValue } from '../bridge/reply.js';
import { withTape } from '../bridge/tape.js';
import { Scrutiny } from '../bridge/walk.js';
import { ARCHIVED_TOOL_RESULT_REWRITE_VERSION } from './constants.js';
import {
  type ArchivedToolResultFacts,
  type ArchivedToolResultPlaceholder,
  type ArchivedToolResultReason,
  buildArchivedToolResultPlaceholder,
  buildLedgerArchivedToolResultPlaceholder,
  isArchivedToolResultPlaceholder,
} from './placeholder.js';
import { nextInChain } from './transition.js';
import type { DurableToolResultProjection, ModelProjectionTransition } from './types.js';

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
  // biome-ignore lint/suspicious/noConfusingVoidType: a host's recorder may be declared to return nothing
  archiveToolResult(input: ToolResultArchiveInput): Awaitable<ToolResultArchivePlace | undefined | void>;
  /** Resolves once the transition is durable. */
  recordTransition(transition: ModelProjectionTransition): Promise<void>;
  /** Reads the Session's transitions again, so that the writer can report a rival that won. */
  loadTransitions?(): Awaitable<{ transitions: readonly ModelProjectionTransition[] }>;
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
export async function archiveToolResultAsTransition(
  services: ArchiveTransitionServices,
  request: ArchiveTransitionRequest,
): Promise<ArchiveTransitionOutcome | undefined> {
  const written = await write(services, request).catch(() => undefined);
  if (!written || !services.loadTransitions) return written;
  // The append is durable, so a failed re-read must not bring the body back.
  const winner = await winnerAt(services, written.transition).catch(() => undefined);
  if (!winner || winner.transitionId === written.transition.transitionId) return written;
  const placeholder: unknown = winner.replacement?.kind === 'json' && winner.replacement.value;
  return isArchivedToolResultPlaceholder(placeholder) ? { placeholder, transition: winner } : undefined;
}

async function write(
  services: ArchiveTransitionServices,
  request: ArchiveTransitionRequest,
): Promise<ArchiveTransitionOutcome | undefined> {
  const { sessionId } = services;
  const { runtimeEventId, turnId, toolCallId, toolName, result, serializedResult } = request;
  const { originalBytes, originalEstimatedTokens, reason, supersession } = request;
  const [bodySha256, sourceProjectionDigest, sourceIsValid] = withTape((tape) => {
    tape.append(request.sourceProjection);
    return onlyValue<[string, `sha256:${string}`, boolean]>(native.archiveDigests(serializedResult, ...tape.seal()));
  }, Scrutiny.Arrays);
  const previousTransitionId = request.previousTransitionId || undefined;
  const place = await services.archiveToolResult({
    sessionId,
    runtimeEventId,
    turnId,
    toolCallId,
    toolName,
    result,
    serializedResult,
    bodySha256,
    originalBytes,
    originalEstimatedTokens,
    rewriteVersion: ARCHIVED_TOOL_RESULT_REWRITE_VERSION,
    reason,
    sourceProjectionDigest,
    ...(previousTransitionId && { previousTransitionId }),
  });
  if (!place) return undefined;

  const facts = {
    runtimeEventId,
    toolCallId,
    toolName,
    bodySha256,
    originalBytes,
    originalEstimatedTokens,
    reason,
    supersession,
  };
  const source = { sourceProjectionDigest, previousTransitionId };
  let placeholder: ArchivedToolResultPlaceholder;
  if (place.ledger === true)
    placeholder = buildLedgerArchivedToolResultPlaceholder({ storage: 'ledger', ...facts, ...source });
  else if (place.artifactId?.trim())
    placeholder = buildArchivedToolResultPlaceholder({ artifactId: place.artifactId, ...facts });
  else return undefined;

  const now = services.now();
  if (!sourceIsValid) return undefined;
  const transition = call<ModelProjectionTransition>('archiveTransition', placeholder, { sessionId, now, ...source });
  if (place.ledger !== true || !place.commitTransition) await services.recordTransition(transition);
  else if (!(await place.commitTransition(transition, services.recordTransition))) return undefined;
  return { placeholder, transition };
}

async function winnerAt(
  services: ArchiveTransitionServices,
  { target, previousTransitionId, sourceProjectionDigest }: ModelProjectionTransition,
): Promise<ModelProjectionTransition | undefined> {
  const loaded = await services.loadTransitions?.();
  const rivals = loaded?.transitions.filter((rival) => rival.target.runtimeEventId === target.runtimeEventId) ?? [];
  return nextInChain(rivals, previousTransitionId, sourceProjectionDigest, {
    id: target.toolCallId,
    name: target.toolName,
  });
}
