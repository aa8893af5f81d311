/** Brings a Maka state directory into a ledger. A child process reads it, and this one never opens it. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { Bytes } from '../bridge/tape.js';
import { hasCode, isRefusal, type LedgerErrorCode, ledgerError } from '../errors.js';
import { type Message, type Part, receive } from '../maka/pipe.js';
import { standIns } from '../maka/refused.js';
import { type ImportProblem, type PackedRows, pack, type Row, unpack } from '../maka/rows.js';
import type { Channel } from './channel.js';
import { betweenSteps, checkLongCall, type LongCallOptions } from './long-call.js';
import { checkPath } from './options.js';

/** What an import did. */
export interface Imported {
  /** In the source, whether or not they were new. */
  sessions: number;
  /** Durable RuntimeEvents that were added. */
  events: number;
  problems: ImportProblem[];
}

export async function importMaka(channel: Channel, stateDir: string, options: LongCallOptions): Promise<Imported> {
  checkPath(stateDir, 'stateDir');
  checkLongCall(options);
  channel.checkOpen();
  const imported: Imported = { sessions: 0, events: 0, problems: [] };
  let last: SessionImport | undefined;
  for await (const { parts, done, total } of readInChild(resolve(stateDir), options.signal)) {
    // Queued together, the Sessions of a batch share one commit.
    const stored = parts.map((part) => {
      if (last?.sessionId !== part.sessionId) last = new SessionImport(channel, part.sessionId, imported);
      return last.store(part);
    });
    for (const outcome of await Promise.allSettled(stored)) {
      if (outcome.status === 'rejected') throw outcome.reason;
      for (const problem of outcome.value) imported.problems.push(problem);
    }
    await betweenSteps(options, { done, total });
  }
  return imported;
}

/** However the caller leaves the loop, the child has ended by then. */
async function* readInChild(stateDir: string, signal?: AbortSignal): AsyncGenerator<Message> {
  const child = spawn(process.execPath, [join(__dirname, '../maka/child.js'), stateDir], {
    // The host's own options could load its code into the child, or make it wait for a debugger.
    env: { ...process.env, NODE_OPTIONS: '--max-semi-space-size=1', ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
  });
  const ended = once(child, 'close').then(
    ([code, killer]) => killer ?? code,
    (error: Error) => error.message,
  );
  const stop = () => child.kill('SIGKILL');
  signal?.addEventListener('abort', stop);
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    complaint += text;
  });
  try {
    for await (const message of receive(child.stdout)) {
      signal?.throwIfAborted();
      const { failure } = message;
      if (failure) {
        const code = failure.code?.startsWith('LEDGER_') ? (failure.code as LedgerErrorCode) : 'LEDGER_IO';
        throw ledgerError(code, `cannot import Maka's data: ${failure.message}`);
      }
      yield message;
    }
    const ending = await ended;
    signal?.throwIfAborted();
    if (ending !== 0) throw ledgerError('LEDGER_IO', `the reader of ${stateDir} ended early (${ending}) ${complaint}`);
  } finally {
    signal?.removeEventListener('abort', stop);
    stop();
    child.stdout.destroy();
    await ended;
  }
}

function repack(rows: Row[]): PackedRows {
  const { text, pieces } = pack(rows);
  return { text, binary: Buffer.concat(pieces) };
}

class SessionImport {
  /** Tells this Session from one of the same id that is made after a purge. */
  private key?: number;

  constructor(
    private readonly channel: Channel,
    readonly sessionId: string,
    private readonly imported: Imported,
  ) {
    imported.sessions++;
  }

  async store({ rows, problems }: Part): Promise<ImportProblem[]> {
    await this.narrow(rows, problems);
    return problems;
  }

  /** Stores rows in order, and halves those that are refused together until the bad ones stand alone. */
  private async narrow(packed: PackedRows, problems: ImportProblem[]): Promise<void> {
    try {
      await this.write(packed);
    } catch (error) {
      const rows = unpack(packed);
      if (!isRefusal(error) || rows.length === 0) throw error;
      if (rows.length === 1) return this.setAside(rows[0], error, problems);
      await this.narrow(repack(rows.slice(0, rows.length >> 1)), problems);
      await this.narrow(repack(rows.slice(rows.length >> 1)), problems);
    }
  }

  /** If this fails so does the import, since a transition may not be left out. */
  private async setAside(row: Row, error: Error, problems: ImportProblem[]): Promise<void> {
    const { sessionId } = this;
    const { artifactId, rows } = standIns(sessionId, row);
    await this.write(repack(rows));
    // One header can give three rows.
    if (problems.at(-1)?.artifactId === artifactId) return;
    problems.push({
      code: hasCode(error, 'LEDGER_CONFLICT') ? 'conflict' : 'unreadable_row',
      sessionId,
      ...(row.runId === undefined ? undefined : { runId: row.runId }),
      id: row.id,
      message: `${row.id} in ${row.table} was set aside: ${error.message}`,
      artifactId,
    });
  }

  private async write({ text, binary }: PackedRows): Promise<void> {
    const { channel } = this;
    const written = await channel.call<{ key: number; events: number }>(
      'importRows',
      this.sessionId,
      new Bytes(text),
      new Bytes(binary),
      channel.now(),
      this.key,
    );
    this.key = written.key;
    this.imported.events += written.events;
  }
}
