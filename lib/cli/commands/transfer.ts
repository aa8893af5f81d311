/** The commands that bring data in and take it out. */

import { createReadStream, existsSync, statSync } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { Ledger } from '../../ledger/index.js';
import { exportLines } from '../dump/export.js';
import { load } from '../dump/load.js';
import { type Command, type Job, type Outcome, UsageError } from '../job.js';
import { checkNotLedger, writeFile, writeOut } from '../output.js';
import { counted, grouped } from '../text.js';
import { findingLine } from './upkeep.js';

const READ_BYTES = 1024 * 1024;

/** Starts the import in memory and stops at its first batch, so that an unusable source leaves no ledger behind. */
async function checkSource(stateDir: string, signal: AbortSignal): Promise<void> {
  const [trial, readable] = [Ledger.open(':memory:'), new AbortController()];
  const onProgress = () => readable.abort();
  try {
    await trial.importMaka(stateDir, { signal: AbortSignal.any([signal, readable.signal]), onProgress });
  } catch (error) {
    if (!readable.signal.aborted) throw error;
  } finally {
    trial.close();
  }
  signal.throwIfAborted();
}

async function importMaka(job: Job): Promise<Outcome> {
  const { STATE_DIR } = job.operands;
  if (!existsSync(job.ledgerPath)) await checkSource(STATE_DIR, job.control.signal);
  const value = await job.open('create').importMaka(STATE_DIR, job.control);
  // A payload that Maka had already lost is nothing that the import left behind.
  const isWarning = ({ code }: { code: string }) => code === 'missing_payload';
  return {
    value,
    lines: () => [
      ...value.problems.map((problem) => findingLine(isWarning(problem) ? 'warning' : 'problem', problem)),
      `Imported ${counted(value.sessions, 'Session')} and added ${counted(value.events, 'event')}.`,
    ],
    failed: !value.problems.every(isWarning),
  };
}

async function exportLedger(job: Job): Promise<Outcome | undefined> {
  const [ledger, { SESSION }, { out = '-' }] = [await job.openSession('read'), job.operands, job.options];
  const all = await ledger.listSessions();
  const sessions = all.filter(({ sessionId }) => SESSION === undefined || sessionId === SESSION);
  const { signal, onProgress } = job.control;
  // A progress line would land in the middle of the export.
  const isOnScreen = out === '-' && process.stdout.isTTY;
  const lines = exportLines(ledger, sessions, isOnScreen ? undefined : onProgress);
  if (out === '-') return writeOut(lines, signal).then(() => undefined);
  await writeFile(out, job.ledgerPath, lines, signal);
  const value = { file: out, sessions: sessions.length };
  return { value, lines: () => [`Wrote ${counted(value.sessions, 'Session')} to ${out}.`] };
}

async function loadFile(job: Job): Promise<Outcome> {
  const [{ FILE }, { signal, onProgress }] = [job.operands, job.control];
  const isStdin = FILE === '-';
  if (isStdin && process.stdin.isTTY) throw new UsageError('standard input is a terminal. Pipe an export into it');
  const found = isStdin ? undefined : statSync(FILE, { throwIfNoEntry: false });
  if (!isStdin) {
    if (!found || found.isDirectory()) throw new Error(`there is no file at ${FILE}`);
    checkNotLedger(FILE, job.ledgerPath);
  }
  const input = isStdin ? process.stdin : createReadStream(FILE, { highWaterMark: READ_BYTES });
  const value = await load(addAbortSignal(signal, input), {
    name: isStdin ? 'standard input' : FILE,
    open: () => job.open('create'),
    onBytes: (done) => onProgress({ done, total: found?.size ?? 0 }),
    signal,
  });
  const records = `${counted(value.added, 'event')} added, ${grouped(value.skipped)} already there`;
  return { value, lines: () => [`Loaded ${counted(value.sessions, 'Session')}: ${records}.`] };
}

export const transferring: Record<string, Command> = {
  import: {
    operands: 'STATE_DIR LEDGER',
    summary: 'Add what an Apache Maka state directory holds',
    examples: ['maka-state agent.db'],
    run: importMaka,
  },
  export: {
    operands: 'LEDGER [SESSION]',
    options: ['out'],
    summary: 'Write every record as JSON Lines',
    examples: ['agent.db --out agent.jsonl', 'agent.db demo | gzip > demo.jsonl.gz'],
    run: exportLedger,
  },
  load: {
    operands: 'LEDGER FILE',
    summary: 'Add what an export holds; FILE may be - for standard input',
    examples: ['copy.db agent.jsonl', 'copy.db - < agent.jsonl'],
    run: loadFile,
  },
};
