/**
 * Builds JavaScript values from the replies that `src/wire/reply.rs` writes.
 *
 * No object here comes from `JSON.parse`, which in some Node 24 releases returns the wrong key where one holds an escape.
 */

import { keysOf } from './keys.js';
import type { Chunk } from './native.js';
import type { Tape } from './tape.js';

const enum Step {
  Shape,
  Item,
  Fill,
  Alias,
}

const enum Tag {
  Undefined,
  Null,
  False,
  True,
  Float,
  Integer,
  Ascii,
  Utf16,
  Array,
  Object,
  Slot,
  Bytes,
  Origin,
  Attachment,
}

/** The container that is being filled at one depth. Making one of these for each would be most of a read's garbage. */
class Open {
  container: object = this;
  /** An array has none. */
  keys: readonly string[] | undefined;
  count = 0;
  filled = 0;
  inner: Open | undefined;

  constructor(readonly outer: Open | undefined) {}
}

const CONSTANTS = [undefined, null, false, true];
const float = new Float64Array(1);
const floatBytes = new Uint8Array(float.buffer);
const NO_BYTES: Uint8Array = Buffer.alloc(0);

/**
 * Makers of plain objects, by number of keys. V8 fits a constructor's objects to the properties that its first few get,
 * while `{}` has room for four and keeps the rest in a second allocation.
 */
const SIZED = Array.from({ length: 16 }, () => {
  // biome-ignore lint/complexity/useArrowFunction: an arrow is no constructor
  const maker: object = Object.assign(function () {}, { prototype: Object.prototype });
  return maker as new () => object;
});

/** V8 takes `[]` for a list of small integers, and would compile the reader again when it turns out not to be. */
const listOfAnything = <Item>() => [undefined].slice(1) as Item[];

export class ReplyReader {
  readonly items: unknown[] = listOfAnything();
  private readonly shapes: (readonly string[])[] = listOfAnything();
  /** The shapes of the value being read, by its own numbering. */
  private readonly ownShapes: (readonly string[])[] = listOfAnything();
  private readonly slots: unknown[] = listOfAnything();
  /** Stands outside every container. */
  private readonly top = new Open(undefined);
  private tape = NO_BYTES;
  private ascii = '';
  private utf16 = '';
  private at = 0;
  private asciiAt = 0;
  private utf16At = 0;

  /**
   * @param frozen whether to freeze every array and object
   * @param request the tape whose objects and long strings the reply may hand back
   */
  constructor(
    private readonly frozen: boolean,
    private readonly request?: Tape,
  ) {}

  read(chunk: Chunk): void {
    this.tape = chunk[0];
    this.ascii = chunk[1];
    this.utf16 = chunk[2];
    this.at = this.asciiAt = this.utf16At = 0;
    while (this.at < this.tape.length) this.step();
  }

  private step(): void {
    const step: Step = this.tape[this.at++];
    if (step === Step.Item) this.items.push(this.shapedValue());
    else if (step === Step.Fill) this.slots[this.number()] = this.shapedValue();
    else if (step === Step.Alias) this.slots[this.number()] = this.slots[this.number()];
    else this.shapes.push(keysOf(this.value() as string));
  }

  private number(): number {
    let byte = this.tape[this.at++];
    let number = byte & 0x7f;
    for (let shift = 7; byte >= 0x80; shift += 7) {
      byte = this.tape[this.at++];
      number |= (byte & 0x7f) << shift;
    }
    return number;
  }

  private shapedValue(): unknown {
    const count = this.number();
    for (let index = 0; index < count; index++) this.ownShapes[index] = this.shapes[this.number()];
    return this.value();
  }

  /**
   * One loop over local variables. V8 runs that well before it has compiled it, and compiles it in a fraction of the
   * time that methods which call each other take. Both count when a new process reads a whole Session.
   */
  private value(): unknown {
    const { tape, ascii, utf16, ownShapes, slots, frozen } = this;
    let { at, asciiAt, utf16At } = this;
    let open = this.top;
    for (;;) {
      const tag: Tag = tape[at++];
      let number = 0;
      for (let shift = 0, byte = tag >= Tag.Integer ? 0x80 : 0; byte >= 0x80; shift += 7) {
        byte = tape[at++];
        number |= (byte & 0x7f) << shift;
      }
      let value: unknown;
      if (tag === Tag.Ascii) {
        value = ascii.substring(asciiAt, asciiAt + number);
        asciiAt += number;
      } else if (tag === Tag.Integer) {
        value = number;
      } else if (tag === Tag.Slot) {
        value = slots[number];
      } else if (tag === Tag.Object || tag === Tag.Array) {
        const keys = tag === Tag.Object ? ownShapes[number] : undefined;
        const count = keys === undefined ? number : keys.length;
        const container = keys === undefined ? new Array<unknown>(count) : new (SIZED[count] ?? Object)();
        if (count > 0) {
          open.inner ??= new Open(open);
          open = open.inner;
          open.container = container;
          open.keys = keys;
          open.count = count;
          open.filled = 0;
          continue;
        }
        value = frozen ? Object.freeze(container) : container;
      } else if (tag <= Tag.True) {
        value = CONSTANTS[tag];
      } else if (tag === Tag.Float) {
        for (let index = 0; index < 8; index++) floatBytes[index] = tape[at++];
        value = float[0];
      } else if (tag === Tag.Utf16) {
        value = utf16.substring(utf16At, utf16At + number);
        utf16At += number;
      } else if (tag === Tag.Bytes) {
        value = tape.subarray(at, at + number);
        at += number;
      } else {
        value = this.fromRequest(tag, number);
      }

      // The value takes its place, and so does each container that it completes.
      for (; open.outer !== undefined; open = open.outer) {
        const { container, keys } = open;
        const index = open.filled++;
        if (keys === undefined) (container as unknown[])[index] = value;
        else if (keys[index] === '__proto__') defineProto(container, value);
        else (container as Record<string, unknown>)[keys[index]] = value;
        if (index + 1 < open.count) break;
        value = frozen ? Object.freeze(container) : container;
      }
      if (open.outer !== undefined) continue;
      this.at = at;
      this.asciiAt = asciiAt;
      this.utf16At = utf16At;
      return value;
    }
  }

  private fromRequest(tag: Tag, number: number): unknown {
    if (tag === Tag.Origin) return this.request?.origins[number];
    if (tag === Tag.Attachment) return this.request?.attachments[number];
    throw new Error(`A reply holds the unknown tag ${tag}`);
  }
}

/** The value of a reply that has one, in one chunk. */
export function onlyValue<Value>(chunk: Chunk, request?: Tape): Value {
  const reader = new ReplyReader(false, request);
  reader.read(chunk);
  return reader.items[0] as Value;
}

/** Assigning to `__proto__` would set the prototype. */
function defineProto(object: object, value: unknown): void {
  Object.defineProperty(object, '__proto__', { value, enumerable: true, writable: true, configurable: true });
}
