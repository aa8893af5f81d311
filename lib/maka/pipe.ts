/**
 * Carries messages from the import's child to its parent, as frames that start with their length: one of JSON, then two
 * for the packed rows of each part.
 */

import { writevSync } from 'node:fs';
import { Readable } from 'node:stream';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { type ImportProblem, type PackedRows, pack, type Row } from './rows.js';

/** Some of a Session's rows, in the order that they must be stored. */
export interface Part<Rows = PackedRows> {
  sessionId: string;
  rows: Rows;
  problems: ImportProblem[];
}

export interface Message<Rows = PackedRows> {
  /** One at most for each Session. */
  parts: Part<Rows>[];
  done: number;
  total: number;
  /** What ended the child. */
  failure?: { code?: string; message: string };
}

const STANDARD_OUTPUT = 1;
const LENGTH_BYTES = 4;

let nowhere: MessagePort | undefined;

/**
 * Frees buffers now, by transferring them to a closed port. Left to the collector, they pile up to more than all the
 * rest of an import's memory. One that shares its memory with others is left alone.
 */
function free(buffers: Uint8Array[]): void {
  if (!nowhere) {
    nowhere = new MessageChannel().port1;
    nowhere.close();
  }
  const whole = buffers.filter(({ length, buffer }) => length > 0 && length === buffer.byteLength);
  nowhere.postMessage(
    null,
    whole.map(({ buffer }) => buffer as ArrayBuffer),
  );
}

function framed(buffers: Uint8Array[]): Uint8Array[] {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(buffers.reduce((sum, buffer) => sum + buffer.length, 0));
  return [length, ...buffers];
}

/** Blocks until the parent has taken the message, and throws if the parent is gone. It uses up `json` and `bytes`. */
export function send(message: Message<Row[]>): void {
  const outline = JSON.stringify({ ...message, parts: message.parts.map((part) => ({ ...part, rows: undefined })) });
  const packed = message.parts.map(({ rows }) => pack(rows));
  const body = packed.flatMap(({ text, pieces }) => framed([text]).concat(framed(pieces)));
  writevSync(STANDARD_OUTPUT, framed([Buffer.from(outline)]).concat(body));
  const spent: Uint8Array[] = packed.map(({ text }) => text);
  for (const { rows } of message.parts) for (const { json, bytes } of rows) spent.push(json, bytes ?? json);
  free([...new Set(spent)]);
}

async function* frames(output: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const length = Buffer.alloc(LENGTH_BYTES);
  let [target, filled] = [length, 0];
  for await (const chunk of output) {
    for (let taken = 0; taken < chunk.length || filled === target.length;) {
      const copied = chunk.copy(target, filled, taken);
      taken += copied;
      filled += copied;
      if (filled < target.length) continue;
      if (target !== length) yield target;
      [target, filled] = [target === length ? Buffer.allocUnsafe(length.readUInt32LE()) : length, 0];
    }
    free([chunk]);
  }
}

/** One that is cut short is left out. */
async function* messages(output: AsyncIterable<Buffer>): AsyncGenerator<Message> {
  let message: Message | undefined;
  let body: Buffer[] = [];
  for await (const frame of frames(output)) {
    if (message) body.push(frame);
    message ??= JSON.parse(frame.toString()) as Message;
    if (body.length < 2 * message.parts.length) continue;
    for (const [index, part] of message.parts.entries())
      part.rows = { text: body[2 * index], binary: body[2 * index + 1] };
    yield message;
    [message, body] = [undefined, []];
  }
}

/** The messages in a child's output, read one ahead. The rows of each last until the next is asked for. */
export async function* receive(output: AsyncIterable<Buffer>): AsyncGenerator<Message> {
  for await (const message of Readable.from(messages(output), { highWaterMark: 1 }) as AsyncIterable<Message>) {
    yield message;
    free(message.parts.flatMap(({ rows }) => [rows.text, rows.binary]));
  }
}
