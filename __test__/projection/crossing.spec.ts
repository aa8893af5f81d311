// Values cross in pages, and their lists of keys are remembered between calls. None of that may show.
import {
  archiveToolResultAsTransition,
  durableToolResultProjectionDigest,
  encodeDefaultDurableToolResultOutput,
  stableJsonStringify,
} from 'ledgerfold';
import { expect, test, vi } from 'vitest';
import { canonicalByV8, json, sha256, text } from './samples.js';

const echo = (value) => JSON.stringify(encodeDefaultDurableToolResultOutput(value, 'session').value);

test('each kind of value may be the last on a page or the first', () => {
  const kinds = [0.5, 'odd', { late: [1.5, 'thirteen long'], early: 'é' }, 'long'.repeat(100), [], {}, -1.25];
  for (let filler = 2020; filler < 2050; filler++) {
    const value = [...new Array(filler).fill('x'), ...kinds];
    expect(stableJsonStringify(value)).toBe(canonicalByV8(value));
  }
});

test('odd keys go and come back, the second time too', () => {
  const keys = ['', '\n', 'a\nb', '","', '\\', '\\n', '__proto__', '\ud83d', '\u2028', '7', 'k'.repeat(2000)];
  const values = keys.flatMap((key) => [
    Object.fromEntries([[key, 1]]),
    Object.fromEntries([
      ['a', {}],
      [key, 2],
    ]),
  ]);
  for (const value of [...values, ...values]) expect(echo(value)).toBe(JSON.stringify(value));
});

test('more lists of keys than are remembered, each like the one before', () => {
  for (let round = 0; round < 3000; round++) {
    const value = [{ id: 1, [`k${round % 1500}`]: 2 }, { id: 3 }, { id: 4, [`k${round % 1500}`]: 5, z: {} }];
    expect(echo(value)).toBe(JSON.stringify(value));
  }
});

test('a walk that throws leaves nothing for the next', () => {
  const value = { first: ['some text, a little long', 0.5], second: { third: 'x' } };
  const throwing = {
    first: value.first,
    get second() {
      throw new Error('from a getter');
    },
  };
  const projection = json([new Array(3000).fill(value), throwing]);
  expect(() => durableToolResultProjectionDigest(projection)).toThrow('from a getter');
  expect(stableJsonStringify(value)).toBe(canonicalByV8(value));
});

test.each([
  ['a lone surrogate', '"\ud83d🚀é"', text('x')],
  ['a body too long to hash beside its source', '会'.repeat(400_000), text('x')],
  ['a source too long to hash beside its body', '', json(new Array(3000).fill('y'.repeat(500)))],
  ['long strings in both', 'b'.repeat(70_001), json(['é'.repeat(3000), 'z'.repeat(5001)])],
])('the writer hashes %s', async (_, serializedResult, sourceProjection) => {
  const archiveToolResult = vi.fn();
  await archiveToolResultAsTransition({ sessionId: 's', archiveToolResult }, { serializedResult, sourceProjection });
  expect(archiveToolResult.mock.calls[0][0]).toMatchObject({
    bodySha256: sha256(serializedResult),
    sourceProjectionDigest: `sha256:${sha256(canonicalByV8(sourceProjection))}`,
  });
});
