// Durable appends beside a bare durable INSERT in better-sqlite3, and the size of the file.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { Ledger } from 'ledgerfold';
import { toRows } from '../baseline.mjs';
import { freshSeed, paired, printTable } from '../measure.mjs';
import { scratchPath, storeSessions } from '../stored.mjs';
import { MIXES, makeSession } from '../workload.mjs';

/**
 * The workload's seeds are places in one stream, so among hundreds of random ones two overlap and repeat an event id.
 * These lie 2^20 draws apart.
 */
let lastSeed = freshSeed();
function distantSeed() {
  lastSeed = (lastSeed + Math.imul(2 ** 20, 0x6d2b79f5)) >>> 0;
  return lastSeed;
}

async function beside(sessionsOfRound) {
  const [ledger, bare] = [Ledger.open(scratchPath()), new Database(scratchPath())];
  bare.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE events (payload TEXT)');
  const insert = bare.prepare('INSERT INTO events VALUES (?)');
  const appendAll = async ({ sessionId, events }) => {
    for (const event of events) await ledger.appendRuntimeEvent(sessionId, event.runId, event);
  };
  const timing = await paired({
    prepare: sessionsOfRound,
    ours: (sessions) => Promise.all(sessions.map(appendAll)),
    baseline(sessions) {
      for (const event of sessions.flatMap((session) => session.events)) insert.run(JSON.stringify(event));
    },
  });
  ledger.close();
  bare.close();
  return timing;
}

const [single, parallel] = [[], []];
for (const mix of MIXES) {
  const make = (count, events) => () =>
    Array.from({ length: count }, () => makeSession({ seed: distantSeed(), events, mix }));
  single.push({ name: mix, ...(await beside(make(1, 200))), target: 0.5 });
  parallel.push({ name: mix, ...(await beside(make(64, 16))), target: 3 });
}
// The workload's events average 5 KB. These are the same Sessions with every event a short message.
const shortened = (session) => ({
  ...session,
  events: session.events.map((event) => ({ ...event, content: { kind: 'text', text: event.id } })),
});
const makeShort = (count, events) => () =>
  Array.from({ length: count }, () => shortened(makeSession({ seed: distantSeed(), events })));
single.push({ name: 'short', ...(await beside(makeShort(1, 200))), target: 0.5 });
parallel.push({ name: 'short', ...(await beside(makeShort(64, 16))), target: 3 });
printTable('200 awaited appends', single);
printTable('64 Sessions, 16 appends each', parallel);

/** The workload with each tool result replaced by as much of the source files that the benchmarks depend on. */
function withRealSource(session) {
  const folder = join(import.meta.dirname, '../node_modules');
  const names = readdirSync(folder, { recursive: true }).filter((name) =>
    /^(?!ledgerfold).*\.(c|h|cpp|hpp|ts)$/.test(name),
  );
  const source = names.map((name) => readFileSync(join(folder, name), 'utf8')).join('');
  let used = 0;
  for (const { content } of session.events.filter((event) => event.content?.modelProjection)) {
    content.result.text = source.slice(used, used + content.result.text.length);
    content.modelProjection.text = content.result.text;
    used += content.result.text.length;
  }
  if (used === 0 || used > source.length) throw new Error('There is too little source to fill the results');
  return session;
}

const sizes = [];
const sessions = MIXES.map((mix) => [mix, makeSession({ seed: freshSeed(), mix })]);
for (const [name, session] of [
  ...sessions,
  ['source files', withRealSource(makeSession({ seed: freshSeed(), mix: 'text' }))],
]) {
  const jsonBytes = Object.values(toRows(session))
    .flat()
    .reduce((sum, row) => sum + row.length, 0);
  sizes.push(`${name} ${(statSync(await storeSessions(session)).size / jsonBytes).toFixed(2)}`);
}
console.log(`\nFile size ÷ the Session's JSON bytes (target: at most 0.5): ${sizes.join(', ')}`);
