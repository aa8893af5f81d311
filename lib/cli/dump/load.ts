/**
 * Loads an export. Nothing of a Session is stored until all its lines are checked, since a later load could not take it
 * back. Its transitions then go before its events, so that no archived body shows wherever the load stops.
 */

import type { Ingested, Ledger } from '../../ledger/index.js';
import { type Batch, type Entry, LineError, store } from './batches.js';
import { eventDigest, FORMAT_VERSION, type Line, TransitionsDigest } from './format.js';
import { readLine, splitLines } from './lines.js';
import { Spool } from './spool.js';

const BATCH_BYTES = 4 * 1024 * 1024;

export interface Loaded extends Ingested {
  sessions: number;
}

export interface LoadOptions {
  /** Of the input, for errors. */
  name: string;
  /** Called only once there is something to store. */
  open(): Ledger;
  onBytes(bytes: number): void;
  signal?: AbortSignal;
}

const RECORDS: Line['type'][] = ['payload', 'artifact', 'event', 'legacyOpening', 'sessionEnd'];
/** The types of line that may come next. Any other line leaves them as they were. */
const NEXT: Partial<Record<Line['type'], Line['type'][]>> = {
  ledgerfold: ['session', 'end'],
  session: ['runEvent', 'runEventsEnd'],
  runEventsEnd: RECORDS,
  payload: ['payload', 'artifact'],
  artifact: RECORDS,
  legacyOpening: ['legacyOpening', 'sessionEnd'],
  sessionEnd: ['session', 'end'],
  end: ['ledgerfold'],
};

/** Checks each line against those before it, and gathers the records. */
class Reader {
  lineNumber = 0;
  sessions = 0;
  /** Ready to be stored, each of another Session. */
  private ready: Batch[] = [];
  private batch: Batch = { sessionId: '', entries: [] };
  private expected: Line['type'][] = ['ledgerfold'];
  private digest = new TransitionsDigest();
  private payload: Buffer[] = [];
  private sessionLines = 0;
  private sessionsBefore = 0;
  private hasBegun = false;

  get hasEnded(): boolean {
    return this.hasBegun && this.expected.includes('ledgerfold');
  }

  read(bytes: Buffer): void {
    this.lineNumber++;
    try {
      const line = readLine(bytes);
      if (!line) return;
      if (!this.expected.includes(line.type)) {
        throw new Error(`its type is "${line.type}", where an export has "${this.expected.join('" or "')}"`);
      }
      this.expected = NEXT[line.type] ?? this.expected;
      this.accept(line);
      this.sessionLines++;
    } catch (error) {
      throw new LineError(this.lineNumber, error);
    }
  }

  /** The batches of Sessions that have ended. */
  takeEnded(): Batch[] {
    return this.ready.splice(0);
  }

  /** What has been read of the current Session. */
  takeUnchecked(): Batch | undefined {
    const { sessionId, entries } = this.batch;
    // The ledger tells a repeated run event from one that it already has by counting within a batch.
    const runOf = (entry?: Entry) => entry?.list === 'runEvents' && Reflect.get(entry.record, 'runId');
    const openRun = this.expected.includes('runEvent') && runOf(entries.at(-1));
    if (openRun && runOf(entries[0]) === openRun) return undefined;
    const whole = openRun ? entries.findLastIndex((entry) => runOf(entry) !== openRun) + 1 : entries.length;
    return whole > 0 ? { sessionId, entries: entries.splice(0, whole) } : undefined;
  }

  private add(list: Entry['list'], record: object): void {
    this.batch.entries.push({ line: this.lineNumber, list, record });
  }

  private accept(line: Line): void {
    switch (line.type) {
      case 'ledgerfold':
        if (line.version !== FORMAT_VERSION) {
          throw new Error(`the export has version ${line.version}, and this ledgerfold reads ${FORMAT_VERSION}`);
        }
        [this.hasBegun, this.sessionsBefore] = [true, this.sessions];
        break;
      case 'session':
        this.batch = { sessionId: line.sessionId, entries: [] };
        [this.digest, this.sessionLines] = [new TransitionsDigest(), -1];
        break;
      case 'runEvent':
        this.digest.add(line.event);
        this.add('runEvents', line.event);
        break;
      case 'runEventsEnd':
        if (line.transitionsSha256 !== this.digest.finish()) {
          throw new Error(`a transition of Session ${this.batch.sessionId} is missing or changed before this line`);
        }
        break;
      case 'payload':
        this.payload.push(Buffer.from(line.base64, 'base64'));
        break;
      case 'artifact': {
        const bytes = Buffer.concat(this.payload.splice(0));
        if (bytes.length !== (line.payloadBytes === null ? 0 : line.payloadBytes)) {
          throw new Error(`its "payloadBytes" is not the ${bytes.length} that the payload lines before it hold`);
        }
        this.add('artifacts', { record: line.record, bytes: line.payloadBytes === null ? undefined : bytes });
        break;
      }
      case 'event':
        if (line.sha256 !== undefined && line.sha256 !== eventDigest(line.event)) {
          throw new Error('its event has changed since the export, so its transitions would no longer hide it');
        }
        this.add('runtimeEvents', line.event);
        break;
      case 'legacyOpening':
        this.add('legacyOpenings', line.opening);
        break;
      case 'sessionEnd':
        if (line.lines !== this.sessionLines) {
          throw new Error(
            `Session ${this.batch.sessionId} should have ${line.lines} lines, and has ${this.sessionLines}`,
          );
        }
        this.ready.push(this.batch);
        this.batch = { sessionId: '', entries: [] };
        this.sessions++;
        break;
      case 'end':
        if (line.sessions !== this.sessions - this.sessionsBefore) {
          throw new Error(
            `the export should have ${line.sessions} Sessions, and has ${this.sessions - this.sessionsBefore}`,
          );
        }
    }
  }
}

export async function load(chunks: AsyncIterable<Buffer>, options: LoadOptions): Promise<Loaded> {
  const { name, open, onBytes, signal } = options;
  const [reader, spool, counts] = [new Reader(), new Spool(), { added: 0, skipped: 0 }];
  let [bytes, storedBytes, storing] = [0, 0, Promise.resolve()];
  // The next batch is read while this one is written, but is never queued before this one has succeeded.
  const queue = async (batches: Batch[]) => {
    await storing;
    storing = store(open(), batches, counts);
    storing.catch(() => {});
  };
  const queueEnded = async () => {
    const ended = reader.takeEnded();
    if (ended.length === 0) return;
    // What the spool holds is the start of the first of them.
    for await (const batch of spool.drain()) {
      signal?.throwIfAborted();
      await queue([batch]);
    }
    await queue(ended);
  };

  try {
    try {
      for await (const lines of splitLines(chunks)) {
        for (const line of lines) {
          reader.read(line);
          bytes += line.length + 1;
        }
        if (bytes - storedBytes < BATCH_BYTES) continue;
        storedBytes = bytes;
        await queueEnded();
        const unchecked = reader.takeUnchecked();
        if (unchecked) await spool.add(unchecked);
        onBytes(bytes);
      }
    } finally {
      await queueEnded().finally(() => Promise.all([storing, spool.discard()]));
    }
    if (!reader.hasEnded) throw new LineError(reader.lineNumber + 1, 'the input stops before the end of an export');
  } catch (error) {
    throw error instanceof LineError ? new Error(`${name}, line ${error.line}: ${error.message}`) : error;
  }
  // An export of no Sessions still gives a ledger.
  open();
  return { sessions: reader.sessions, ...counts };
}
