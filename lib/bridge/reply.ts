/**
 * Builds JavaScript values from the replies that `src/wire/reply.rs` writes.
 *
 * Nothing here goes through `JSON.parse`, which in some Node 24 releases returns the wrong key where one holds an escape.
 */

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

const float = new Float64Array(1);
const floatBytes = new Uint8Array(float.buffer);
const NO_BYTES: Uint8Array = Buffer.alloc(0);

export class ReplyReader {
  readonly items: unknown[] = [];
  private readonly shapes: string[][] = [];
  /** The shapes of the value being read, by its own numbering. */
  private readonly ownShapes: string[][] = [];
  private readonly slots: unknown[] = [];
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
    else this.shapes.push(this.list(this.number()) as string[]);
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

  private value(): unknown {
    const tag: Tag = this.tape[this.at++];
    switch (tag) {
      case Tag.Undefined:
        return undefined;
      case Tag.Null:
        return null;
      case Tag.False:
        return false;
      case Tag.True:
        return true;
      case Tag.Float:
        for (let index = 0; index < 8; index++) floatBytes[index] = this.tape[this.at++];
        return float[0];
      case Tag.Integer:
        return this.number();
      case Tag.Ascii: {
        const start = this.asciiAt;
        this.asciiAt += this.number();
        return this.ascii.substring(start, this.asciiAt);
      }
      case Tag.Utf16: {
        const start = this.utf16At;
        this.utf16At += this.number();
        return this.utf16.substring(start, this.utf16At);
      }
      case Tag.Array: {
        const array = this.list(this.number());
        return this.frozen ? Object.freeze(array) : array;
      }
      case Tag.Object: {
        const object = this.object(this.ownShapes[this.number()]);
        return this.frozen ? Object.freeze(object) : object;
      }
      case Tag.Slot:
        return this.slots[this.number()];
      case Tag.Bytes: {
        const length = this.number();
        this.at += length;
        return this.tape.subarray(this.at - length, this.at);
      }
      case Tag.Origin:
        return this.request?.origins[this.number()];
      case Tag.Attachment:
        return this.request?.attachments[this.number()];
      default:
        throw new Error(`A reply holds the unknown tag ${tag}`);
    }
  }

  private list(count: number): unknown[] {
    const list = new Array<unknown>(count);
    for (let index = 0; index < count; index++) list[index] = this.value();
    return list;
  }

  private object(keys: string[]): object {
    const object: Record<string, unknown> = {};
    for (const key of keys) {
      const value = this.value();
      // Assigning to `__proto__` would set the prototype.
      if (key !== '__proto__') object[key] = value;
      else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
    }
    return object;
  }
}
