// A 500-step agent Session in a ledger, a better-sqlite3 table and LangGraph's checkpointer, each in its own process.
// A step commits the model's reply, commits the tool's result, and gets the history for the next prompt.
import { execFileSync } from 'node:child_process';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freshSeed, median } from '../measure.mjs';
import { STORES } from '../peers/stores.mjs';
import { makeSteps } from '../steps.mjs';
import { scratchPath } from '../stored.mjs';

const [STEPS, RESUMES, TARGET] = [500, 3, 2];
const stepsFile = scratchPath();
writeFileSync(stepsFile, JSON.stringify(makeSteps(freshSeed(), STEPS)));

const child = (...args) =>
  JSON.parse(execFileSync(process.execPath, [join(import.meta.dirname, '../peers/child.mjs'), ...args]));

function sample(name) {
  const path = scratchPath();
  const { stepMs, items, peakBytes } = child(name, path, stepsFile);
  const resumes = Array.from({ length: RESUMES }, () => child(name, path));
  if (items < 2 * STEPS || resumes.some((resumed) => resumed.items !== items)) throw new Error(`${name} lost history`);
  const { size } = statSync(path);
  rmSync(path);
  return {
    'step ms': stepMs.reply + stepMs.result + stepMs.context,
    ...stepMs,
    'resume ms': median(resumes.map((resumed) => resumed.resumeMs)),
    'disk MB': size / 1e6,
    'peak MB': peakBytes / 1e6,
  };
}

// The stores take turns, so that a slow spell of the disk falls on all of them.
const samples = Object.fromEntries(Object.keys(STORES).map((name) => [name, []]));
for (let round = 0; round < Math.max(...Object.values(STORES).map(({ rounds }) => rounds)); round++) {
  for (const [name, { rounds }] of Object.entries(STORES).reverse())
    if (round < rounds) samples[name].push(sample(name));
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const rows = mapValues(samples, (taken) =>
  mapValues(taken[0], (_, column) => Number(median(taken.map((each) => each[column])).toPrecision(3))),
);
console.log(
  `\n${STEPS} steps, ${(statSync(stepsFile).size / 1e6).toFixed(1)} MB as JSON. A step is the mean of reply + result + context.`,
);
console.log('A resume opens the file and reads the history in a new process, its modules already loaded.');
console.table(rows);

const peers = Object.keys(STORES).filter((name) => !STORES[name].isOurs);
for (const column of ['step ms', 'resume ms', 'disk MB']) {
  const [best] = peers.toSorted((left, right) => rows[left][column] - rows[right][column]);
  const ratio = rows[best][column] / rows.ledgerfold[column];
  console.log(
    `${column}: ${ratio.toFixed(2)}x against "${best}", target ${TARGET}x ${ratio >= TARGET ? 'met' : 'MISSED'}`,
  );
}
