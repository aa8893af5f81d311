// Takes the script, and prints how long each step took once it is acknowledged. It dies `delayMs` into step `fatal`.
import { writeSync } from 'node:fs';
import { Ledger } from 'ledgerfold';
import { STEPS } from './script.mjs';

const { path, stateDir, fatal, delayMs } = JSON.parse(process.argv[2]);

/** Timers are too coarse for a step that takes a millisecond. */
function dieAt(time) {
  if (performance.now() >= time) process.kill(process.pid, 'SIGKILL');
  else setImmediate(dieAt, time);
}

const ledger = Ledger.open(path);
for (const [index, step] of STEPS.entries()) {
  const started = performance.now();
  const taken = step.take(ledger, stateDir);
  if (index === fatal) dieAt(started + delayMs);
  await taken;
  writeSync(1, `${performance.now() - started}\n`);
}
