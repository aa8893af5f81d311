import {
  durableToolResultProjectionDigest,
  encodeDefaultDurableToolResultOutput,
  stableJsonStringify,
} from 'ledgerfold';
import { expect, test } from 'vitest';
import { seeded } from '../ledger/support.js';
import { canonicalByV8, json, randomJson, randomNumber, randomString, sha256 } from './samples.js';

test('canonical text and digests agree with V8 on random values with lone surrogates', () => {
  const random = seeded(1);
  for (let round = 0; round < 1500; round++) {
    const value = randomJson(random);
    expect(stableJsonStringify(value)).toBe(canonicalByV8(value));
    expect(durableToolResultProjectionDigest(json(value))).toBe(`sha256:${sha256(canonicalByV8(json(value)))}`);
  }
});

test('numbers are spelled as V8 spells them', () => {
  const random = seeded(2);
  const edges = [-0, 1e-6, 1e-7, 1.5e-6, 999999999.999999, 1e9 + 0.5, 0.1 + 0.2, 2 ** 53, 2 ** 63, 1e21, 2 ** 32];
  const numbers = [
    ...edges,
    2 ** 27 - 1,
    2 ** 27,
    2 ** 31,
    ...Array.from({ length: 50_000 }, () => randomNumber(random)),
  ];
  expect(stableJsonStringify(numbers).split(',')).toEqual(JSON.stringify(numbers).split(','));
});

test('neighbouring strings keep their own halves of a surrogate pair, over many pages of a tape', () => {
  const random = seeded(3);
  const strings = Array.from({ length: 20_000 }, (_, index) =>
    index % 9000 < 4500 ? `k${index}` : randomString(random, 3),
  );
  const value = ['\ud83d', '\ude80', strings, Object.fromEntries(strings.map((key, index) => [key, [index]]))];
  expect(stableJsonStringify(value)).toBe(canonicalByV8(value));
});

test('strings of every length keep their places and their halves of a pair', () => {
  const lengths = Array.from({ length: 600 }, (_, index) => (index * 7) % 300);
  for (const [start, end] of ['ab', '\ude80\ud83d', '"é']) {
    const value = lengths.map((length) => start + String(length % 10).repeat(length) + end);
    expect(stableJsonStringify(value)).toBe(canonicalByV8(value));
  }
});

test('an encoded value is an exact copy that shares nothing', () => {
  const random = seeded(4);
  for (let round = 0; round < 300; round++) {
    const result = { items: [randomJson(random), -0] };
    const { value } = encodeDefaultDurableToolResultOutput(result, 'session');
    expect(JSON.stringify(value)).toBe(JSON.stringify(result));
    expect(value.items).not.toBe(result.items);
    expect(value.items[1]).toBe(-0);
  }
});

test.each([3, 300])('an extra property on an array of %i has no digest', (length) => {
  const projection = json([Object.assign(new Array(length).fill(0), { extra: 1 })]);
  expect(() => durableToolResultProjectionDigest(projection)).toThrow(/extra property/);
});

test.each([
  ['a getter on an index', Object.defineProperty([1], 0, { get: () => 1 })],
  ['a hidden index', Object.defineProperty([1], 0, { enumerable: false })],
  ['a symbol key on an array', Object.assign([1], { [Symbol()]: 1 })],
  ['a setter', Object.defineProperty({}, 'key', { set() {}, enumerable: true })],
  ['an inherited key', Object.create({ key: 1 })],
  ['an array subclass', new (class extends Array {})()],
  ['binary data', new Uint8Array(1)],
])('stableJsonStringify refuses %s', (_, value) => {
  expect(() => stableJsonStringify({ value })).toThrow(TypeError);
});
