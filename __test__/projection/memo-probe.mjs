// Runs one scenario for memo.spec.ts, which needs `gc` and a heap of its own, and prints its findings.
import { setTimeout as pause } from 'node:timers/promises';
import { buildModelProjectionTransition, reduceEffectiveModelProjections } from 'ledgerfold';
import { Tape } from '../../dist/bridge/tape.js';

const IDLE_MS = 120;
const any = { version: 1, kind: 'text', text: '' };
const target = { runtimeEventId: 'e', part: 'tool_result', toolCallId: 'c', toolName: 'Read' };
const template = buildModelProjectionTransition({
  sessionId: 's',
  target,
  sourceProjection: any,
  replacement: any,
  now: 1,
});

let crossings = 0;
const { record } = Tape.prototype;
Tape.prototype.record = function (...args) {
  crossings++;
  return record.apply(this, args);
};

/** Folds one result for each value, and says what share of them went to Rust. */
function fold(name, values) {
  const events = values.map((value, index) => ({
    id: `${name}-${index}`,
    content: { kind: 'function_response', id: 'c', name: 'Read', modelProjection: { version: 1, kind: 'json', value } },
  }));
  crossings = 0;
  reduceEffectiveModelProjections(
    events,
    events.map(({ id }) => ({ ...template, target: { ...target, runtimeEventId: id } })),
  );
  return crossings / values.length;
}

function heap() {
  gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const flat = (seed, length) => structuredClone(`${seed}会`.padEnd(length, '.'));

async function fill(rounds, values) {
  const before = heap();
  for (let round = 0; round < rounds; round++) fold(round, values(round));
  await pause(IDLE_MS);
  return { mebibytes: heap() - before };
}

const SCENARIOS = {
  longTexts: () => fill(3, () => many(200, (index) => flat(index, 100_000))),
  smallValues: () =>
    fill(3, () => many(60, () => JSON.parse(JSON.stringify(many(15_000, (index) => `会${index * 1e9}`))))),
  manyKeys: () =>
    fill(3, (round) =>
      many(40, (result) => many(4000, (index) => ({ [`key ${round} ${result} ${index}`]: index + 0.5 }))),
    ),
  async slices() {
    const before = heap();
    many(30, (round) => fold(round, [flat(round, 4 << 20).slice(1, 1000)]));
    const whileBusy = heap() - before;
    fold(
      'large',
      many(30, (index) => flat(index, 4 << 20).slice(1, 10_000)),
    );
    await pause(IDLE_MS);
    return { whileBusy, onceIdle: heap() - before };
  },
  async refold() {
    const again = () =>
      fold(
        'same',
        many(50, (index) => ({ text: flat(index, 5000), list: [index, 0.5, null] })),
      );
    const first = again();
    gc();
    const afterCollection = again();
    await pause(IDLE_MS);
    return { first, afterCollection, afterPause: again() };
  },
  oversized() {
    const values = many(500, (index) => flat(index, 100_000));
    return { shares: many(4, () => fold('large', values)) };
  },
};

console.log(JSON.stringify(await SCENARIOS[process.argv[2]]()));
