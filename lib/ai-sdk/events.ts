/** The events that stand for the SDK's messages: one for each part. */

import type { EventFields } from '../ledger/index.js';
import type { DurableToolResultProjection, ToolResultContent } from '../projection/index.js';
import type { RuntimeEvent } from '../types.js';
import { partToJson, toJson } from './json.js';
import type { Message, Part } from './sdk.js';

export type Fields = EventFields<RuntimeEvent>;

/** What any content may have besides its own fields. */
type Extras = {
  providerOptions?: object;
  /** The route whose reply this is, if the `providerOptions` are that provider's own state. */
  writtenBy?: string;
  /** The `providerOptions` of the whole message. */
  messageOptions?: object;
};

export type ResultContent = Extras &
  Omit<ToolResultContent, 'modelProjection'> & {
    modelProjection?: DurableToolResultProjection;
    /** The items that a projection cannot hold, by the text that marks their place in it. */
    attachments?: Record<string, Part>;
  };

/** `call` is the call as the SDK parsed it, which is what the request's signature covers. */
export type ApprovalRequest = { kind: 'tool_approval_request'; request: Part; call: Part };

export type Content =
  | ResultContent
  | (Extras &
      (
        | { kind: 'text'; text: string }
        | { kind: 'thinking'; text: string; part?: Part }
        | { kind: 'function_call'; id: string; name: string; args: unknown; providerExecuted?: boolean }
        | { kind: 'message_part'; part: Part }
        | ApprovalRequest
        | { kind: 'tool_approval_response'; response: Part }
      ));

const SPEAKERS = {
  system: { role: 'system', author: 'host' },
  user: { role: 'user', author: 'user' },
  assistant: { role: 'model', author: 'agent' },
  tool: { role: 'tool', author: 'tool' },
} as const;

/** The parts of one message share a `stepId`. */
export function eventOf(role: Message['role'], content: Content, stepId?: string): Fields {
  return { ...SPEAKERS[role], content, refs: { stepId, toolCallId: 'id' in content ? content.id : undefined } };
}

/** The content for any part but the result of a tool that the host runs. `siblings` are its message's parts. */
export function contentOf(part: Part, siblings: readonly Part[]): Content {
  const providerOptions = part.providerOptions && toJson(part.providerOptions);
  const call = { id: part.toolCallId as string, name: part.toolName as string, providerOptions };
  switch (part.type) {
    case 'text':
      return { kind: 'text', text: part.text as string, providerOptions };
    case 'reasoning':
      return { kind: 'thinking', text: part.text as string, providerOptions };
    case 'reasoning-file':
      return { kind: 'thinking', text: '', part: partToJson(part) };
    case 'tool-call':
      return { kind: 'function_call', ...call, args: toJson(part.input), providerExecuted: part.providerExecuted };
    case 'tool-result': {
      const { type, value } = part.output as { type: string; value?: unknown };
      const result = toJson(value);
      const isError = type.startsWith('error') || undefined;
      return { kind: 'function_response', ...call, result, isError, providerExecuted: true, providerOutput: result };
    }
    case 'tool-approval-request': {
      const asked = siblings.find(({ type, toolCallId }) => type === 'tool-call' && toolCallId === part.toolCallId);
      if (!asked) throw new TypeError(`approval ${part.approvalId} is for no tool call of its message`);
      return { kind: 'tool_approval_request', request: toJson(part), call: toJson(asked) };
    }
    case 'tool-approval-response':
      return { kind: 'tool_approval_response', response: toJson(part) };
    default:
      return { kind: 'message_part', part: partToJson(part) };
  }
}
