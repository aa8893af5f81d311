import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { IS_LONG, withLedger } from '../ledger/upkeep-support.js';
import { assertWhole, STEPS } from './script.mjs';
import { dice } from './seeded.mjs';
import { finish, inLanes, LANES, rehearse, SEED, start, TIMEOUT, tally } from './support.js';

const KILLS = IS_LONG ? 1000 : 24;

/** Gives the step that each kill interrupted. */
async function killRepeatedly({ stateDir, states }, lane, path) {
  const timed = await finish(start('victim', { path, stateDir }));
  expect(timed.ending).toBe(0);
  const [durations, interrupted] = [timed.lines, []];
  for (let trial = lane; interrupted.length < KILLS / LANES; trial += LANES) {
    rmSync(path);
    const fatal = trial % STEPS.length;
    const delayMs = (durations[fatal] * dice(SEED, trial)(1000)) / 1000;
    const { lines, ending } = await finish(start('victim', { path, stateDir, fatal, delayMs }));
    expect(ending).toBeOneOf([process.platform === 'win32' ? 1 : 'SIGKILL', 0]);
    // The aim follows the machine's load. A kill that comes after the last step does not count.
    for (const [index, duration] of lines.entries()) durations[index] = (durations[index] + duration) / 2;
    const step = STEPS[lines.length];
    if (step) interrupted.push(step.name);
    await withLedger(path, async (ledger) => {
      await assertWhole(ledger, ...states.slice(lines.length, lines.length + 2));
      await step?.take(ledger, stateDir);
      await assertWhole(ledger, states[lines.length + 1] ?? states.at(-1));
    }).catch((cause) => {
      throw new Error(`trial ${trial} of seed ${SEED}, killed in ${step?.name}`, { cause });
    });
  }
  return interrupted;
}

test(`${KILLS} kills lose no acknowledged write and leave nothing half done`, TIMEOUT, async () => {
  const rehearsal = await rehearse();
  const interrupted = await inLanes((lane, path) => killRepeatedly(rehearsal, lane, path));
  expect(Object.keys(tally('kills', interrupted)).length).toBeGreaterThan(IS_LONG ? STEPS.length - 1 : 3);
});
