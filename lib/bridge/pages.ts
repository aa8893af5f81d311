/** Writes heads, numbers and strings as the pages of words that `src/wire/tape.rs` reads. */

import type { Attachment } from './native.js';

/** What a head announces. `src/wire/tape.rs` reads the same ones. */
export const enum Tag {
  Constant,
  Integer,
  Float,
  String,
  Attachment,
  Array,
  ExoticArray,
  Object,
  Instance,
}

const enum Size {
  TagBits = 4,
  IntegerMax = (1 << 27) - 1,
  ShortUnitsMax = 256,
  /** Joining strings is faster than copying them unit by unit, but makes garbage, so it is left to the longer ones. */
  TinyUnitsMax = 12,
  /** A page's short strings follow its heads end to end, so that Rust can spell them in one go. */
  PageWords = 2048,
  PageCounts = 3,
  FloatWords = 2,
}

const NO_PAGE = 0;
const WORDS_INITIAL = 1 << 15;
const WORDS_KEPT_MAX = 1 << 21;
/** Ends the walk of a value that shares its parts so often that its JSON would fill the memory. */
const VALUES_MAX = 1 << 25;
/** V8's longest string. A value that repeats one string often enough would otherwise fill the memory with its JSON. */
const UNITS_MAX = 1 << 29;

const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);

export class Pages {
  /** The first word is left to the owner. */
  words = new Int32Array(0);
  length = 1;
  attachments: Attachment[] = [];
  /** The code units of every string and key so far, each counted as often as it occurs. */
  units = 0;
  private text = new Uint16Array(0);
  private bytes = Buffer.alloc(0);
  /** Where the open page's heads start, and where it is full. */
  private start = 0;
  private end = NO_PAGE;
  private readonly tiny = new Uint16Array(Size.PageWords * Size.TinyUnitsMax);
  private tinyLength = 0;
  private joined = '';
  /** What the length is ahead of the number of values in the argument that is being written. */
  private uncounted = this.length;

  constructor() {
    this.resize(WORDS_INITIAL);
  }

  startArgument(): void {
    this.uncounted = this.length;
  }

  /** Refuses an argument that would be too large with `count` values more. */
  checkRoom(count: number): void {
    if (this.length - this.uncounted + count <= VALUES_MAX) return;
    throw new RangeError('The value is too large: it holds over 2^25 values');
  }

  /** Says where it put the head. */
  head(tag: Tag, number: number): number {
    if (this.length >= this.end) this.turn();
    this.words[this.length] = (number << Size.TagBits) | tag;
    return this.length++;
  }

  replaceHead(at: number, tag: Tag, number: number): void {
    this.words[at] = (number << Size.TagBits) | tag;
  }

  number(number: number): void {
    if ((number & Size.IntegerMax) === number && (number !== 0 || 1 / number > 0)) {
      this.head(Tag.Integer, number | 0);
      return;
    }
    const at = this.head(Tag.Float, 0);
    float[0] = number;
    this.words[at + 1] = floatWords[0];
    this.words[at + 2] = floatWords[1];
    this.skip(Size.FloatWords);
  }

  string(string: string): void {
    const { length } = string;
    this.units += length;
    if (length > Size.ShortUnitsMax) {
      this.attach(string);
      return;
    }
    this.head(Tag.String, length);
    if (length > Size.TinyUnitsMax) {
      this.joined += string;
      return;
    }
    const { tiny, tinyLength } = this;
    for (let unit = 0; unit < length; unit++) tiny[tinyLength + unit] = string.charCodeAt(unit);
    this.tinyLength = tinyLength + length;
  }

  attach(attachment: Attachment): void {
    // A tool result often holds its text twice in a row: as the result and as the projection.
    if (this.attachments.at(-1) !== attachment) this.attachments.push(attachment);
    this.head(Tag.Attachment, this.attachments.length - 1);
  }

  /** Closes the open page, if there is one, and says where it ends. */
  close(): number {
    const { start, length, tinyLength, joined } = this;
    if (this.end === NO_PAGE) return length;
    this.checkRoom(0);
    if (this.units > UNITS_MAX) throw new RangeError('The value is too large: it holds over 2^29 characters');
    const textWords = (tinyLength + joined.length + 1) >> 1;
    this.reserve(textWords);
    const counts = start - Size.PageCounts;
    this.words[counts] = length - start;
    this.words[counts + 1] = tinyLength;
    this.words[counts + 2] = joined.length;
    if (tinyLength > 0) this.text.set(this.tiny.subarray(0, tinyLength), 2 * length);
    if (joined !== '') this.bytes.write(joined, 4 * length + 2 * tinyLength, 2 * joined.length, 'utf16le');
    this.skip(textWords);
    this.dropPage();
    return this.length;
  }

  clear(): void {
    this.dropPage();
    this.length = 1;
    this.units = 0;
    if (this.attachments.length > 0) this.attachments = [];
    if (this.words.length > WORDS_KEPT_MAX) this.resize(WORDS_INITIAL);
  }

  private turn(): void {
    this.close();
    this.reserve(Size.PageCounts + Size.PageWords + Size.FloatWords);
    this.skip(Size.PageCounts);
    this.start = this.length;
    this.end = this.start + Size.PageWords;
  }

  private dropPage(): void {
    this.end = NO_PAGE;
    this.tinyLength = 0;
    this.joined = '';
  }

  /** Passes over words that are no values. */
  private skip(count: number): void {
    this.length += count;
    this.uncounted += count;
  }

  private reserve(count: number): void {
    if (this.length + count > this.words.length) this.resize(2 * this.length + count);
  }

  private resize(capacity: number): void {
    const words = new Int32Array(capacity);
    words.set(this.words.subarray(0, this.length));
    this.words = words;
    this.text = new Uint16Array(words.buffer);
    this.bytes = Buffer.from(words.buffer);
  }
}
