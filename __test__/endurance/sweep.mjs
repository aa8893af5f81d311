// Under faults.c, moves a failure through one step of the script until the step no longer meets it. Step -1 is the
// ledger's creation. It prints what came of each try.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { Ledger } from 'ledgerfold';
import { assertWhole, STEPS } from './script.mjs';

const { path, plan, index, mode, first, stride } = JSON.parse(process.argv[2]);
const { stateDir, states, files } = JSON.parse(readFileSync(plan, 'utf8'));
const [before, after] = [states[Math.max(index, 0)], states[index + 1]];
/** SQLite takes EIO from a read for a damaged file system. */
const CODES = mode === 'f' ? ['LEDGER_IO'] : ['LEDGER_IO', 'LEDGER_CORRUPT'];

for (let calls = first; ; calls += stride) {
  for (const suffix of ['', '-wal', '-shm', '-journal']) rmSync(path + suffix, { force: true });
  if (index >= 0) copyFileSync(files[index], path);
  let ledger = index >= 0 ? Ledger.open(path) : undefined;
  const take = async () => {
    ledger ??= Ledger.open(path);
    await STEPS[index]?.take(ledger, stateDir);
  };
  existsSync(`faults:${mode}:${calls}`);
  const error = await take().catch((error) => error);
  if (!existsSync('faults:-:0')) {
    assert.ifError(error);
    break;
  }
  try {
    assert(!error || CODES.includes(error.code), error);
    if (ledger) await assertWhole(ledger, error ? before : after, after);
    await take();
    await assertWhole(ledger, after);
    // A failure may also meet the checkpoint of a close.
    existsSync(`faults:${mode}:${calls}`);
    ledger.close();
    existsSync('faults:-:0');
    ledger = Ledger.open(path);
    await assertWhole(ledger, after);
    console.log(JSON.stringify(error?.code ?? 'absorbed'));
  } catch (fault) {
    console.log(JSON.stringify(`FAULT after ${calls} calls of ${STEPS[index]?.name}: ${fault.code} ${fault.message}`));
  }
  ledger?.close();
}
