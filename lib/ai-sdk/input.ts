/** The messages that a turn adds to its Session. */

import type { OpenCall } from './prompt.js';
import { type CallOptions, type Message, type Part, partsOf, type ToolCall } from './sdk.js';

export interface Input {
  /** What to record. */
  messages: Message[];
  /** The `prompt` and `messages` for the SDK, which validates them and acts on approvals, but sends none of them. */
  forSdk: Pick<CallOptions, 'prompt' | 'messages'>;
  /** The calls whose approval is answered here. The SDK runs or denies them before the first step. */
  decided: ToolCall[];
}

/** `waitingCalls` is asked only if the input answers a call. */
export async function readInput(
  { prompt, messages }: CallOptions,
  waitingCalls: () => Promise<OpenCall[]>,
): Promise<Input> {
  const given = typeof prompt === 'string' ? [{ role: 'user', content: prompt } as const] : (prompt ?? messages);
  const asGiven = { messages: given ?? [], forSdk: { prompt, messages }, decided: [] };
  // The SDK names what is wrong with these.
  if (!Array.isArray(given) || (prompt && messages)) return asGiven;
  if (given.length === 0) return { ...asGiven, forSdk: { prompt: '', messages: undefined } };
  if (!given.some((message) => message?.role === 'tool')) return asGiven;

  const decisions = matchAnswers(given, await waitingCalls());
  if (decisions.length === 0) return asGiven;
  const asked = decisions.flatMap(({ request: { call, ...request } }) => [call as Part, request]);
  const approvals: Message[] = [
    { role: 'assistant', content: asked },
    { role: 'tool', content: decisions.map(({ response }) => response) },
  ];
  return {
    messages: given,
    forSdk: { prompt: undefined, messages: [...given, ...approvals] },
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
