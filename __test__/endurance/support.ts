import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { scratchFolder, scratchPath } from '../ledger/support.js';
import { IS_LONG, withLedger } from '../ledger/upkeep-support.js';
import { archivalOf, newState } from '../maka/support.js';
import { prose, runOf } from './records.mjs';
import { STEPS, stateOf } from './script.mjs';

export const SEED = Number(process.env.LEDGERFOLD_SEED ?? 1);
export const LANES = 4;
export const TIMEOUT = { timeout: IS_LONG ? 3_600_000 : 120_000 };

export const programPath = (name) => join(import.meta.dirname, `${name}.mjs`);

/** Starts one of this folder's programs. It is killed, at the latest, when the test ends. */
export function start(name, input, options = {}) {
  const child = spawn(process.execPath, [programPath(name), JSON.stringify(input)], {
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    ...options,
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

/** The lines of JSON that a program printed, and its exit code or signal. */
export async function finish(child) {
  const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  const lines = output.split('\n').slice(0, -1);
  return { lines: lines.map((line) => JSON.parse(line)), ending: signal ?? code };
}

/** Trials mostly wait, so four go on at once, each lane on a file of its own. Gives what the lanes gave, joined. */
export async function inLanes(work) {
  const lanes = Array.from({ length: LANES }, (_, lane) => work(lane, scratchPath()));
  return (await Promise.all(lanes)).flat();
}

/** Counts outcomes. The long form prints them, for docs/reliability.md. */
export function tally(title, outcomes) {
  const counts = {};
  for (const outcome of outcomes) counts[outcome] = (counts[outcome] ?? 0) + 1;
  if (IS_LONG) console.log(`${title}, seed ${SEED}: ${JSON.stringify(counts)}`);
  return counts;
}

function makaState() {
  const state = newState();
  for (const sessionId of ['maka-1', 'maka-2']) {
    const run = runOf(sessionId, 'run');
    const results = ['a', 'b'].map((id) => run.answered(id, prose(sessionId + id, 100)));
    for (const event of [run.opened(), ...results, run.ended()]) state.event(event);
    state.runEvent(archivalOf(run.ids, results[0]));
  }
  return state.close();
}

/** Takes the script undisturbed. `states[n]` and the closed ledger `files[n]` are what n steps leave. */
export async function rehearse() {
  const [folder, stateDir, states, files] = [scratchFolder(), makaState(), [], []];
  const path = join(folder, 'rehearsal.db');
  for (const step of [undefined, ...STEPS]) {
    await withLedger(path, async (ledger) => {
      await step?.take(ledger, stateDir);
      states.push(await stateOf(ledger));
    });
    files.push(join(folder, `after-${files.length}.db`));
    copyFileSync(path, files.at(-1));
  }
  return { folder, stateDir, states, files };
}
