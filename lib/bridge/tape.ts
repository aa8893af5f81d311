/** A call's arguments on their way to Rust. */

import type { Attachment } from './native.js';
import { Pages, Tag } from './pages.js';
import { type Item, Scrutiny, Walk } from './walk.js';

export { Bytes } from './walk.js';

/** A place in a list, and the header of the string or number in it. */
const ITEM_BYTES = 32;
/** A shape and its list of keys, or a key's share of them. */
const DEFINITION_BYTES = 128;

/** V8 takes no notes of a function's first few calls. */
const REHEARSALS = 12;
const SAMPLE_STRINGS = [' '.repeat(20), ' '.repeat(300)];

/** What the binding takes: the first `length` of the words, and what travels beside them. */
export type Sealed = [words: Int32Array, length: number, attachments: Attachment[]];

/** What was read of one value, with a high estimate of the memory that it holds. */
export interface Recording {
  items: Item[];
  bytes: number;
}

export class Tape {
  private readonly pages = new Pages();
  private readonly walk = new Walk(this.pages);

  /** About how many code units would cross. */
  get size(): number {
    return this.pages.units + this.pages.length;
  }

  get attachments(): readonly Attachment[] {
    return this.pages.attachments;
  }

  /** Every array and object on the tape, in the order that they start. A reply names them by index. */
  get origins(): readonly object[] {
    return this.walk.origins ?? [];
  }

  set scrutiny(scrutiny: Scrutiny) {
    this.walk.scrutiny = scrutiny;
  }

  /** Lets a reply hand back the caller's objects, at the cost of listing them. It must come before any value. */
  keepOrigins(): void {
    this.walk.origins = [];
  }

  append(value: unknown): void {
    this.walk.read(value);
  }

  /** Appends a value, and gives the very items that it was written from unless they would hold over `bytesMax`. */
  record(value: unknown, bytesMax: number): Recording | undefined {
    const { pages, walk } = this;
    const { units } = pages;
    const { usedSize } = walk.shapes;
    const count = walk.record(value);
    const bytes = count * ITEM_BYTES + (walk.shapes.usedSize - usedSize) * DEFINITION_BYTES + (pages.units - units) * 2;
    return bytes <= bytesMax ? { items: walk.items.slice(0, count), bytes } : undefined;
  }

  /** Ends the tape. An object's shape is known only after its members, so the shapes go last. */
  seal(): Sealed {
    const { pages } = this;
    const valuesEnd = pages.close();
    const shapes = this.walk.shapes.used;
    for (let number = 0; number < shapes.length; number++) {
      const { keys } = shapes[number];
      pages.startArgument();
      pages.head(Tag.Array, keys.length);
      for (let key = 0; key < keys.length; key++) pages.string(keys[key]);
    }
    const length = pages.close();
    pages.words[0] = valuesEnd;
    return [pages.words, length, pages.attachments];
  }

  /** Empties it for another batch of the same call. */
  clear(): void {
    this.pages.clear();
    this.walk.shapes.clear();
  }

  /** Empties it, and lets go of all that is the caller's. */
  release(): void {
    this.clear();
    this.walk.release();
  }
}

/**
 * A tape that has been down each usual path. V8 throws away its compiled walk whenever that first takes a new one, and
 * now and then the walk stays at half its speed for good.
 */
function rehearsedTape(): Tape {
  const tape = new Tape();
  for (let round = 0; round < REHEARSALS; round++) {
    const sample = [
      { [`key${round % 3}`]: 'tiny' },
      { other: [0.5, 0, 1, true, false, null, undefined] },
      ...SAMPLE_STRINGS,
    ];
    tape.scrutiny = round % 2 === 0 ? Scrutiny.Arrays : Scrutiny.None;
    tape.keepOrigins();
    tape.record(sample, 0);
    tape.release();
  }
  return tape;
}

let idle: Tape | undefined = rehearsedTape();

/** Lends `use` an empty tape. A getter that calls back into us meanwhile gets a tape of its own. */
export function withTape<Result>(use: (tape: Tape) => Result, scrutiny = Scrutiny.None): Result {
  const tape = idle ?? new Tape();
  idle = undefined;
  try {
    tape.scrutiny = scrutiny;
    return use(tape);
  } finally {
    tape.release();
    idle = tape;
  }
}
