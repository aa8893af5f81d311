import { loadBinary } from './load.js';

/** A piece of a reply: a tape of tags, the ASCII strings joined, and the other strings joined. */
export type Chunk = readonly [tape: Uint8Array, ascii: string, utf16: string];

/** What travels beside a tape because it is too long to copy word by word. */
export type Attachment = string | Uint8Array;

/** The exports of `src/node/`. */
interface Native {
  call(name: string, words: Uint16Array, length: number, attachments: Attachment[]): boolean | Chunk;
  hashText(text: string): string;
}

export const native = loadBinary<Native>();
