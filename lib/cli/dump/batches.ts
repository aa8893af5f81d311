/** Stores the records of an export in large transactions, and finds the line of one that the ledger refuses. */

import { isRefusal } from '../../errors.js';
import type { Ingested, IngestRecords, Ledger } from '../../ledger/index.js';
import { ingest } from '../../ledger/records.js';
import type { AgentRunEvent, RuntimeEvent } from '../../types.js';
import { channelOf } from '../job.js';
import { messageOf } from '../text.js';

type Records = IngestRecords<RuntimeEvent, AgentRunEvent>;

export interface Entry {
  line: number;
  list: keyof Records;
  record: object;
}

/** Records of one Session, in the file's order. */
export interface Batch {
  sessionId: string;
  entries: Entry[];
}

export class LineError extends Error {
  constructor(
    readonly line: number,
    cause: unknown,
  ) {
    super(messageOf(cause), { cause });
  }
}

function write(ledger: Ledger, sessionId: string, entries: Entry[]): Promise<Ingested> {
  const records: Record<keyof Records, object[]> = {
    runtimeEvents: [],
    runEvents: [],
    legacyOpenings: [],
    artifacts: [],
  };
  for (const { list, record } of entries) records[list].push(record);
  return ingest(channelOf(ledger), sessionId, records as Records, { keepEmpty: true });
}

/** Stores the longest start of a refused batch that it can. Each try begins at the first entry, so repeats count. */
async function firstRefused(ledger: Ledger, { sessionId, entries }: Batch, refusal: unknown): Promise<LineError> {
  let [good, bad, cause] = [0, entries.length, refusal];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    try {
      await write(ledger, sessionId, entries.slice(0, middle));
      good = middle;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      [bad, cause] = [middle, error];
    }
  }
  return new LineError(entries[good].line, cause);
}

/** Queued together, the batches share one commit. They fail separately, so none may depend on another. */
export async function store(ledger: Ledger, batches: Batch[], counts: Ingested): Promise<void> {
  const outcomes = await Promise.allSettled(batches.map(({ sessionId, entries }) => write(ledger, sessionId, entries)));
  for (const [index, outcome] of outcomes.entries()) {
    if (outcome.status === 'rejected') {
      const isOfLine = isRefusal(outcome.reason) && batches[index].entries.length > 0;
      throw isOfLine ? await firstRefused(ledger, batches[index], outcome.reason) : outcome.reason;
    }
    counts.added += outcome.value.added;
    counts.skipped += outcome.value.skipped;
  }
}
