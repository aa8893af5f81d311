/** What the model sees in place of an archived body, and the address by which it asks for that body. */

import { call } from '../bridge/call.js';
import { ARCHIVED_TOOL_RESULT_PLACEHOLDER_KIND, DURABLE_TOOL_RESULT_PROJECTION_VERSION } from './constants.js';
import type { DurableToolResultProjection, JsonValue } from './types.js';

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

type Addressed<Placeholder> = Placeholder & { resourceRef: string; readInstructions: string };

/** A placeholder for a body that is stored as an artifact. The input is not validated. */
export function buildArchivedToolResultPlaceholder(
  input: ArchivedToolResultFacts & ArtifactArchiveIdentity,
): Addressed<ArtifactArchivedToolResultPlaceholder> {
  return call('artifactPlaceholder', input);
}

/**
 * A placeholder for a body that stays in the ledger.
 *
 * @throws TypeError unless `input` is a ledger identity.
 */
export function buildLedgerArchivedToolResultPlaceholder(
  input: ArchivedToolResultFacts & LedgerArchiveIdentity,
): Addressed<LedgerArchivedToolResultPlaceholder> {
  return call('ledgerPlaceholder', input);
}

/** Spares most values the crossing, which would copy all of a large result. */
function hasPlaceholderKind(value: unknown): boolean {
  return (value as { kind?: unknown } | null | undefined)?.kind === ARCHIVED_TOOL_RESULT_PLACEHOLDER_KIND;
}

/** Whether `value` is a well-formed placeholder of either version. */
export function isArchivedToolResultPlaceholder(value: unknown): value is ArchivedToolResultPlaceholder {
  return hasPlaceholderKind(value) && call('isPlaceholder', value);
}

/** A copy of a placeholder with its address and read instructions. Anything else is returned as it is. */
export function withToolResultArchiveResourceRef<Value>(value: Value): Value {
  return hasPlaceholderKind(value) ? call('addressPlaceholder', value) : value;
}

/** The json projection that holds this very placeholder. */
export function archivedToolResultProjection(placeholder: ArchivedToolResultPlaceholder): DurableToolResultProjection {
  return { version: DURABLE_TOOL_RESULT_PROJECTION_VERSION, kind: 'json', value: placeholder as object as JsonValue };
}

/** The id under which a body is archived as an artifact, whoever archives it. */
export function stableToolResultArchiveArtifactId(input: {
  sessionId: string;
  runtimeEventId: string;
  toolCallId: string;
  toolName: string;
  bodySha256: string;
  rewriteVersion: number;
}): string {
  // Hosts pass the whole archive request, body and all.
  const { sessionId, runtimeEventId, toolCallId, toolName, bodySha256, rewriteVersion } = input;
  return call('artifactId', { sessionId, runtimeEventId, toolCallId, toolName, bodySha256, rewriteVersion });
}

/**
 * The `maka://` address of an archived body.
 *
 * @throws TypeError for a malformed ledger identity, or an artifact id with a lone surrogate.
 */
export function buildToolResultArchiveResourceRef(identity: ArtifactArchiveIdentity | LedgerArchiveIdentity): string {
  return call('address', identity);
}

/** The identity that an address names; `null` for any other text. */
export function parseToolResultArchiveResourceRef(
  text: string,
): ArtifactArchiveIdentity | LedgerArchiveIdentity | null {
  return call('parseAddress', text);
}

/** Whether `value` has every field of a ledger identity, well formed, and no `artifactId`. */
export function isLedgerArchiveIdentity(value: unknown): value is LedgerArchiveIdentity {
  return call('isLedgerIdentity', value);
}
