/** The drop-in functions for projections, transitions, the fold and the archive writer. */

export * from './candidates.js';
export {
  ARCHIVED_TOOL_RESULT_PLACEHOLDER_KIND,
  ARCHIVED_TOOL_RESULT_REWRITE_VERSION,
  DURABLE_TOOL_RESULT_PROJECTION_FAILURE,
  DURABLE_TOOL_RESULT_PROJECTION_FAILURE_MESSAGE,
  DURABLE_TOOL_RESULT_PROJECTION_MAX_BYTES,
  DURABLE_TOOL_RESULT_PROJECTION_MAX_JSON_DEPTH,
  DURABLE_TOOL_RESULT_PROJECTION_MAX_JSON_NODES,
  DURABLE_TOOL_RESULT_PROJECTION_MAX_PARTS,
  DURABLE_TOOL_RESULT_PROJECTION_VERSION,
  MODEL_PROJECTION_TRANSITION_EVENT_TYPE,
  MODEL_PROJECTION_TRANSITION_VERSION,
  TOOL_RESULT_ARCHIVE_READ_INSTRUCTIONS,
} from './constants.js';
export * from './digest.js';
export * from './encode.js';
export * from './fold.js';
export * from './placeholder.js';
export {
  baseToolResultProjection,
  compatibilityToolResultProjection,
  decodeDurableToolResultProjection,
  durableProjectionToToolResultOutput,
  projectionArtifactMedia,
  serializedToolResultProjection,
  serializedToolResultProjection as serializeToolResultProjectionV1,
} from './projection.js';
export * from './transition.js';
export type * from './types.js';
export * from './writer.js';
