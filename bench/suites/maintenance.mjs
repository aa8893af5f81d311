// Copying, checking, backing up and reclaiming, at two sizes ten times apart. None should grow faster than the ledger.
import { statSync } from 'node:fs';
import { Ledger } from 'ledgerfold';
import { freshSeed, median, time } from '../measure.mjs';
import { scratchPath, storeSessions } from '../stored.mjs';
import { makeSession } from '../workload.mjs';

const SIZES = [2000, 20000];
const ROUNDS = 3;

/** The workload's placeholders point at no artifact, so the ledger archives its large results itself. */
async function storeArchived(...sessions) {
  const traces = ({ runEvents }) => runEvents.filter((row) => !row.data.transition);
  const path = await storeSessions(...sessions.map((session) => ({ ...session, runEvents: traces(session) })));
  const ledger = Ledger.open(path);
  for (const { sessionId, events } of sessions)
    await ledger.prune(sessionId, { runId: events[0].runId, mode: 'oversized' });
  ledger.close();
  return path;
}

/** The median milliseconds of each call on a ledger of two Sessions, one of which is copied and the other purged. */
async function measure(events) {
  const [kept, purged] = [0, 1].map(() => makeSession({ seed: freshSeed(), events }));
  const samples = {};
  let bytes;
  for (let round = 0; round < ROUNDS; round++) {
    const path = await storeArchived(kept, purged);
    bytes = statSync(path).size;
    const ledger = Ledger.open(path);
    const calls = {
      stats: () => ledger.stats(),
      verify: () => ledger.verify(),
      backup: () => ledger.backup(scratchPath()),
      'reclaim, no garbage': () => ledger.reclaim(),
      copySession: () => ledger.copySession(kept.sessionId, { sessionId: 'copy' }),
      purgeSession: () => ledger.purgeSession(purged.sessionId),
      'reclaim, half garbage': () => ledger.reclaim(),
    };
    for (const [name, call] of Object.entries(calls)) samples[name] = [...(samples[name] ?? []), await time(call)];
    ledger.close();
  }
  return { bytes, times: Object.entries(samples).map(([name, times]) => [name, median(times)]) };
}

const [small, large] = [await measure(SIZES[0]), await measure(SIZES[1])];
const megabytes = ({ bytes }) => `${(bytes / 1e6).toFixed(1)} MB`;
console.log(`\nTwo Sessions of ${SIZES[0]} events (${megabytes(small)}), then of ${SIZES[1]} (${megabytes(large)})`);
small.times.forEach(([name, smallMs], index) => {
  const largeMs = large.times[index][1];
  console.log(`${name}: ${smallMs.toFixed(1)} ms, then ${largeMs.toFixed(1)} ms, ${(largeMs / smallMs).toFixed(1)}x`);
});
