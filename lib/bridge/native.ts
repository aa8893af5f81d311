import { loadBinary } from './load.js';

/** A piece of a reply: a tape of tags, the ASCII strings joined, and the other strings joined. */
export type Chunk = readonly [tape: Uint8Array, ascii: string, utf16: string];

/** What travels beside a tape because it is too long to copy word by word. */
export type Attachment = string | Uint8Array;

/** From a ledger's thread: a part of the oldest call's reply, or the last part or error of each of the oldest calls. */
export type Message = [part: Chunk | undefined, ...answers: (Chunk | undefined | [code: string, message: string])[]];

export interface NativeLedger {
  submit(name: string, words: Int32Array, length: number, attachments: Attachment[]): void;
  setWaiting(isWaiting: boolean): void;
  close(): void;
}

/** Answers batches on a second thread while more are written. */
export interface NativePipeline {
  push(rule: string, words: Int32Array, length: number, attachments: Attachment[]): void;
  finish(): Chunk[];
}

/** The exports of `src/node/`. */
interface Native {
  NativeLedger: new (
    path: string,
    create: boolean,
    readOnly: boolean,
    busyTimeoutMs: number,
    onMessage: (message: Message) => void,
  ) => NativeLedger;
  call(name: string, words: Int32Array, length: number, attachments: Attachment[]): boolean | string | Chunk;
  archiveDigests(body: string, words: Int32Array, length: number, attachments: Attachment[]): Chunk;
  Pipeline: new () => NativePipeline;
}

export const native = loadBinary<Native>();
