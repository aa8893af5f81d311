// A 1 GB import's time and memory, and what following a running Maka costs on each step.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Ledger, runtimeInvocationsFromSessionEvents } from 'ledgerfold';
import { MakaState } from '../../__test__/maka/state.mjs';
import { freshSeed, paired, printTable } from '../measure.mjs';
import { scratchPath } from '../stored.mjs';
import { makeSession } from '../workload.mjs';

const SOURCE_BYTES = 1e9;
const MEMORY_MIB_MAX = 200;
const RUNS = 500;
/** As in a run of Maka's own: about 13 KB in all. */
const RUN_EVENTS_PER_RUN = 23;

/** Half of the bytes are one Session, so that holding a Session in memory would show. */
function writeState() {
  const state = new MakaState(scratchPath(), 'spine');
  const seed = freshSeed();
  for (let index = 0, bytes = 0; bytes < SOURCE_BYTES; index++, bytes = statSync(state.path).size) {
    const { events, runEvents } = makeSession({ seed: seed + index });
    const moved = (record) => (bytes < SOURCE_BYTES / 2 ? { ...record, sessionId: 'long' } : record);
    state.database.exec('BEGIN');
    for (const event of events) state.event(moved(event));
    for (const event of runEvents) state.runEvent(moved(event));
    state.database.exec('COMMIT');
  }
  return state.close();
}

/** Runs in a process that has done nothing else. Only Linux tells a child's peak. */
const IMPORT = `
  const { readFileSync } = require('node:fs');
  const peakMib = (pid) => Number(/VmHWM:\\s*(\\d+)/.exec(readFileSync('/proc/' + pid + '/status', 'utf8'))?.[1] ?? 0) / 1024;
  let child = 0;
  function onProgress() {
    const [pid] = readFileSync('/proc/self/task/' + process.pid + '/children', 'utf8').split(' ');
    if (pid) child = Math.max(child, peakMib(pid));
  }
  const [state, path] = process.argv.slice(1);
  const start = performance.now();
  require('ledgerfold').Ledger.open(path).importMaka(state, { onProgress }).then(({ events, problems }) => {
    const seconds = (performance.now() - start) / 1000;
    console.log(JSON.stringify({ events, problems: problems.length, seconds, parent: peakMib('self'), child }));
  });`;

function measureImport() {
  const [state, path] = [writeState(), scratchPath()];
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  const megabytes = statSync(`${state}/runtime.sqlite`).size / 1e6;
  console.log(`\nimportMaka of ${megabytes.toFixed(0)} MB`);
  for (const name of ['first', 'again']) {
    const output = execFileSync(process.execPath, ['-e', IMPORT, state, path], { cwd });
    const { events, problems, seconds, parent, child } = JSON.parse(output);
    const verdict = problems === 0 && parent + child < MEMORY_MIB_MAX ? 'met' : 'MISSED';
    console.log(
      `${name}: ${events} events added in ${seconds.toFixed(1)} s (${(megabytes / seconds).toFixed(0)} MB/s); peak MiB: ` +
        `parent ${parent.toFixed(0)} + child ${child.toFixed(0)}, target ${MEMORY_MIB_MAX} in all ${verdict}`,
    );
  }
}

/** Maka's stores with their SQL taken away: every read only parses its rows. The last run is open. */
function runningMaka() {
  const { sessionId, events } = makeSession({ seed: freshSeed(), events: 22 });
  const runs = new Map();
  for (let index = 0; index < RUNS; index++) {
    const ids = { runId: `run-${index}`, turnId: `turn-${index}` };
    const own = events
      .filter((event) => event.runId === events[0].runId && (index < RUNS - 1 || !event.status))
      .map((event) => ({ ...event, ...ids, id: `${event.id}-${index}`, invocationId: ids.runId, ts: index }));
    const trace = { type: 'trace', id: 'trace', sessionId, ...ids, ts: index, data: { note: 'n'.repeat(430) } };
    runs.set(ids.runId, {
      invocation: JSON.stringify(runtimeInvocationsFromSessionEvents(sessionId, own)[0]),
      events: own.map((event) => JSON.stringify(event)),
      runEvents: Array(RUN_EVENTS_PER_RUN).fill(JSON.stringify(trace)),
    });
  }
  const read = new Set();
  const reader = (list) => async (_, runId) => read.add(runId) && runs.get(runId)[list].map((row) => JSON.parse(row));
  const source = {
    runtimeEventStore: {
      listSessionInvocations: async () => Array.from(runs.values(), (run) => JSON.parse(run.invocation)),
      readRuntimeEvents: reader('events'),
    },
    runStore: {
      readEvents: reader('runEvents'),
      readEventLedgerRevision: async () =>
        JSON.stringify(Array.from(runs, ([runId, { runEvents }]) => [runId, runEvents.length, runEvents.length - 1])),
    },
  };
  return { sessionId, runs, read, source };
}

async function measureCatchUp() {
  const { sessionId, runs, read, source } = runningMaka();
  const ledger = Ledger.open(scratchPath());
  await ledger.catchUp(source, sessionId);
  const change = () => runs.get('run-7').runEvents.push(runs.get('run-7').runEvents[0]);
  async function ours() {
    await ledger.catchUp(source, sessionId);
    await ledger.loadModelProjectionTransitions(sessionId);
  }
  async function baseline() {
    const runIds = (await source.runtimeEventStore.listSessionInvocations(sessionId)).map(({ runId }) => runId);
    for (const runId of runIds) await source.runStore.readEvents(sessionId, runId);
  }
  printTable(`catchUp and load, ${RUNS} runs`, [
    { name: 'nothing changed', ...(await paired({ ours, baseline, rounds: 31 })) },
    { name: 'one run changed', ...(await paired({ prepare: change, ours, baseline, rounds: 31 })) },
  ]);
  change();
  read.clear();
  await ours();
  const verdict = [...read].sort().join() === `run-${RUNS - 1},run-7` ? 'met' : 'MISSED';
  console.log(`runs read: ${read.size} of ${RUNS}, target the changed one and the open one ${verdict}`);
  ledger.close();
}

await measureCatchUp();
if (process.platform === 'linux') measureImport();
