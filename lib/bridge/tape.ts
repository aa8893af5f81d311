/** Flattens JavaScript values into the tape that `src/wire/tape.rs` reads. */

import type { Attachment } from './native.js';

const enum Tag {
  Constant,
  Integer,
  Float,
  String,
  Attachment,
  Array,
  ExoticArray,
  Object,
  Instance,
  Shape,
}

const enum Constant {
  Undefined,
  Null,
  False,
  True,
  Function,
  Symbol,
  Bigint,
  Binary,
  Cycle,
  TooDeep,
  Concealed,
}

/** How hard a walk looks for what JSON would silently drop. Each level costs more and includes the one before. */
export const enum Scrutiny {
  None,
  /** An array's extra properties. */
  Arrays,
  /** Getters, symbol keys and keys that are not enumerable. */
  Properties,
}

/** A head with this number is followed by the real one. */
const WIDE = 0xfff;
const INLINE_UNITS_MAX = 96;
const DEPTH_MAX = 512;
const WORDS_INITIAL = 1 << 16;
const WORDS_KEPT_MAX = 1 << 22;
/** Ends the walk of a value that shares its parts so often that it would never finish. */
const WORDS_MAX = 1 << 28;
const SHAPES_PER_FIRST_KEY_MAX = 8;

const float = new Float64Array(1);
const floatWords = new Uint16Array(float.buffer);
const TOO_DEEP = Symbol('too deep');

/** Marks an artifact's content. Any other binary data is a value that JSON cannot hold. */
export class Bytes {
  constructor(readonly content: Uint8Array) {}
}

interface Shape {
  keys: string[];
  number: number;
}

export class Tape {
  words = new Uint16Array(WORDS_INITIAL);
  length = 0;
  attachments: Attachment[] = [];
  /** Every array and object on the tape, in the order that they start. A reply names them by index. */
  origins: object[] = [];
  private shapes = new Map<string | undefined, Shape[]>();
  private shapeCount = 0;
  /** Only in a second, careful walk: the containers that are open, or known to hold a cycle or too deep a value. */
  private unsound: Map<object, Constant> | undefined;
  private scrutiny = Scrutiny.None;
  private faults = 0;
  private lastFault = Constant.Cycle;

  write(values: readonly unknown[], scrutiny: Scrutiny): void {
    this.scrutiny = scrutiny;
    try {
      for (const value of values) this.value(value, 0);
    } catch (error) {
      // Looking for cycles costs every walk, so it is done only after one has gone too far.
      if (error !== TOO_DEEP) throw error;
      this.clear();
      this.unsound = new Map();
      for (const value of values) this.value(value, 0);
    }
  }

  clear(): void {
    if (this.words.length > WORDS_KEPT_MAX) this.words = new Uint16Array(WORDS_INITIAL);
    this.length = 0;
    this.attachments = [];
    this.origins = [];
    if (this.shapeCount > 0) this.shapes = new Map();
    this.shapeCount = 0;
    this.unsound = undefined;
  }

  private grow(): void {
    if (this.words.length >= WORDS_MAX) {
      throw this.unsound ? new RangeError('The value is too large to read: over 512 MiB of structure') : TOO_DEEP;
    }
    const words = new Uint16Array(this.words.length * 2);
    words.set(this.words);
    this.words = words;
  }

  /** Writes a head, and makes room for an inline string or a float after it. */
  private head(tag: Tag, number: number): void {
    if (this.length + INLINE_UNITS_MAX + 3 > this.words.length) this.grow();
    if (number < WIDE) {
      this.words[this.length++] = (number << 4) | tag;
      return;
    }
    this.words[this.length++] = (WIDE << 4) | tag;
    this.words[this.length++] = number;
    this.words[this.length++] = number >>> 16;
  }

  private value(value: unknown, depth: number): void {
    if (typeof value === 'string') this.string(value);
    else if (typeof value === 'number') this.number(value);
    else if (typeof value !== 'object' || value === null) this.head(Tag.Constant, constantOf(value));
    else if (this.unsound) this.containerCarefully(value, depth, this.unsound);
    else if (depth === DEPTH_MAX) throw TOO_DEEP;
    else this.container(value, depth);
  }

