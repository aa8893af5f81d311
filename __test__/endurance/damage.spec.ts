import { expect, test } from 'vitest';
import { IS_LONG } from '../ledger/upkeep-support.js';
import { finish, inLanes, LANES, SEED, start, TIMEOUT, tally } from './support.js';

const BATCH = 250;
/** A batch takes a few seconds, so one that takes this long has hung. */
const HANG = { timeout: IS_LONG ? 600_000 : 100_000, killSignal: 'SIGKILL' };

test.for([
  [IS_LONG ? 10_000 : 160, 'flip'],
  [IS_LONG ? 500 : 20, 'cut'],
])('after each of %i %ss, every read is right or refused', TIMEOUT, async ([count, kind]) => {
  const outcomes = await inLanes(async (lane, path) => {
    const [seen, end] = [[], ((lane + 1) * count) / LANES];
    for (let first = (lane * count) / LANES; first < end; first += BATCH) {
      const trials = [first, Math.min(end, first + BATCH)];
      const { lines, ending } = await finish(start('damage', { path, kind, seed: SEED, trials }, HANG));
      expect(ending, `trial ${first + lines.length} of seed ${SEED} crashed or hung`).toBe(0);
      seen.push(...lines);
    }
    return seen;
  });
  tally(`${kind}s`, outcomes);
  expect(outcomes.filter((outcome) => outcome.startsWith('FAULT'))).toEqual([]);
  expect(outcomes).toContain(kind === 'flip' ? 'refused' : 'not opened');
});
