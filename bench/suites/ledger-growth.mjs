// Costs that must follow the job and not the ledger: each is timed on a ledger and on one ten times its size.
import { Ledger } from 'ledgerfold';
import { freshSeed, median, paired, time } from '../measure.mjs';
import { storeSessions } from '../stored.mjs';
import { makeSession } from '../workload.mjs';

async function growth(name, [small, large], work, target) {
  const { oursMs, baselineMs, ratio } = await paired({
    rounds: 31,
    ours: () => work(small),
    baseline: () => work(large),
  });
  const verdict = ratio <= target ? 'met' : 'MISSED';
  console.log(
    `${name}: ${oursMs.toFixed(2)} ms, then ${baselineMs.toFixed(2)} ms, ${ratio.toFixed(2)}x (at most ${target}x ${verdict})`,
  );
}

async function opened(path, work) {
  const ledger = Ledger.open(path);
  await work(ledger);
  ledger.close();
}

const session = makeSession({ seed: freshSeed() });
const padded = session.runEvents.flatMap((row) => Array(row.data.transition ? 1 : 10).fill(row));
const load = (path) => opened(path, (ledger) => ledger.loadModelProjectionTransitions(session.sessionId));
console.log();
await growth(
  'Opening and loading transitions, then with 10 times the other run events',
  [await storeSessions(session), await storeSessions({ ...session, runEvents: padded })],
  load,
  1.3,
);

const tiny = (count) =>
  Array.from({ length: count + 5 }, (_, seed) => {
    const finished = makeSession({ seed, events: 3 });
    return seed < count ? finished : { ...finished, events: finished.events.slice(0, 2) };
  });
await growth(
  'Opening and listing open runs among 2,000 finished Sessions, then 20,000',
  [await storeSessions(...tiny(2000)), await storeSessions(...tiny(20000))],
  (path) => opened(path, (ledger) => ledger.listOpenInvocations()),
  1.5,
);

for (const [name, sessions] of [
  ['one Session of 20,000 events', [makeSession({ seed: freshSeed(), events: 20000 })]],
  ['1,000 Sessions of 50 events', Array.from({ length: 1000 }, (_, seed) => makeSession({ seed, events: 50 }))],
]) {
  const events = sessions.reduce((sum, { events }) => sum + events.length, 0);
  await opened(await storeSessions(...sessions), async (ledger) => {
    const times = [];
    for (let round = 0; round < 5; round++) times.push(await time(() => ledger.rebuildInvocationIndex()));
    console.log(`Rebuilding ${name}: ${Math.round(events / median(times))},000 events a second (target: 200,000)`);
  });
}