  private string(text: string): void {
    const count = text.length;
    if (count > INLINE_UNITS_MAX) {
      // A tool result often holds its text twice in a row: as the result and as the projection.
      if (this.attachments.at(-1) !== text) this.attachments.push(text);
      this.head(Tag.Attachment, this.attachments.length - 1);
      return;
    }
    this.head(Tag.String, count);
    const { words, length } = this;
    for (let index = 0; index < count; index++) words[length + index] = text.charCodeAt(index);
    this.length = length + count;
  }

  private number(number: number): void {
    if (Object.is(number >>> 0, number)) {
      this.head(Tag.Integer, number);
      return;
    }
    this.head(Tag.Float, 0);
    float[0] = number;
    for (let index = 0; index < 4; index++) this.words[this.length++] = floatWords[index];
  }

  private containerCarefully(value: object, depth: number, unsound: Map<object, Constant>): void {
    const fault = depth === DEPTH_MAX ? Constant.TooDeep : unsound.get(value);
    if (fault !== undefined) {
      this.faults++;
      this.lastFault = fault;
      this.head(Tag.Constant, fault);
      return;
    }
    const faultsBefore = this.faults;
    unsound.set(value, Constant.Cycle);
    this.container(value, depth);
    if (this.faults === faultsBefore) unsound.delete(value);
    else unsound.set(value, this.lastFault);
  }

  private container(value: object, depth: number): void {
    const prototype: unknown = Object.getPrototypeOf(value);
    if (this.scrutiny === Scrutiny.Properties && concealsProperty(value)) {
      this.head(Tag.Constant, Constant.Concealed);
    } else if (Array.isArray(value)) {
      const count = value.length;
      const plain =
        prototype === Array.prototype && (this.scrutiny === Scrutiny.None || Object.values(value).length <= count);
      this.origins.push(value);
      this.head(plain ? Tag.Array : Tag.ExoticArray, count);
      for (let index = 0; index < count; index++) this.value(value[index], depth + 1);
    } else if (prototype === Object.prototype || prototype === null) {
      this.members(Tag.Object, value, depth);
    } else if (value instanceof Bytes) {
      this.head(Tag.Attachment, this.attachments.push(value.content) - 1);
    } else if (ArrayBuffer.isView(value)) {
      this.head(Tag.Constant, Constant.Binary);
    } else {
      this.members(Tag.Instance, value, depth);
    }
  }

  private members(tag: Tag, object: object, depth: number): void {
    const keys = Object.keys(object);
    this.origins.push(object);
    this.head(tag, this.shapeNumber(keys));
    for (const key of keys) this.value((object as Record<string, unknown>)[key], depth + 1);
  }

  private shapeNumber(keys: string[]): number {
    const candidates = this.shapes.get(keys[0]) ?? [];
    for (const shape of candidates) {
      if (shape.keys.length === keys.length && shape.keys.every((key, index) => key === keys[index])) {
        return shape.number;
      }
    }
    if (candidates.unshift({ keys, number: this.shapeCount }) > SHAPES_PER_FIRST_KEY_MAX) candidates.pop();
    this.shapes.set(keys[0], candidates);
    this.head(Tag.Shape, keys.length);
    for (const key of keys) this.string(key);
    return this.shapeCount++;
  }
}

function concealsProperty(container: object): boolean {
  return Reflect.ownKeys(container).some((key) => {
    if (key === 'length' && Array.isArray(container)) return false;
    const property = Object.getOwnPropertyDescriptor(container, key);
    return typeof key === 'symbol' || !property?.enumerable || !('value' in property);
  });
}

function constantOf(value: unknown): Constant {
  if (typeof value === 'boolean') return value ? Constant.True : Constant.False;
  if (value === null) return Constant.Null;
  if (value === undefined) return Constant.Undefined;
  if (typeof value === 'function') return Constant.Function;
  return typeof value === 'symbol' ? Constant.Symbol : Constant.Bigint;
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
