/** Reading a projection: from a tool result, and into the forms that models and archives take. */

import { call } from '../bridge/call.js';
import { DURABLE_TOOL_RESULT_PROJECTION_FAILURE, DURABLE_TOOL_RESULT_PROJECTION_VERSION } from './constants.js';
import type {
  DurableToolResultProjection,
  DurableToolResultProjectionPart,
  FoldableEvent,
  ProjectedToolResultOutput,
  SessionRef,
  ToolResultContent,
} from './types.js';

/**
 * Checks that `value` is a projection within the limits, and returns that very object.
 *
 * @throws TypeError naming the field that does not fit.
 */
export function decodeDurableToolResultProjection(value: unknown): DurableToolResultProjection {
  call('checkProjection', value);
  return value as DurableToolResultProjection;
}

/** Rust answers `null` for a projection that it refuses. */
export function orFailure<Answer>(answer: Answer | null): Answer | DurableToolResultProjection {
  return answer === null ? DURABLE_TOOL_RESULT_PROJECTION_FAILURE : answer;
}

export function toolResultOf(event: FoldableEvent): ToolResultContent | undefined {
  const { content } = event;
  return content?.kind === 'function_response' ? (content as ToolResultContent) : undefined;
}

type BaseSource = Partial<ToolResultContent> & { sessionId?: string };

/** The fields that decide a tool result's base projection, so that no body crosses to Rust unread. */
export function baseSource(content: ToolResultContent, sessionId: string): BaseSource {
  const { providerExecuted, modelProjection } = content;
  if (providerExecuted === true && content.providerOutput !== undefined)
    return { providerExecuted, providerOutput: null };
  if (modelProjection !== undefined) return { modelProjection };
  const { name, result, isError } = content;
  if (isError === true && ['bigint', 'symbol', 'function'].includes(typeof result)) {
    // Only JavaScript can spell these.
    const version = DURABLE_TOOL_RESULT_PROJECTION_VERSION;
    return { modelProjection: { version, kind: 'json', value: String(result), isError } };
  }
  return { sessionId, name, result, isError };
}

/**
 * The projection that a tool result starts from: its own `modelProjection`, or one derived from `result` if it has none.
 * A malformed one gives the failure projection, and a result that the provider replays itself gives `undefined`.
 */
export function compatibilityToolResultProjection(
  content: ToolResultContent,
  sessionId: string,
): DurableToolResultProjection | undefined {
  const source = baseSource(content, sessionId);
  const base = call<DurableToolResultProjection | true | null | undefined>('base', source);
  return base === true ? (source.modelProjection as DurableToolResultProjection) : orFailure(base);
}

/** {@link compatibilityToolResultProjection} of an event; `undefined` unless it is a tool result. */
export function baseToolResultProjection<Event extends FoldableEvent>(
  event: Event,
): DurableToolResultProjection | undefined {
  const content = toolResultOf(event);
  return content && compatibilityToolResultProjection(content, event.sessionId);
}

function labelOf(ref: SessionRef): string {
  return ref.kind === 'session_context' ? ref.refId : ref.relativePath;
}

function textOf(part: DurableToolResultProjectionPart): string {
  if (part.kind === 'text') return part.text;
  return `[Artifact ${JSON.stringify(labelOf(part.ref))} (${part.mediaType}) is stored in this Session.]`;
}

/** A projection as an AI SDK tool output. An image becomes a line of text that names it. */
export function durableProjectionToToolResultOutput(
  projection: DurableToolResultProjection,
): ProjectedToolResultOutput {
  switch (projection.kind) {
    case 'text':
      return { type: projection.isError ? 'error-text' : 'text', value: projection.text };
    case 'json':
      return { type: projection.isError ? 'error-json' : 'json', value: projection.value };
    case 'content':
      return { type: 'content', value: projection.parts.map((part) => ({ type: 'text', text: textOf(part) })) };
    case 'execution_denied':
      return { type: 'execution-denied', ...(projection.reason !== undefined && { reason: projection.reason }) };
    default:
      return { type: 'error-text', value: projection.message };
  }
}

/** A projection as the `result` of an event, for readers that know nothing of projections. */
export function legacyValue(projection: DurableToolResultProjection): unknown {
  const output = durableProjectionToToolResultOutput(projection);
  return output.type === 'execution-denied' ? { kind: 'text', text: output.reason ?? '' } : output.value;
}

/** The body that is archived in a projection's place: the JSON of what the model saw, its keys unsorted. */
export function serializedToolResultProjection(projection: DurableToolResultProjection): string {
  return JSON.stringify(legacyValue(projection));
}

/** The id of each image in a projection, in order. */
export function projectionArtifactMedia(projection: DurableToolResultProjection): { label: string }[] {
  if (projection.kind !== 'content') return [];
  return projection.parts.filter((part) => part.kind === 'artifact').map((part) => ({ label: labelOf(part.ref) }));
}
