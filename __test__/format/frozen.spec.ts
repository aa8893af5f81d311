import { writeFileSync } from 'node:fs';
import sqlite from 'node-sqlite3-wasm';
import { expect, test } from 'vitest';
import { prose, runOf, SECRET } from '../endurance/records.mjs';
import { open, scratchPath } from '../ledger/support.js';
import { CLEAN, withLedger } from '../ledger/upkeep-support.js';
import { frozen } from './frozen.mjs';
import { read } from './sample.mjs';

const { bytes, answers } = frozen('format-1');

function thaw() {
  const path = scratchPath();
  writeFileSync(path, bytes);
  return path;
}

function select(path, sql) {
  const database = new sqlite.Database(path);
  try {
    database.exec('PRAGMA locking_mode = EXCLUSIVE');
    return database.all(sql);
  } finally {
    database.close();
  }
}

async function expectFrozenAnswers(ledger) {
  for (const [call, answer] of answers)
    expect(JSON.parse(await read(ledger, call)), call.join(' ')).toEqual(JSON.parse(answer));
  expect(await ledger.verify()).toEqual(CLEAN);
}

test('a format 1 ledger reads as it did, also after a rebuild and a reclaim', async () => {
  const ledger = open(thaw());
  await expectFrozenAnswers(ledger);
  await ledger.rebuildInvocationIndex();
  expect((await ledger.reclaim({ graceMs: 0 })).bodies).toBeGreaterThan(0);
  await expectFrozenAnswers(ledger);
});

test('it takes new writes, and knows the records and bodies that it has', async () => {
  const ledger = open(thaw());
  const [first, third] = [runOf('main', 'run1', 1000), runOf('main', 'run3', 3000)];
  const known = { runtimeEvents: [first.answered('lz4', prose(SECRET, 30))] };
  const runEvents = await ledger.readEvents('main', 'main-run2');
  expect(await ledger.ingest('main', { ...known, runEvents })).toEqual({ added: 0, skipped: 1 + runEvents.length });
  expect(await third.archive(ledger, 'main-run2-kept')).toBeDefined();
  const whole = third.event('whole', 'model', { kind: 'text', text: 'Done' }, { refs: { providerEventId: 'stream' } });
  await third.append(ledger, whole);
  expect(await ledger.readRuntimeEvents('main', 'main-run3')).toEqual([third.opened(), whole]);
  expect(await ledger.verify()).toEqual(CLEAN);
});

test('it has rows in every table, every kind of run event, and bodies in each codec', () => {
  const path = thaw();
  for (const { name } of select(path, "SELECT name FROM sqlite_schema WHERE type = 'table'"))
    expect(select(path, `SELECT 1 FROM ${name}`), name).not.toEqual([]);
  expect(select(path, 'SELECT DISTINCT kind FROM run_events')).toHaveLength(4);
  const codec = "iif(length(data) = size, 'none', iif(size < 16384, 'lz4', 'zstd'))";
  expect(select(path, `SELECT DISTINCT ${codec} FROM bodies`)).toHaveLength(3);
});

test('a new ledger has the same tables and indexes', async () => {
  const fresh = scratchPath();
  await withLedger(fresh, () => {});
  const schema = (path) =>
    select(path, 'SELECT name, sql FROM sqlite_schema ORDER BY name').map(({ name, sql }) => [
      name,
      sql?.replace(/--.*/g, '').replace(/\s+/g, ' '),
    ]);
  expect(schema(fresh)).toEqual(schema(thaw()));
});
