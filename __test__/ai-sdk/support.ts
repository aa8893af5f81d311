import { openSession } from 'ledgerfold/ai-sdk';
import { describe, expect } from 'vitest';
import { z } from 'zod';
import { open } from '../ledger/support.js';

async function load(version, name, providerName, mock) {
  const [ai, mocks, provider] = await Promise.all([import(name), import(`${name}/test`), import(providerName)]);
  return { version, name, ai, Mock: mocks[mock], createAnthropic: provider.createAnthropic };
}

const sdks = [
  await load(6, 'ai6', 'anthropic6', 'MockLanguageModelV3'),
  await load(7, 'ai', '@ai-sdk/anthropic', 'MockLanguageModelV4'),
];

/** Declares the same tests for each SDK, with `generateText` and with `streamText`. */
export function forEachWay(declare, functions = ['generateText', 'streamText']) {
  for (const sdk of sdks) {
    for (const way of functions) describe(`ai ${sdk.version}, ${way}`, () => declare(kitFor(sdk, way)));
  }
}

export const text = (text, more = {}) => ({ type: 'text', text, ...more });
export const thought = (text, signature) => ({ type: 'reasoning', text, providerMetadata: { mock: { signature } } });
export const call = (toolCallId, toolName, input = {}, more = {}) => ({
  type: 'tool-call',
  toolCallId,
  toolName,
  input: typeof input === 'string' ? input : JSON.stringify(input),
  ...more,
});
export const tool = (execute, more = {}) => ({ inputSchema: z.looseObject({}), execute, ...more });

export const partsIn = (prompt, type) =>
  prompt.flatMap(({ content }) => (Array.isArray(content) ? content.filter((part) => part.type === type) : []));
export const outputsIn = (prompt) => partsIn(prompt, 'tool-result').map((part) => part.output);
export const rolesIn = (prompt) => prompt.map((message) => message.role);
export const endings = async (ledger) =>
  (await ledger.listSessionInvocations('s')).map(({ terminalEvent }) => terminalEvent?.status);
export const storedOf = async (ledger, kind) =>
  (await ledger.readSessionRuntimeEvents('s'))
    .map((event) => event.content)
    .filter((content) => content?.kind === kind);

export function expectEachToExtendTheLast(prompts) {
  const texts = prompts.map((prompt) => JSON.stringify(prompt));
  for (let index = 1; index < texts.length; index++) {
    const before = texts[index - 1].slice(0, -1);
    expect(texts[index].slice(0, before.length), `prompt ${index}`).toBe(before);
  }
}

/** Each message's own calls are answered by the next message, in order, and nothing else is. */
function expectWholePairs(prompt) {
  const named = (parts) => parts.map((part) => [part.toolCallId, part.toolName]);
  for (let index = 0; index <= prompt.length; index++) {
    const calls = partsIn(prompt.slice(Math.max(index - 1, 0), index), 'tool-call').filter(
      (part) => !part.providerExecuted,
    );
    const results = prompt[index]?.role === 'tool' ? partsIn([prompt[index]], 'tool-result') : [];
    expect(named(results)).toEqual(named(calls));
  }
}

export function finishOf(content) {
  const unified = content.some((part) => part.type === 'tool-call' && !part.providerExecuted) ? 'tool-calls' : 'stop';
  return { finishReason: { unified }, usage: { inputTokens: {}, outputTokens: {} } };
}

export function chunksOf(content) {
  const chunks = content.flatMap((part, id) => {
    if (part.type !== 'text' && part.type !== 'reasoning') return [part];
    const deltas = [part.text.slice(0, 2), part.text.slice(2)].map((delta) => ({
      type: `${part.type}-delta`,
      id,
      delta,
    }));
    return [
      { type: `${part.type}-start`, id },
      ...deltas,
      { type: `${part.type}-end`, id, providerMetadata: part.providerMetadata },
    ];
  });
  return [...chunks, { type: 'finish', ...finishOf(content) }];
}

/** Throws when it comes to an `Error`, as a dropped connection does. */
export const streamOf = (chunks) =>
  ReadableStream.from(
    (function* () {
      for (const chunk of chunks) {
        if (chunk instanceof Error) throw chunk;
        yield chunk;
      }
    })(),
  );

function kitFor(sdk, way) {
  /** A mock that gives these replies in turn and then "done". A reply may be a function of the call's options. */
  function scripted(replies = [], identity = {}) {
    const [prompts, left] = [[], [...replies]];
    async function next(options) {
      prompts.push(options.prompt);
      expectWholePairs(options.prompt);
      const reply = left.shift() ?? text('done');
      return [typeof reply === 'function' ? await reply(options) : reply].flat();
    }
    const model = new sdk.Mock({
      ...identity,
      supportedUrls: { '*/*': [/./] },
      doGenerate: async (options) => {
        const content = await next(options);
        return { content, ...finishOf(content), warnings: [] };
      },
      doStream: async (options) => ({ stream: streamOf(chunksOf(await next(options))) }),
    });
    return Object.assign(model, { prompts });
  }

  /** One whole turn. A stream's error and abort parts are thrown, so that both functions fail alike. */
  async function turn(session, options) {
    const result = await session.wrap(sdk.ai[way])({ stopWhen: sdk.ai.stepCountIs(100), onError() {}, ...options });
    if (way === 'generateText') return result;
    const parts = [];
    for await (const part of result.fullStream) parts.push(part);
    const bad = parts.find((part) => part.type === 'error' || part.type === 'abort');
    if (bad) throw bad.error ?? options.abortSignal.reason;
    return { text: await result.text, content: await result.content, steps: await result.steps, parts };
  }

  function fresh(options) {
    const ledger = open();
    return { ledger, session: openSession(ledger, 's', options) };
  }

  /** What the model is sent in one more turn. */
  async function nextPrompt(session, identity) {
    const model = scripted([], identity);
    await turn(session, { model, prompt: 'next' });
    return model.prompts[0];
  }

  return { ...sdk, way, scripted, turn, fresh, nextPrompt };
}
