/** What the import's child process sends its parent. */

import { writeFileSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';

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

/** Some of a Session's rows, in the order that they must be stored. */
export interface Part {
  sessionId: string;
  rows: Row[];
  problems: ImportProblem[];
}

/** A Session has one part at most in a batch. */
export interface Batch {
  parts: Part[];
  done: number;
  total: number;
}

export type Message = Batch | { failure: { code?: string; message: string } };

const STANDARD_OUTPUT = 1;
const LENGTH_BYTES = 4;

/** Blocks until the parent has taken the message, and throws if the parent is gone. */
export function send(message: Message): void {
  const body = serialize(message);
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(body.length);
  writeFileSync(STANDARD_OUTPUT, length);
  writeFileSync(STANDARD_OUTPUT, body);
}

/** The messages in a child's output. */
export async function* receive(output: AsyncIterable<Buffer>): AsyncGenerator<Message> {
  const length = Buffer.alloc(LENGTH_BYTES);
  let [target, filled] = [length, 0];
  for await (const chunk of output) {
    for (let taken = 0; taken < chunk.length; ) {
      const copied = chunk.copy(target, filled, taken);
      taken += copied;
      filled += copied;
      if (filled < target.length) continue;
      if (target !== length) yield deserialize(target);
      [target, filled] = [target === length ? Buffer.allocUnsafe(length.readUInt32LE()) : length, 0];
    }
  }
}
