/** Listens to a model. The SDK reports a reply only after its tools have run, which is too late to commit it. */

import { parse } from './json.js';
import type { Model, Part } from './sdk.js';

const KEPT = new Set(['text', 'reasoning', 'file', 'reasoning-file', 'custom', 'tool-call', 'tool-result']);

/** The same model, handing `onReply` the content of each attempt. A stream's content grows as it arrives. */
export function overhear(model: Model, onReply: (content: Part[]) => void): Model {
  const overrides: Partial<Model> = {
    async doGenerate(options) {
      const result = await model.doGenerate(options);
      onReply([...result.content]);
      return result;
    },
    async doStream(options) {
      const result = await model.doStream(options);
      const content: Part[] = [];
      onReply(content);
      return { ...result, stream: collecting(result.stream, content) };
    },
  };
  return new Proxy(model, { get: (_, key: keyof Model) => overrides[key] ?? model[key] });
}

/** Not a `TransformStream`, which costs twice as much to make and to pass through. */
function collecting(stream: ReadableStream<Part>, content: Part[]): ReadableStream<Part> {
  const growing = new Map<string, Part>();
  const reader = stream.getReader();
  return new ReadableStream({
    cancel: (reason) => reader.cancel(reason),
    async pull(controller) {
      const { done, value: chunk } = await reader.read();
      if (done) return controller.close();
      const [, type, phase] = /^(text|reasoning)-(start|delta|end)$/.exec(chunk.type) ?? [];
      const key = `${type} ${chunk.id}`;
      if (phase === 'start') growing.set(key, content[content.push({ type, text: '' }) - 1]);
      const part = growing.get(key);
      if (part) {
        part.text += (chunk.delta as string | undefined) ?? '';
        part.providerMetadata = chunk.providerMetadata ?? part.providerMetadata;
      } else if (KEPT.has(chunk.type)) content.push(chunk);
      controller.enqueue(chunk);
    },
  });
}

/** A reply as the parts of an assistant message. */
export function replyParts(content: readonly Part[]): Part[] {
  const isEmpty = (part: Part) => part.type === 'text' && part.text === '' && !part.providerMetadata;
  const kept = content.filter((part) => KEPT.has(part.type) && !part.preliminary && !isEmpty(part));
  return kept.map(({ providerMetadata, ...fields }) => {
    const part = { ...fields, providerOptions: (providerMetadata ?? undefined) as object | undefined };
    if (fields.type === 'tool-call') return { ...part, input: parseInput(fields.input as string) };
    if (fields.type !== 'tool-result') return part;
    return { ...part, output: { type: fields.isError ? 'error-json' : 'json', value: fields.result } };
  });
}

/** Text that is no JSON is sent back as an empty object, as the SDK does. Its error result quotes it. */
function parseInput(text: string): unknown {
  try {
    // The parser keeps a lone surrogate only if it is escaped.
    return parse(text.replace(/\p{Surrogate}/gu, (lone) => JSON.stringify(lone).slice(1, -1)));
  } catch {
    return {};
  }
}
