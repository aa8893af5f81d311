/** Writes JavaScript values as the tape that `src/wire/tape.rs` reads. */

import type { Attachment } from './native.js';
import { COUNTED, Constant, type Item, Scrutiny, Tag, Walk } from './walk.js';

export { Bytes } from './walk.js';

/** A head with this number is followed by the real one. */
const WIDE = 0xfff;
const SHORT_UNITS_MAX = 256;
/** Joining strings is faster than copying them unit by unit, but makes garbage, so it is left to the longer ones. */
const TINY_UNITS_MAX = 12;
/** A page's short strings follow its heads end to end, so that Rust can spell them in one go. */
const PAGE_ITEMS = 2048;
const PAGE_HEAD_WORDS = 6;
const ITEM_WORDS_MAX = 5;
const WORDS_INITIAL = 1 << 16;
const WORDS_KEPT_MAX = 1 << 22;
/** V8's longest string. A value that repeats one string often enough would otherwise fill the memory with its JSON. */
const UNITS_MAX = 1 << 29;
/** A place in a list, and the header of the string or number in it. */
const ITEM_BYTES = 32;
/** For each item of a shape's definition, a share of its head and its list of keys. */
const DEFINITION_BYTES = 96;

const tinyText = new Uint16Array(PAGE_ITEMS * TINY_UNITS_MAX);
const float = new Float64Array(1);
const floatWords = new Uint16Array(float.buffer);

export class Tape {
  words = new Uint16Array(WORDS_INITIAL);
  private bytes = Buffer.from(this.words.buffer);
  length = 0;
  /** How many code units the strings and keys have, each counted as often as it occurs. */
  units = 0;
  private unitsBeforeLast = 0;
  private readonly walk = new Walk();

  get attachments(): Attachment[] {
    return this.walk.attachments;
  }

  /** Every array and object on the tape, in the order that they start. A reply names them by index. */
  get origins(): readonly object[] {
    return this.walk.origins ?? [];
  }

  write(values: readonly unknown[], scrutiny: Scrutiny): void {
    this.walk.scrutiny = scrutiny;
    this.walk.origins = [];
    for (const value of values) this.flatten(value);
  }

  /** Adds a value more cheaply than `write`. From then on a reply cannot hand back the caller's objects. */
  append(value: unknown): void {
    this.walk.origins = undefined;
    this.flatten(value);
  }

  private flatten(value: unknown): void {
    this.unitsBeforeLast = this.units;
    this.walk.read(value);
    const { definitions, items, length } = this.walk;
    for (let next = 0; next < definitions.length; ) next = this.page(definitions, next, definitions.length);
    for (let next = 0; next < length; ) next = this.page(items, next, length);
  }

  /** A high estimate of the memory that {@link snapshot} would hold. */
  get snapshotBytes(): number {
    const { length, definitions } = this.walk;
    return length * ITEM_BYTES + definitions.length * DEFINITION_BYTES + (this.units - this.unitsBeforeLast) * 2;
  }

  /** The very items that the last value was written from. */
  snapshot(): Item[] {
    return this.walk.items.slice(0, this.walk.length);
  }

  clear(): void {
    this.length = this.units = 0;
    if (this.words.length > WORDS_KEPT_MAX) this.resize(WORDS_INITIAL);
    this.walk.clear();
  }

  private resize(capacity: number): void {
    const words = new Uint16Array(capacity);
    words.set(this.words.subarray(0, this.length));
    this.words = words;
    this.bytes = Buffer.from(words.buffer);
  }

  private reserve(count: number): void {
    if (this.length + count > this.words.length) this.resize(this.words.length * 2 + count);
  }

  /** Writes the next page of `items`, and says where it stopped. */
  private page(items: readonly Item[], first: number, end: number): number {
    this.reserve(PAGE_HEAD_WORDS + PAGE_ITEMS * ITEM_WORDS_MAX);
    const { words, attachments, length: start } = this;
    const last = Math.min(end, first + PAGE_ITEMS);
    let next = first;
    let at = start + PAGE_HEAD_WORDS;
    let tinyLength = 0;
    let joined = '';
    let units = 0;
    while (next < last) {
      const item = items[next++];
      let tag = Tag.Constant;
      let number: number;
      if (typeof item === 'string') {
        if (item.length <= SHORT_UNITS_MAX) {
          if (item.length > TINY_UNITS_MAX) joined += item;
          else for (let unit = 0; unit < item.length; unit++) tinyText[tinyLength++] = item.charCodeAt(unit);
          words[at++] = (item.length << 4) | Tag.String;
          continue;
        }
        // A tool result often holds its text twice in a row: as the result and as the projection.
        if (attachments.at(-1) !== item) attachments.push(item);
        units += item.length;
        tag = Tag.Attachment;
        number = attachments.length - 1;
      } else if (typeof item === 'number') {
        if (item >>> 0 !== item || Object.is(item, -0)) {
          float[0] = item;
          words[at] = Tag.Float;
          words[at + 1] = floatWords[0];
          words[at + 2] = floatWords[1];
          words[at + 3] = floatWords[2];
          words[at + 4] = floatWords[3];
          at += 5;
          continue;
        }
        tag = Tag.Integer;
        number = item >>> 0;
      } else if (typeof item === 'boolean') {
        number = item ? Constant.True : Constant.False;
      } else if (item === undefined || item === null) {
        number = item === null ? Constant.Null : Constant.Undefined;
      } else {
        units += item.units;
        tag = item.tag;
        number = item.number === COUNTED ? (items[next++] as number) : item.number;
      }
      if (number < WIDE) {
        words[at++] = (number << 4) | tag;
      } else {
        words[at] = (WIDE << 4) | tag;
        setWide(words, at + 1, number);
        at += 3;
      }
    }
    setWide(words, start, at - start - PAGE_HEAD_WORDS);
    setWide(words, start + 2, tinyLength);
    setWide(words, start + 4, joined.length);
    const textLength = tinyLength + joined.length;
    this.length = at;
    this.units += units + textLength;
    if (this.units > UNITS_MAX) throw new RangeError('The value is too large: it holds over 2^29 characters');
    this.reserve(textLength);
    if (tinyLength > 0) this.words.set(tinyText.subarray(0, tinyLength), at);
    if (joined !== '') this.bytes.write(joined, 2 * (at + tinyLength), 2 * joined.length, 'utf16le');
    this.length += textLength;
    return next;
  }
}

function setWide(words: Uint16Array, at: number, number: number): void {
  words[at] = number;
  words[at + 1] = number >>> 16;
}

let idle: Tape | undefined;

/** Lends `use` a tape that holds `values`. A getter that calls back into us meanwhile gets a tape of its own. */
export function withTape<Result>(
  values: readonly unknown[],
  use: (tape: Tape) => Result,
  scrutiny = Scrutiny.None,
): Result {
  const tape = idle ?? new Tape();
  idle = undefined;
  try {
    tape.write(values, scrutiny);
    return use(tape);
  } finally {
    tape.clear();
    idle = tape;
  }
}
