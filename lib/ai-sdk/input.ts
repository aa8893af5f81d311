/** The messages that a turn adds to its Session. */

import type { OpenCall } from './prompt.js';
import { type CallOptions, type Message, type Part, partsOf, type ToolCall } from './sdk.js';

export interface Input {
  /** What to record. */
  messages: Message[];
  /** The messages for the SDK, which acts on their approvals but sends none of them. */
  forSdk: Message[];
  /** The calls whose approval is answered here. The SDK runs or denies them before the first step. */
  decided: ToolCall[];
}

/** The fields that a part of each type cannot do without, and their types. */
const REQUIRED: Record<string, Record<string, RegExp> | undefined> = {
  text: { text: /string/ },
  reasoning: { text: /string/ },
  image: { image: /string|object/ },
  file: { data: /string|object/, mediaType: /string/ },
  'tool-call': { toolCallId: /string/, toolName: /string/ },
  'tool-result': { toolCallId: /string/, toolName: /string/, output: /object/ },
};
const PART_TYPES: Record<string, string[] | undefined> = {
  system: ['text'],
  user: ['text', 'image', 'file'],
  assistant: [
    'text',
    'file',
    'reasoning',
    'reasoning-file',
    'custom',
    'tool-call',
    'tool-result',
    'tool-approval-request',
  ],
  tool: ['tool-result', 'tool-approval-response'],
};

/** `ai` 7 does not validate messages, and a malformed one that was stored would fail every later turn. */
export function newMessages({ prompt, messages }: CallOptions): Message[] {
  const given = typeof prompt === 'string' ? [{ role: 'user', content: prompt } as const] : (prompt ?? messages);
  if (!Array.isArray(given) || (prompt && messages)) throw new TypeError('give either prompt or messages');
  for (const [index, message] of given.entries()) {
    const [types, parts] = [PART_TYPES[message?.role], message && partsOf(message)];
    if (
      !Array.isArray(types) ||
      !Array.isArray(parts) ||
      !parts.every((part) => types.includes(part?.type) && isWhole(part))
    ) {
      throw new TypeError(`messages[${index}] is not a ModelMessage`);
    }
  }
  return given;
}

function isWhole(part: Part): boolean {
  return Object.entries(REQUIRED[part.type] ?? {}).every(
    ([key, type]) => part[key] !== null && type.test(typeof part[key]),
  );
}

/** `waitingCalls` is asked only if the input answers a call. */
export async function readInput(given: Message[], waitingCalls: () => Promise<OpenCall[]>): Promise<Input> {
  const asGiven: Input = { messages: given, forSdk: given, decided: [] };
  // The SDK refuses an empty list.
  if (given.length === 0) return { ...asGiven, forSdk: [{ role: 'user', content: '' }] };
  if (!given.some((message) => message.role === 'tool')) return asGiven;

  const decisions = matchAnswers(given, await waitingCalls());
  if (decisions.length === 0) return asGiven;
  const asked = decisions.flatMap(({ request: { call, ...request } }) => [call as Part, request]);
  const approvals: Message[] = [
    { role: 'assistant', content: asked },
    { role: 'tool', content: decisions.map(({ response }) => response) },
  ];
  return {
    messages: given,
    forSdk: [...given, ...approvals],
    decided: decisions.map(({ request }) => request.call as ToolCall),
  };
}

type Waiting = Pick<OpenCall, 'part' | 'request' | 'response'>;

/** Refuses an answer that no call waits for, so that none is lost and no approval runs a tool twice. */
function matchAnswers(messages: Message[], stored: Waiting[]): { request: Part; response: Part }[] {
  const waiting = stored.map((call) => ({ ...call, isDecidedNow: false }));
  for (const message of messages) {
    for (const part of partsOf(message)) {
      const call = waiting.find((call) =>
        part.type === 'tool-approval-response'
          ? call.request?.approvalId === part.approvalId && !call.response
          : call.part.toolCallId === part.toolCallId,
      );
      if (part.type === 'tool-call') waiting.push({ part, isDecidedNow: false });
      else if (call && part.type === 'tool-approval-request') call.request = { ...part, call: call.part };
      else if (call && part.type === 'tool-result') waiting.splice(waiting.indexOf(call), 1);
      else if (call && part.type === 'tool-approval-response')
        Object.assign(call, { response: part, isDecidedNow: true });
      else if (message.role === 'tool') {
        throw new TypeError(
          `No tool call of the Session waits for the ${part.type} ${JSON.stringify(part.toolCallId ?? part.approvalId)}`,
        );
      }
    }
  }
  return waiting.filter((call) => call.isDecidedNow) as { request: Part; response: Part }[];
}
