/** Writes text to standard output or to a file, and keeps a file from landing on a database. */

import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync, realpathSync, statSync } from 'node:fs';
import { chmod, open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';

export type Pieces = Iterable<string> | AsyncIterable<string>;

const WRITE_UNITS = 256 * 1024;
const SIDE_FILE = /-(wal|shm|journal)$/i;
const SQLITE_MAGIC = 'SQLite format 3\0';

/** Joins small pieces, since each write is a system call. */
async function* gathered(pieces: Pieces): AsyncIterable<string> {
  let text = '';
  for await (const piece of pieces) {
    text += piece;
    if (text.length < WRITE_UNITS) continue;
    yield text;
    text = '';
  }
  if (text) yield text;
}

/** A reader that leaves early, as `head` does, is no failure. */
export async function writeOut(pieces: Pieces, signal: AbortSignal): Promise<void> {
  try {
    await pipeline(gathered(pieces), process.stdout, { signal });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
  }
}

function isSameFile(left: string, right: string): boolean {
  const [one, other] = [left, right].map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return one !== undefined && one.ino === other?.ino && one.dev === other.dev;
}

/** Refuses the ledger and SQLite's files beside it, under any name. Even to open one would drop the ledger's locks. */
export function checkNotLedger(path: string, ledgerPath: string): void {
  const target = existsSync(path) && statSync(path).isFile() ? realpathSync(path) : path;
  if (isSameFile(target, ledgerPath) || isSameFile(target.replace(SIDE_FILE, ''), ledgerPath)) {
    throw new Error(`${path} is the ledger, or a part of it. Name another file`);
  }
}

async function isDatabase(path: string): Promise<boolean> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(SQLITE_MAGIC.length)).finally(() => file.close());
  return buffer.toString('latin1') === SQLITE_MAGIC;
}

/** Replaces the file only once all of it is on disk. A device or a pipe is written to as it is. */
export async function writeFile(path: string, ledgerPath: string, pieces: Pieces, signal: AbortSignal): Promise<void> {
  checkNotLedger(path, ledgerPath);
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing?.isDirectory()) throw new Error(`${path} is a folder. Name a file`);
  if (existing && !existing.isFile()) return pipeline(gathered(pieces), createWriteStream(path), { signal });

  const target = existing ? realpathSync(path) : resolve(path);
  if (!existsSync(dirname(target))) throw new Error(`the folder ${dirname(target)} does not exist`);
  if ((await isDatabase(target)) || (await isDatabase(target.replace(SIDE_FILE, '')))) {
    throw new Error(`${path} is a SQLite database, or a part of one. Name another file`);
  }
  const draft = join(dirname(target), `.${basename(target).slice(0, 40)}.${randomUUID()}.part`);
  const file = await open(draft, 'wx', existing?.mode);
  try {
    for await (const text of gathered(pieces)) {
      signal.throwIfAborted();
      await file.appendFile(text);
    }
    await file.sync();
    await file.close();
    if (existing) await chmod(draft, existing.mode);
    await rename(draft, target);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}
