// What every suite shares: paired timing, the factors that restate a ratio as one to Maka, and the table.
import { randomInt } from 'node:crypto';

/**
 * Maka's time ÷ the baseline's, measured on Node 24 at 2,000 events on two AMD EPYC cores, and repeatable to about 15%.
 * None were measured on Node 26, where the baseline's `JSON.stringify` is much faster.
 */
export const MAKA_FACTORS = {
  fold: { text: 2.7, unicode: 1.9, json: 6.6, mixed: 3.6 },
  // A whole-Session read and fold.
  read: { text: 2.3, unicode: 1.9, json: 3.1, mixed: 2.6 },
};

/** A seed that nothing was tuned on and no memo has seen. */
export const freshSeed = () => randomInt(2 ** 32);

export const median = (numbers) => numbers.toSorted((left, right) => left - right)[numbers.length >> 1];

/** The milliseconds that `work` takes, awaited if it is asynchronous. */
export async function time(work) {
  const start = performance.now();
  const result = work();
  if (result instanceof Promise) await result;
  return performance.now() - start;
}

/**
 * Times `ours` and `baseline` in turns, and gives the medians `{oursMs, baselineMs, ratio}`; above 1, we are faster.
 * `prepare(round)` runs untimed before each round, and both sides get its answer.
 */
export async function paired({ prepare = () => {}, ours, baseline, rounds = 9, warmups = 2 }) {
  const samples = [];
  for (let round = 0; round < warmups + rounds; round++) {
    const input = await prepare(round);
    const sides = Object.entries({ ours, baseline });
    const sample = {};
    for (const [side, work] of round % 2 === 0 ? sides : sides.reverse()) sample[side] = await time(() => work(input));
    if (round >= warmups) samples.push(sample);
  }
  return {
    oursMs: median(samples.map((sample) => sample.ours)),
    baselineMs: median(samples.map((sample) => sample.baseline)),
    ratio: median(samples.map((sample) => sample.baseline / sample.ours)),
  };
}

const figure = (number) => String(Number(number.toPrecision(3)));

/**
 * Prints rows of `{name, oursMs, baselineMs, ratio, factor?, target?}`. With a factor the ratio is also restated as one
 * to Maka, and the target is for that figure; without, it is for the measured ratio.
 */
export function printTable(title, rows) {
  const cells = rows.map(({ name, oursMs, baselineMs, ratio, factor, target }) => [
    name,
    figure(oursMs),
    figure(baselineMs),
    `${figure(ratio)}x`,
    factor ? `${figure(ratio * factor)}x` : '',
    target ? `${target}x ${ratio * (factor ?? 1) >= target ? 'met' : 'MISSED'}` : '',
  ]);
  const lines = [[title, 'ours ms', 'baseline ms', 'measured', 'as to Maka', 'target'], ...cells];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const pad = (cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]));
  console.log(`\n${lines.map((line) => line.map(pad).join('  ')).join('\n')}`);
}
