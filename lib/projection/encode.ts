/** Making a projection of a new tool output. Whatever is refused becomes the failure projection. */

import { isArrayBuffer } from 'node:util/types';
import { call } from '../bridge/call.js';
import { DURABLE_TOOL_RESULT_PROJECTION_FAILURE, DURABLE_TOOL_RESULT_PROJECTION_MAX_PARTS } from './constants.js';
import { orFailure } from './projection.js';
import type {
  ArtifactPlan,
  ArtifactPlanner,
  DurableToolResultProjection,
  ToolResultOutput,
  ToolResultOutputItem,
} from './types.js';

const IMAGE_BYTES_MAX = 5 * 1024 * 1024;

/** The `data` of a file item. */
type FileData = { type?: unknown; data?: unknown; ref?: unknown } | null | undefined;

/** An item without its inline data, which Rust never reads. */
function itemFields({ type, text, mediaType, data }: ToolResultOutputItem): object {
  return { type, text, mediaType, data: { ref: (data as FileData)?.ref } };
}

/** The projection of an AI SDK tool output. It never throws, and shares no JSON value with `output`. */
export function encodeDurableToolResultOutput(
  output: ToolResultOutput,
  sessionId: string,
): DurableToolResultProjection {
  try {
    const fields = output.type === 'content' ? { type: output.type, value: output.value.map(itemFields) } : output;
    return orFailure(call<DurableToolResultProjection | null>('encodeOutput', fields, sessionId));
  } catch {
    return DURABLE_TOOL_RESULT_PROJECTION_FAILURE;
  }
}

/** The projection of whatever a tool returned: text for a string, an image for a stored one, else JSON. It never throws. */
export function encodeDefaultDurableToolResultOutput(result: unknown, sessionId: string): DurableToolResultProjection {
  try {
    return orFailure(call<DurableToolResultProjection | null>('encodeDefaultOutput', result, sessionId));
  } catch {
    return DURABLE_TOOL_RESULT_PROJECTION_FAILURE;
  }
}

/**
 * {@link encodeDurableToolResultOutput}, storing inline images of up to 5 MiB through `planner`: all of them or none.
 * It returns a promise only if there is an image to store.
 */
export function encodeDurableToolResultOutputWithArtifacts(
  output: ToolResultOutput,
  sessionId: string,
  planner: ArtifactPlanner | undefined,
): DurableToolResultProjection | Promise<DurableToolResultProjection> {
  if (planner && output?.type === 'content' && Array.isArray(output.value) && output.value.some(isInlineImage)) {
    return publish(output.value, sessionId, planner);
  }
  return encodeDurableToolResultOutput(output, sessionId);
}

function isInlineImage(item: ToolResultOutputItem): boolean {
  return item?.type === 'file' && (item.data as FileData)?.type === 'data' && /^image\//i.test(item.mediaType ?? '');
}

async function publish(
  items: readonly ToolResultOutputItem[],
  sessionId: string,
  planner: ArtifactPlanner,
): Promise<DurableToolResultProjection> {
  const persisted = new Map<string, ArtifactPlan>();
  try {
    const { projection, plans } = planContent(items, sessionId, planner);
    for (const plan of plans) {
      if (persisted.has(plan.ref.relativePath)) continue;
      await plan.persist();
      persisted.set(plan.ref.relativePath, plan);
    }
    return projection;
  } catch {
    for (const plan of persisted.values()) {
      try {
        await plan.retract?.();
      } catch {
        // An image left behind is only garbage, and the others must still be retracted.
      }
    }
    return DURABLE_TOOL_RESULT_PROJECTION_FAILURE;
  }
}

function planContent(items: readonly ToolResultOutputItem[], sessionId: string, planner: ArtifactPlanner) {
  if (items.length > DURABLE_TOOL_RESULT_PROJECTION_MAX_PARTS) throw new RangeError('too many items');
  const plans: ArtifactPlan[] = [];
  const parts = items.map((item) => {
    if (!isInlineImage(item))
      return accepted(call<object | null | undefined>('encodePart', itemFields(item), sessionId));
    const mediaType = accepted(call<string | null>('safeMediaType', item.mediaType));
    const plan = planner({ bytes: accepted(imageBytes((item.data as FileData)?.data)), mediaType });
    plans.push(plan);
    return { kind: 'artifact', mediaType, ref: plan.ref };
  });
  return {
    plans,
    projection: accepted(call<DurableToolResultProjection | null>('encodeParts', parts.filter(Boolean))),
  };
}

function accepted<Answer>(answer: Answer | null): Answer {
  if (answer === null) throw new TypeError('the output cannot be projected');
  return answer;
}

/** A private copy of an image's bytes; `null` if it is too large, or is base64 in any but the canonical spelling. */
function imageBytes(data: unknown): Uint8Array | null {
  if (typeof data === 'string') {
    if (Buffer.byteLength(data, 'base64') > IMAGE_BYTES_MAX) return null;
    const decoded = Buffer.from(data, 'base64');
    return decoded.toString('base64') === data ? imageBytes(decoded) : null;
  }
  if (isArrayBuffer(data)) return imageBytes(new Uint8Array(data));
  if (!ArrayBuffer.isView(data) || data.byteLength > IMAGE_BYTES_MAX) return null;
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
}
