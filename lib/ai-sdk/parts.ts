/** Turns each stored event back into a part of a message, once. */

import { hasCode } from '../errors.js';
import { isRecord } from '../invocation/records.js';
import type { Ledger } from '../ledger/index.js';
import {
  compatibilityToolResultProjection,
  type DurableToolResultProjection,
  type DurableToolResultProjectionPart,
  durableProjectionToToolResultOutput,
  isArchivedToolResultPlaceholder,
} from '../projection/index.js';
import type { RuntimeEvent } from '../types.js';
import type { Content, ResultContent } from './events.js';
import { base64, wellFormed } from './json.js';
import { defaultOutput, type Message, type Part, type ToolOutput } from './sdk.js';

/** All that assembling a prompt reads of an event. */
export interface Piece {
  eventId: string;
  turnId: string;
  role: Message['role'];
  stepId: string | undefined;
  part: Part;
  messageOptions: object | undefined;
}

/** Who will read the parts. */
export interface Reader {
  routeName: string;
  /** `ai` 7 takes a result's image as a `file`, and 6 as `image-data`. */
  takesFiles: boolean;
}

const ROLES = { system: 'system', user: 'user', model: 'assistant', tool: 'tool' } as const;

export class Pieces {
  /** A view's events keep their identity until a transition changes them. `null`: the event is not for a model. */
  private readonly known = new WeakMap<RuntimeEvent, Piece | null>();

  constructor(
    private readonly ledger: Ledger,
    readonly reader: Reader,
  ) {}

  async of(events: readonly RuntimeEvent[]): Promise<Piece[]> {
    const pieces: Piece[] = [];
    for (const event of events) {
      let piece = this.known.get(event);
      if (piece === undefined) {
        const content = event.content as Content | undefined;
        const part = content && this.partOf(content, event.sessionId);
        piece = part ? pieceOf(event, part instanceof Promise ? await part : part) : null;
        this.known.set(event, piece);
      }
      if (piece) pieces.push(piece);
    }
    return pieces;
  }

  private partOf(content: Content, sessionId: string): Part | Promise<Part> | undefined {
    // Such state names the reasoning that went with it, which another model is not sent.
    const isForeign = content.writtenBy !== undefined && content.writtenBy !== this.reader.routeName;
    const providerOptions = isForeign ? undefined : content.providerOptions;
    switch (content.kind) {
      case 'text':
        return content.text || providerOptions ? { type: 'text', text: content.text, providerOptions } : undefined;
      case 'thinking':
        return content.part ?? { type: 'reasoning', text: content.text, providerOptions };
      case 'function_call': {
        const { id, name, args, providerExecuted } = content;
        return { type: 'tool-call', toolCallId: id, toolName: name, input: args, providerExecuted, providerOptions };
      }
      case 'function_response': {
        const { id, name, providerOutput } = content;
        const part = { type: 'tool-result', toolCallId: id, toolName: name, providerOptions };
        // Withholding a result leaves the provider's own output in place.
        if (content.providerExecuted && providerOutput !== undefined && content.modelProjection?.kind !== 'failure') {
          const output = content.isError
            ? { type: 'error-json', value: providerOutput }
            : defaultOutput(providerOutput);
          return { ...part, output };
        }
        const shown =
          content.modelProjection ??
          (compatibilityToolResultProjection(content, sessionId) as DurableToolResultProjection);
        const parts = projectionParts(shown);
        if (!parts) return { ...part, output: durableProjectionToToolResultOutput(shown) };
        return this.itemsOf(parts, content, sessionId).then((output) => ({ ...part, output }));
      }
      case 'message_part':
        return content.part;
      case 'tool_approval_request':
        return { ...content.request, call: content.call };
      case 'tool_approval_response':
        return content.response;
      default:
        return undefined;
    }
  }

  private async itemsOf(
    parts: DurableToolResultProjectionPart[],
    { attachments = {} }: ResultContent,
    sessionId: string,
  ): Promise<ToolOutput> {
    const items = parts.map(async (part) => {
      if (part.kind === 'artifact') return this.imageOf(part, sessionId);
      return Object.hasOwn(attachments, part.text) ? attachments[part.text] : { type: 'text', text: part.text };
    });
    return { type: 'content', value: await Promise.all(items) };
  }

  private async imageOf({ ref, mediaType }: DurableToolResultProjectionPart & { kind: 'artifact' }, sessionId: string) {
    try {
      const { bytes } = await this.ledger.readArtifact(sessionId, 'refId' in ref ? ref.refId : ref.relativePath);
      const data = base64(bytes);
      return this.reader.takesFiles
        ? { type: 'file', mediaType, data: { type: 'data', data } }
        : { type: 'image-data', mediaType, data };
    } catch (error) {
      if (!hasCode(error, 'LEDGER_NOT_FOUND')) throw error;
      return { type: 'text', text: `[An ${mediaType} image that is no longer stored.]` };
    }
  }
}

/** A projection's parts, if it has any. A placeholder has when it took the text of a result and left its images. */
function projectionParts(shown: DurableToolResultProjection): DurableToolResultProjectionPart[] | undefined {
  if (shown.kind === 'content') return shown.parts;
  if (shown.kind !== 'json' || !isRecord(shown.value) || !Array.isArray(shown.value.images)) return undefined;
  const { images, ...placeholder } = shown.value;
  const parts = [{ kind: 'text', text: JSON.stringify(placeholder) }, ...(images as unknown[])];
  // A tool may return a look-alike, so what is not a projection's parts stays JSON.
  const projection = compatibilityToolResultProjection(
    { modelProjection: { version: 1, kind: 'content', parts } } as ResultContent,
    '',
  );
  return isArchivedToolResultPlaceholder(placeholder) && projection?.kind === 'content' ? projection.parts : undefined;
}

function pieceOf({ id, turnId, role, refs, content }: RuntimeEvent, part: Part): Piece {
  const { messageOptions } = content as Content;
  return { eventId: id, turnId, role: ROLES[role], stepId: refs?.stepId, part: wellFormed(part), messageOptions };
}
