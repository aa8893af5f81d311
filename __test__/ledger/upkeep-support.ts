import { createCipheriv, createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { Ledger } from 'ledgerfold';
import sqlite from 'node-sqlite3-wasm';
import { begin, toolResult } from './support.js';

/** Runs the tests of size at their full sizes. */
export const IS_LONG = process.env.LEDGERFOLD_LONG === '1';
export const MB = 1_000_000;
export const CLEAN = { ok: true, problems: [], warnings: [] };
export const LEGACY = { content: { modelProjection: undefined } };

/** Seeded bytes that do not compress. */
export const noise = (seed, length) =>
  createCipheriv('aes-256-ctr', createHash('sha256').update(`${seed}`).digest(), Buffer.alloc(16)).update(
    Buffer.alloc(length),
  );

export const noiseText = (seed, length) => noise(seed, length).toString('base64').slice(0, length);

export const sizeOf = (path) => (existsSync(path) ? statSync(path).size : 0);
export const sizeOnDisk = (path) => sizeOf(path) + sizeOf(`${path}-wal`);

/** One Turn of `count` results. `textOf` takes the number of each. */
export async function fill(ledger, sessionId, count, textOf) {
  const run = await begin(ledger, 't1', { sessionId });
  for (let index = 0; index < count; index++) await run.append(toolResult(`c${index}`, textOf(index)));
  await run.end('completed');
}

/** Runs `work` on the ledger at `path`, and closes it. */
export async function withLedger(path, work) {
  const ledger = Ledger.open(path);
  try {
    return await work(ledger);
  } finally {
    ledger.close();
  }
}

/** Damages a closed ledger wherever it holds these bytes. */
export function flipAt(path, marker) {
  const bytes = readFileSync(path);
  if (!bytes.includes(marker)) throw new Error('the file does not hold the marker');
  for (let at = bytes.indexOf(marker); at >= 0; at = bytes.indexOf(marker, at)) bytes[at] ^= 1;
  writeFileSync(path, bytes);
}

/** Damages a closed ledger in ways that leave it a sound SQLite file. */
export function tamper(path, sql) {
  const database = new sqlite.Database(path);
  database.exec(`PRAGMA locking_mode = EXCLUSIVE; ${sql}`);
  database.close();
}
