import { readdirSync } from 'node:fs';
import * as ledgerfold from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { hide, json, sha256, text, toolResult } from './samples.js';

const {
  archiveToolResultAsTransition,
  collectStaleToolResultArchiveCandidates,
  compatibilityToolResultProjection,
  DURABLE_TOOL_RESULT_PROJECTION_FAILURE: FAILURE,
  decodeDurableToolResultProjection,
  durableToolResultProjectionDigest,
  encodeDefaultDurableToolResultOutput,
  encodeDurableToolResultOutputWithArtifacts,
  reduceEffectiveModelProjections: fold,
  stableJsonStringify,
} = ledgerfold;

function nest(levels, wrap, innermost = 0) {
  let value = innermost;
  for (let level = 0; level < levels; level++) value = wrap(value);
  return value;
}

function cycle() {
  const node = {};
  return Object.assign(node, { left: node, right: [node, node] });
}

test.each([
  ['a cycle that branches', cycle, /cycle/],
  ['100,000 levels of arrays', () => nest(100_000, (inner) => [inner]), /deeper than 512/],
  ['100,000 levels that branch', () => nest(100_000, (inner) => ({ a: inner, b: inner })), /deeper than 512/],
])('%s has no JSON, and is projected as a failure', (_, make, cause) => {
  const value = make();
  expect(() => stableJsonStringify(value)).toThrow(cause);
  expect(() => durableToolResultProjectionDigest(json(value))).toThrow(cause);
  expect(() => decodeDurableToolResultProjection(json(value))).toThrow(/projection\.value must be JSON/);
  expect(encodeDefaultDurableToolResultOutput(value, 'session')).toBe(FAILURE);
  const transition = hide(toolResult('bad', FAILURE));
  expect(fold([toolResult('bad', json(value))], [transition]).applied).toEqual([transition]);
});

test('512 levels work, and one object may occur twice at any depth', () => {
  const shared = { a: 1 };
  const value = nest(510, (inner) => [inner], [shared, shared]);
  expect(stableJsonStringify(value)).toBe(JSON.stringify(value));
});

test.each([
  ['2^100 arrays', () => nest(100, (inner) => [inner, inner])],
  ['2^100 objects', () => nest(100, (inner) => ({ a: inner, b: inner }))],
  ['one long string a million times', () => new Array(1e6).fill('x'.repeat(1e6))],
  ['one long key a million times', () => new Array(1e6).fill({ ['k'.repeat(1e5)]: 0 })],
  ['four billion holes', () => new Array(2 ** 32 - 1)],
])('a small value that spells %s is refused', (_, make) => {
  expect(() => durableToolResultProjectionDigest(json(make()))).toThrow(RangeError);
  expect(stableJsonStringify({ still: ['works'] })).toBe('{"still":["works"]}');
});

test('a 100 MB string has a digest, but is too large to be a projection', () => {
  const projection = text('0123456789'.repeat(1e7));
  const canonical = `{"kind":"text","text":"${projection.text}","version":1}`;
  expect(durableToolResultProjectionDigest(projection)).toBe(`sha256:${sha256(canonical)}`);
  expect(() => decodeDurableToolResultProjection(projection)).toThrow(/at most 16 MiB/);
});

test('arguments of the wrong type give an answer or an ordinary error', async () => {
  const wrong = [
    undefined,
    null,
    1,
    Number.NaN,
    'text',
    Symbol(),
    1n,
    () => {},
    [],
    [null],
    {},
    new Uint8Array(1),
    cycle(),
  ];
  const functions = Object.entries({ ...(await import('../../dist/projection/index.js')) }).filter(
    ([, each]) => typeof each === 'function',
  );
  expect(functions.length).toBeGreaterThan(30);
  for (const [name, exported] of functions) {
    for (const [first, second] of wrong.flatMap((one) => wrong.map((other) => [one, other]))) {
      const [outcome] = await Promise.allSettled([(async () => exported(first, second, second))()]);
      if (outcome.status === 'rejected') expect(outcome.reason, name).toBeInstanceOf(TypeError);
    }
  }
});

test.each([1n, Symbol('why'), () => 1])('a legacy error result that only JavaScript can spell: %s', (result) => {
  const content = { kind: 'function_response', id: 'call', name: 'Read', result };
  expect(compatibilityToolResultProjection({ ...content, isError: true }, 's')).toEqual({
    ...json(String(result)),
    isError: true,
  });
  expect(compatibilityToolResultProjection(content, 's')).toBe(FAILURE);
});

