// Reading a stored Session, beside a baseline that parses every row and folds.
import { execFileSync } from 'node:child_process';
import { Ledger } from 'ledgerfold';
import { baselineRead, toRows } from '../baseline.mjs';
import { freshSeed, MAKA_FACTORS, paired, printTable } from '../measure.mjs';
import { storeSessions } from '../stored.mjs';
import { MIXES, makeSession } from '../workload.mjs';

const COLD_TARGETS = { 200: undefined, 2000: 12, 20000: 10 };
const OPENING = makeSession({ events: 3 }).events[0].content;

/** What a process's peak memory grows by when it reads the Session. */
function memoryAdded(path, sessionId) {
  const script = `
    const ledger = require('ledgerfold').Ledger.open(process.argv[1]);
    const before = process.memoryUsage.rss();
    ledger.readEffectiveHistory(process.argv[2]).then(() => console.log(process.memoryUsage.rss() - before));`;
  return execFileSync(process.execPath, ['-e', script, path, sessionId], { cwd: import.meta.dirname }) / 2 ** 20;
}

const tables = { cold: [], view: [], listing: [] };
const memory = [];
for (const events of [200, 2000, 20000]) {
  for (const mix of MIXES) {
    let session = makeSession({ seed: freshSeed(), events, mix });
    const { sessionId } = session;
    const [path, rows] = [await storeSessions(session), toRows(session)];
    // The workload's own objects would tax both sides' garbage collections.
    session = undefined;
    const row = { name: `${events} ${mix}`, factor: MAKA_FACTORS.read[mix] };
    const rounds = events > 2000 ? { rounds: 3, warmups: 1 } : {};
    let ledger = Ledger.open(path);
    const reopen = () => {
      ledger.close();
      ledger = Ledger.open(path);
    };

    const cold = await paired({
      ...rounds,
      prepare: reopen,
      ours: () => ledger.readEffectiveHistory(sessionId),
      baseline: () => baselineRead(rows),
    });
    tables.cold.push({ ...row, ...cold, target: COLD_TARGETS[events] });

    // These take too little time to be paired with so slow a baseline, and reuse the one just measured.
    const alone = async (options) => {
      const { oursMs } = await paired({ ...options, baseline() {} });
      return { ...row, oursMs, baselineMs: cold.baselineMs, ratio: cold.baselineMs / oursMs };
    };
    if (events === 20000) {
      tables.listing.push({
        ...(await alone({ prepare: reopen, ours: () => ledger.listSessionInvocations(sessionId) })),
        target: 100,
      });
      memory.push(`${mix} ${memoryAdded(path, sessionId).toFixed(0)}`);
    }

    const [view, run] = [
      ledger.openView(sessionId),
      await ledger.beginInvocation({ sessionId, turnId: 'next', opening: OPENING }),
    ];
    const say = () =>
      run.append({ role: 'model', author: 'agent', content: { kind: 'text', text: 'word '.repeat(200) } });
    const step = await alone({ rounds: 41, prepare: () => say().then(say), ours: () => view.read() });
    tables.view.push({ ...step, target: events === 2000 ? 100 : undefined });
    ledger.close();
  }
}
printTable('readEffectiveHistory, new connection', tables.cold);
printTable('view.read() after two appends', tables.view);
printTable('listSessionInvocations, new connection', tables.listing);
console.log(`\nMiB added by reading 20,000 events (target: at most 80): ${memory.join(', ')}`);
