/**
 * The process that reads a state directory for `importMaka`. Its one argument is that directory.
 *
 * It never waits but on its output, so it goes no faster than its parent, and ends when its parent does.
 */

import { MakaDatabase } from './database.js';
import { type Part, send } from './pipe.js';
import type { ImportProblem, Row } from './rows.js';
import { SessionReader, type Sink } from './session-reader.js';

const BATCH_BYTES = 1024 * 1024;
/** What a row and a Session cost the parent beyond their text, in bytes of text. */
const ROW_BYTES = 256;
const SESSION_BYTES = 8192;

class Batches implements Sink {
  private parts: Part<Row[]>[] = [];
  private bytes = 0;
  private done = 0;
  private readonly total: number;

  constructor(private readonly database: MakaDatabase) {
    this.total = database.rowCount();
  }

  begin(sessionId: string): void {
    if (this.bytes >= BATCH_BYTES) this.flush();
    this.parts.push({ sessionId, rows: [], problems: [] });
    this.bytes += SESSION_BYTES;
  }

  add(row: Row): void {
    if (this.bytes >= BATCH_BYTES) this.begin(this.part.sessionId);
    this.part.rows.push(row);
    this.bytes += ROW_BYTES + row.json.length + (row.bytes?.length ?? 0) + (row.original?.length ?? 0);
    if (!row.original) this.done++;
  }

  report(problem: ImportProblem): void {
    this.part.problems.push(problem);
  }

  end(): void {
    this.done = this.total;
    this.flush();
  }

  private get part(): Part<Row[]> {
    return this.parts[this.parts.length - 1];
  }

  private flush(): void {
    orExit(() => {
      this.database.checkUnchanged();
      send({ parts: this.parts, done: this.done, total: this.total });
    });
    this.parts = [];
    this.bytes = 0;
  }
}

/** A failure here ends the import, so it must not pass for damage to one Session. */
function orExit(work: () => void): void {
  try {
    work();
  } catch (error) {
    try {
      const { code, message } = error as NodeJS.ErrnoException;
      send({ parts: [], done: 0, total: 0, failure: { code, message } });
    } finally {
      process.exit(1);
    }
  }
}

orExit(() => {
  const database = new MakaDatabase(process.argv[2]);
  const batches = new Batches(database);
  for (const sessionId of database.sessionIds()) {
    batches.begin(sessionId);
    try {
      new SessionReader(database, sessionId, batches).read();
    } catch (error) {
      const message = `the rest of Session ${sessionId} cannot be read: ${(error as Error).message}`;
      batches.report({ code: 'unreadable_session', sessionId, message });
    }
  }
  batches.end();
});
