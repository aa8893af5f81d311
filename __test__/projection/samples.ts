import { createHash } from 'node:crypto';
import { buildModelProjectionTransition } from 'ledgerfold';

export const text = (content) => ({ version: 1, kind: 'text', text: content });
export const json = (value) => ({ version: 1, kind: 'json', value });
export const sha256 = (content) => createHash('sha256').update(content).digest('hex');

export function toolResult(id, modelProjection, turnId = 'turn') {
  const content = { kind: 'function_response', id: `call-${id}`, name: 'Read', result: 'raw', modelProjection };
  return { id, sessionId: 'session', turnId, content };
}

export function replace(id, sourceProjection, replacement, previous?) {
  return buildModelProjectionTransition({
    sessionId: 'session',
    target: { runtimeEventId: id, part: 'tool_result', toolCallId: `call-${id}`, toolName: 'Read' },
    sourceProjection,
    replacement,
    previousTransitionId: previous?.transitionId,
    now: 1,
  });
}

/** The transition that hides an event's own projection. */
export const hide = ({ id, content }) => replace(id, content.modelProjection, text('archived'));

/** Canonical JSON as V8 writes it: an object lists its array indexes first, then its other keys as they were added. */
export function canonicalByV8(value) {
  const sorted = (_, item) =>
    item === null || typeof item !== 'object' || Array.isArray(item)
      ? item
      : Object.fromEntries(Object.entries(item).sort(([left], [right]) => (left < right ? -1 : 1)));
  return JSON.stringify(value, sorted);
}

const PIECES = [
  'a',
  'plain words ',
  '"',
  '\\',
  '\\u',
  '\n',
  '\0',
  '\x1b',
  '\x7f',
  'é',
  '会',
  '\u2028',
  '\uffff',
  '🚀',
  '\ud83d',
  '\ude80',
];
const KEYS = ['0', '9', '10', '01', '-1', '4294967294', '4294967295', '', '!', '__proto__', 'toJSON', 'length'];

export function randomString(random, piecesMax) {
  const pieces = random.below(3) === 0 ? PIECES.slice(0, 2) : PIECES;
  return Array.from({ length: random.below(piecesMax) }, () => random.pick(pieces)).join('');
}

export function randomNumber(random) {
  const bits = () => new Float64Array(Uint16Array.from({ length: 4 }, () => random.below(65536)).buffer)[0];
  const number = random.pick([
    () => random.below(5000),
    () => random.below(1e6) / 10 ** random.below(14),
    () => (random.below(1e8) * 1e8 + random.below(1e8)) / 10 ** random.below(9),
    () => 2 ** random.below(80) + random.below(3) - 1,
    bits,
  ])();
  return Number.isFinite(number) ? number * random.pick([1, 1, -1]) : 0;
}

export function randomJson(random, depth = 4) {
  const some = (make) => Array.from({ length: random.below(6) }, make);
  const key = () => (random.below(2) === 0 ? random.pick(KEYS) : randomString(random, random.pick([4, 4, 120])));
  const leaves = [
    () => random.pick([null, true, false]),
    () => randomNumber(random),
    () => randomString(random, random.pick([4, 20, 200])),
  ];
  const containers = [
    () => some(() => randomJson(random, depth - 1)),
    () => Object.fromEntries(some(() => [key(), randomJson(random, depth - 1)])),
  ];
  return random.pick(depth === 0 ? leaves : [...leaves, ...containers, ...containers])();
}

export function shuffled(random, items) {
  const rest = [...items];
  return items.map(() => rest.splice(random.below(rest.length), 1)[0]);
}
