/** The constants of the wire format. Rust holds them. */

import { call } from '../bridge/call.js';
import type { FailureProjection } from './types.js';

interface Constants {
  projectionVersion: 1;
  maxBytes: number;
  maxParts: number;
  maxJsonDepth: number;
  maxJsonNodes: number;
  failure: FailureProjection;
  transitionVersion: 1;
  transitionEventType: 'model_projection_transition_recorded';
  targetPart: 'tool_result';
  placeholderKind: 'maka.archived_tool_result';
  rewriteVersion: 1;
  readInstructions: string;
  staleReason: 'stale_tool_result_pruned_before_compact';
  artifactBytesMax: number;
  resultTokensDefault: number;
}

const constants = call<Constants>('projectionConstants');

/** The `version` of every projection. */
export const DURABLE_TOOL_RESULT_PROJECTION_VERSION = constants.projectionVersion;
/** The most UTF-8 bytes that a projection's JSON may have: 16 MiB. */
export const DURABLE_TOOL_RESULT_PROJECTION_MAX_BYTES = constants.maxBytes;
/** The most parts that a content projection may have: 64. */
export const DURABLE_TOOL_RESULT_PROJECTION_MAX_PARTS = constants.maxParts;
/** How deep a value may lie in a json projection: 32. */
export const DURABLE_TOOL_RESULT_PROJECTION_MAX_JSON_DEPTH = constants.maxJsonDepth;
/** The most values that a json projection may hold, containers included: 20,000. */
export const DURABLE_TOOL_RESULT_PROJECTION_MAX_JSON_NODES = constants.maxJsonNodes;
/** The one frozen projection that stands in for a result that cannot be shown safely. */
export const DURABLE_TOOL_RESULT_PROJECTION_FAILURE: Readonly<FailureProjection> = Object.freeze(constants.failure);
/** What the model reads in place of such a result. */
export const DURABLE_TOOL_RESULT_PROJECTION_FAILURE_MESSAGE = constants.failure.message;
/** The `version` of every transition. */
export const MODEL_PROJECTION_TRANSITION_VERSION = constants.transitionVersion;
/** The `type` of the run event that records a transition. */
export const MODEL_PROJECTION_TRANSITION_EVENT_TYPE = constants.transitionEventType;
/** The `kind` of every placeholder. */
export const ARCHIVED_TOOL_RESULT_PLACEHOLDER_KIND = constants.placeholderKind;
/** The `rewriteVersion` of a placeholder that points at an artifact. */
export const ARCHIVED_TOOL_RESULT_REWRITE_VERSION = constants.rewriteVersion;
/** Tells the model how to read an archived body. */
export const TOOL_RESULT_ARCHIVE_READ_INSTRUCTIONS = constants.readInstructions;

export const TARGET_PART = constants.targetPart;
export const STALE_REASON = constants.staleReason;
export const ARTIFACT_BYTES_MAX = constants.artifactBytesMax;
export const RESULT_TOKENS_DEFAULT = constants.resultTokensDefault;
