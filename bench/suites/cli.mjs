// Every command as a user runs it, Node's start included, on a Session and on one ten times as large.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Ledger } from 'ledgerfold';
import { MakaState } from '../../__test__/maka/state.mjs';
import { freshSeed, median, time } from '../measure.mjs';
import { scratchPath, storeSessions } from '../stored.mjs';
import { makeSession } from '../workload.mjs';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const SIZES = [1000, 10_000];
const ROUNDS = 3;

/** Each command's arguments, made anew for every round so that what it creates is new. */
async function commandsFor(count) {
  const { sessionId, events } = makeSession({ seed: freshSeed(), events: count });
  // The workload's own transitions point at artifacts that it does not supply, so the ledger does the archiving.
  const ledger = await storeSessions({ sessionId, events });
  const writer = Ledger.open(ledger);
  const { runId } = events.at(-1);
  const [archived] = (await writer.prune(sessionId, { runId, mode: 'stale' })).archived;
  const runEvents = await writer.readEvents(sessionId, runId);
  writer.close();
  const state = new MakaState(scratchPath(), 'spine');
  state.database.exec('BEGIN');
  for (const event of events) state.event(event);
  for (const event of runEvents) state.runEvent(event);
  state.database.exec('COMMIT');
  const [source, dump] = [state.close(), scratchPath()];
  return {
    dump,
    round: () => ({
      '--version': [],
      sessions: [ledger],
      show: [ledger, sessionId],
      'show --raw': [ledger, sessionId],
      'show --json': [ledger, sessionId],
      invocations: [ledger, sessionId],
      explain: [ledger, sessionId, archived],
      read: [ledger, sessionId, archived],
      report: [ledger, sessionId, '--out', scratchPath()],
      import: [source, scratchPath()],
      export: [ledger, '--out', dump],
      load: [scratchPath(), dump],
      verify: [ledger],
      stats: [ledger],
      rebuild: [ledger],
      recover: [ledger, sessionId, events.at(-1).invocationId],
      reclaim: [ledger],
      backup: [ledger, scratchPath()],
    }),
  };
}

const rows = {};
for (const count of SIZES) {
  const { dump, round } = await commandsFor(count);
  for (const name of Object.keys(round())) {
    const samples = [];
    while (samples.length < ROUNDS) {
      const args = [MAIN, ...name.split(' '), ...round()[name]];
      samples.push(await time(() => execFileSync(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] })));
    }
    rows[name] = { ...rows[name], [`${count} events, ms`]: Math.round(median(samples)) };
  }
  console.log(`${count} events are ${(statSync(dump).size / 1e6).toFixed(1)} MB as an export.`);
}
for (const row of Object.values(rows)) {
  const [small, large] = Object.values(row);
  row.growth = Number((large / small).toFixed(1));
}
console.table(rows);
