/** Maka's rows on their way into the ledger. */

/** One record, and where Maka kept it. */
export interface Row {
  kind: 'event' | 'snapshot' | 'runEvent' | 'opening' | 'artifact';
  table: string;
  id: string;
  runId?: string;
  /** The record as UTF-8. */
  json: Uint8Array;
  /** Fields of the record, as the row's other columns give them. */
  columns?: Record<string, string>;
  /** The source's own text, where `json` was made from it. */
  original?: Uint8Array;
  /** Why the row cannot be stored, if that is known before trying. */
  flaw?: string;
  /** Of a snapshot: the event that it follows. */
  after?: string | null;
  /** Of a run event: its place in its run, and which of the run's equal ones it is. */
  sequence?: number;
  occurrence?: number;
  /** Of an artifact. */
  bytes?: Uint8Array;
}

/** Something of Maka's that was not imported as it stands. */
export interface ImportProblem {
  /** A row that is not a valid record; one at odds with the ledger; an artifact's file; or damage that ends a Session early. */
  code: 'unreadable_row' | 'conflict' | 'missing_payload' | 'unreadable_session';
  sessionId: string;
  runId?: string;
  /** Of the event, run or artifact. */
  id?: string;
  message: string;
  /** The artifact of that Session that keeps the row's text. */
  artifactId?: string;
}

/**
 * Rows as `src/maka/row.rs` takes them: JSON, in which each binary field is a range of the bytes that come with it.
 * The parent only unpacks rows that were refused, which keeps its heap small.
 */
export interface PackedRows {
  text: Buffer;
  binary: Buffer;
}

/** A record as a row's `json`. */
export const encode = (record: unknown): Buffer => Buffer.from(JSON.stringify(record));

const BINARY_FIELDS = new Set(['json', 'original', 'bytes']);

export function pack(rows: Row[]): { text: Buffer; pieces: Uint8Array[] } {
  const pieces: Uint8Array[] = [];
  let end = 0;
  const range = (bytes?: Uint8Array) => {
    if (!bytes) return undefined;
    pieces.push(bytes);
    end += bytes.length;
    return [end - bytes.length, end];
  };
  const ranged = rows.map((row) => ({
    ...row,
    json: range(row.json),
    original: range(row.original),
    bytes: range(row.bytes),
  }));
  return { text: encode(ranged), pieces };
}

export function unpack({ text, binary }: PackedRows): Row[] {
  return JSON.parse(text.toString(), (key, value) => (BINARY_FIELDS.has(key) ? binary.subarray(...value) : value));
}
