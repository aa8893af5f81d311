/** A tool's output as a stored result. What a projection cannot hold is reshaped, never given up as a failure. */

import type { InvocationHandle, Ledger } from '../ledger/index.js';
import {
  DURABLE_TOOL_RESULT_PROJECTION_MAX_BYTES,
  type DurableToolResultProjection,
  encodeDurableToolResultOutput,
  encodeDurableToolResultOutputWithArtifacts,
} from '../projection/index.js';
import { legacyValue } from '../projection/projection.js';
import type { RuntimeEvent } from '../types.js';
import type { ResultContent } from './events.js';
import { partToJson, toJson } from './json.js';
import type { Part, ToolCall, ToolOutput } from './sdk.js';

/** No code unit takes more than 6 bytes as JSON. */
const ALWAYS_FITTING_CHARS = Math.floor(DURABLE_TOOL_RESULT_PROJECTION_MAX_BYTES / 6) - 1000;

type Place = Pick<InvocationHandle<RuntimeEvent>, 'sessionId' | 'turnId'>;
type Projected = { modelProjection: DurableToolResultProjection; attachments?: Record<string, Part> };

/** The output as JSON. It throws if JSON cannot hold it. */
export function outputToJson(output: ToolOutput): ToolOutput {
  if (output.type === 'content') return { type: 'content', value: output.value.map(partToJson) };
  return 'value' in output ? ({ type: output.type, value: toJson(output.value) } as ToolOutput) : output;
}

/** Stores the images of `output`, which must be JSON, and gives the content that names them. */
export async function resultContent(
  ledger: Ledger,
  place: Place,
  { toolCallId, toolName }: Omit<ToolCall, 'input'>,
  output: ToolOutput,
): Promise<ResultContent> {
  let projected: Projected =
    output.type === 'content'
      ? await projectItems(ledger, place, output.value)
      : { modelProjection: encodeDurableToolResultOutput(output, place.sessionId) };
  const isError = output.type.startsWith('error') || undefined;
  if (projected.modelProjection.kind === 'failure') {
    projected = { modelProjection: await projectAsText(ledger, place, textOf(output), isError) };
  }
  const result = legacyValue(projected.modelProjection);
  return { kind: 'function_response', id: toolCallId, name: toolName, result, isError, ...projected };
}

function textOf(output: ToolOutput): string {
  const value = 'value' in output ? output.value : output;
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Text has no limit on nodes or depth. Past the limit on bytes, the whole of it is kept as an artifact. */
async function projectAsText(ledger: Ledger, { sessionId, turnId }: Place, text: string, isError?: boolean) {
  const project = (value: string) =>
    encodeDurableToolResultOutput({ type: isError ? 'error-text' : 'text', value }, sessionId);
  const whole = project(text);
  if (whole.kind !== 'failure') return whole;
  const artifact = { sessionId, turnId, name: 'Tool result', kind: 'file', source: 'ai_sdk', content: text } as const;
  const { record } = await ledger.createArtifact(artifact);
  const note = `[The first ${ALWAYS_FITTING_CHARS} of ${text.length} characters. Artifact ${record.id} holds them all.]`;
  return project(`${note}\n${text.slice(0, ALWAYS_FITTING_CHARS)}`);
}

async function projectItems(ledger: Ledger, { sessionId, turnId }: Place, items: Part[]): Promise<Projected> {
  const project = async (isStorable: (item: Part) => boolean): Promise<Projected> => {
    let attachments: Projected['attachments'];
    const value = items.map((item, index) => {
      if (item.type === 'text') return item;
      if (isStorable(item)) return { ...item, type: 'file', data: { type: 'data', data: item.data } };
      const text = `[Attachment ${index + 1}: ${item.mediaType ?? item.type}]`;
      attachments = { ...attachments, [text]: item };
      return { type: 'text', text };
    });
    const planner = ledger.artifactPlanner(sessionId, turnId);
    const output = { type: 'content', value } as const;
    return {
      modelProjection: await encodeDurableToolResultOutputWithArtifacts(output, sessionId, planner),
      attachments,
    };
  };
  const withImages = await project(isInlineImage);
  // The encoder takes only the common image types, up to 5 MiB each.
  return withImages.modelProjection.kind === 'failure' ? project(() => false) : withImages;
}

function isInlineImage({ data, mediaType }: Part): boolean {
  return typeof data === 'string' && String(mediaType).startsWith('image/');
}