describe('a getter in the last of many batches', () => {
  function history(get) {
    const events = Array.from({ length: 8 }, (_, index) =>
      toolResult(`g${index}`, json({ body: `${index}`.repeat(1e5) })),
    );
    const transitions = events.map(hide);
    const { body } = events[7].content.modelProjection.value;
    events[7] = toolResult(
      'g7',
      json(Object.defineProperty({}, 'body', { enumerable: true, get: () => get() ?? body })),
    );
    return { events, transitions };
  }

  test('that throws passes its error through, and harms no later call', () => {
    const failure = new Error('from the getter');
    const { events, transitions } = history(() => {
      throw failure;
    });
    expect(() => fold(events, transitions)).toThrow(failure);
    expect(() => collectStaleToolResultArchiveCandidates(events, { enabled: true, minRecentTurnsFull: 0 }, 4)).toThrow(
      failure,
    );
    expect(encodeDefaultDurableToolResultOutput(events[7].content.modelProjection, 'session')).toBe(FAILURE);
    expect(fold(events.slice(0, 7), transitions).applied).toHaveLength(7);
  });

  test('that folds again leaves both folds right', () => {
    const others = Array.from({ length: 8 }, (_, index) => toolResult(`g${index}`, text(`${index}`.repeat(9e4))));
    const inner = [];
    const { events, transitions } = history(
      () => void inner.push(fold(others, others.slice(3).map(hide)).applied.length),
    );
    expect(fold(events, transitions).applied).toHaveLength(8);
    expect(new Set(inner)).toEqual(new Set([5]));
  });

  test.runIf(process.platform === 'linux')('that folds again starts no threads', () => {
    const others = (round) =>
      Array.from({ length: 4 }, (_, index) => toolResult(`h${index}`, text(`${round}`.repeat(9e4))));
    const threads = [];
    for (let round = 0; round < 12; round++) {
      const { events, transitions } = history(() => void fold(others(round), others(round).map(hide)));
      events[0] = toolResult('g0', text(`${round}`.repeat(1e5)));
      fold(events, transitions);
      threads.push(readdirSync('/proc/self/task').length);
    }
    expect(threads.at(-1)).toBeLessThanOrEqual(threads[0]);
  });
});

test('a callback may call the writer that called it', async () => {
  const events = ['outer', 'inner'].map((id) => toolResult(id, text(id.repeat(5000))));
  const [outer, inner] = collectStaleToolResultArchiveCandidates(events, { enabled: true, minRecentTurnsFull: 0 }, 4);
  const transitions = [];
  const services = {
    sessionId: 'session',
    async archiveToolResult({ runtimeEventId }) {
      if (runtimeEventId === 'outer') await archiveToolResultAsTransition(services, inner);
      return { ledger: true };
    },
    recordTransition: async (transition) => void transitions.push(transition),
    now: () => fold(events, transitions).applied.length,
  };
  await archiveToolResultAsTransition(services, outer);
  expect(fold(events, transitions).applied.map(({ createdAt }) => createdAt)).toEqual([1, 0]);
});

describe('inline image bytes', () => {
  const ref = { kind: 'session_file', sessionId: 'session', relativePath: 'image' };
  async function planned(data) {
    const seen = [];
    const planner = ({ bytes }) => {
      seen.push(bytes);
      return { ref, persist() {} };
    };
    const value = [{ type: 'file', mediaType: 'image/png', data: { type: 'data', data } }];
    return {
      seen,
      projection: await encodeDurableToolResultOutputWithArtifacts({ type: 'content', value }, 'session', planner),
    };
  }

  test('are a private copy of exactly what a view covers', async () => {
    const { buffer } = Uint8Array.of(1, 2, 3, 4);
    const copies = [await planned(buffer), await planned(new DataView(buffer, 1, 2)), await planned('AQI=')];
    new Uint8Array(buffer).fill(0);
    expect(copies.map(({ seen }) => [...new Uint8Array(seen[0].buffer)])).toEqual([
      [1, 2, 3, 4],
      [2, 3],
      [1, 2],
    ]);
  });

  test('are refused past 5 MiB', async () => {
    expect((await planned(new Uint8Array(5 << 20))).projection.kind).toBe('content');
    expect(await planned(new Uint8Array((5 << 20) + 1))).toEqual({ seen: [], projection: FAILURE });
  });
});
