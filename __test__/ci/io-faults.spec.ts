import { execFileSync } from 'node:child_process';
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { assertWhole, STEPS } from '../endurance/script.mjs';
import { dice } from '../endurance/seeded.mjs';
import { finish, rehearse, SEED, start, TIMEOUT, tally } from '../endurance/support.js';
import { scratchFolder } from '../ledger/support.js';
import { IS_LONG, withLedger } from '../ledger/upkeep-support.js';

/** The short form tries every so many file calls. */
const STRIDE = IS_LONG ? 1 : 7;

/** A folder, and the options that make a program's file calls in it fail. */
function faultyFolder() {
  const [folder, shim] = [realpathSync(scratchFolder()), join(scratchFolder(), 'faults.so')];
  execFileSync('cc', ['-shared', '-fPIC', '-o', shim, join(import.meta.dirname, '../endurance/faults.c'), '-ldl']);
  return { folder, options: { env: { ...process.env, LD_PRELOAD: shim, FAULTS_FOLDER: folder } } };
}

describe.runIf(process.platform === 'linux')('at each file call', () => {
  test.for([
    ['one I/O error', 'o'],
    ['a failing disk', 'e'],
    ['a full disk', 'f'],
  ])('%s gives a typed error, and the same ledger works afterwards', TIMEOUT, async ([title, mode]) => {
    const [rehearsal, { folder, options }, outcomes] = [await rehearse(), faultyFolder(), []];
    const [path, plan] = [join(folder, 'ledger.db'), join(rehearsal.folder, 'plan.json')];
    writeFileSync(plan, JSON.stringify(rehearsal));
    for (let index = -1; index < STEPS.length; index++) {
      const sweep = { path, plan, index, mode, first: dice(SEED, mode, index)(STRIDE), stride: STRIDE };
      const { lines, ending } = await finish(start('sweep', sweep, options));
      expect(ending).toBe(0);
      expect(lines, STEPS[index]?.name).toContain('LEDGER_IO');
      outcomes.push(...lines);
    }
    tally(title, outcomes);
    expect(outcomes.filter((outcome) => outcome.startsWith('FAULT'))).toEqual([]);
  });

  test('a kill while a ledger is created or closed leaves one that opens', TIMEOUT, async () => {
    const [{ states }, { folder, options }, endings] = [await rehearse(), faultyFolder(), []];
    for (let calls = 0; endings.at(-1) !== 0; calls += STRIDE) {
      const path = join(folder, `${calls}.db`);
      const { lines, ending } = await finish(start('creator', { path, calls }, options));
      expect(ending).toBeOneOf(['SIGKILL', 0]);
      endings.push(ending);
      await withLedger(path, (ledger) => assertWhole(ledger, ...states.slice(lines.length, 2)));
    }
    expect(tally('kills in creation', endings).SIGKILL).toBeGreaterThan(5);
  });
});
