/** Reads the caller's values, each property once, into a flat list that holds none of their objects. */

/** What a head on the tape announces. `src/wire/tape.rs` reads the same ones. */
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
  Shape,
}

export const enum Constant {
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

/** Marks an artifact's content. Any other binary data is a value that JSON cannot hold. */
export class Bytes {
  constructor(readonly content: Uint8Array) {}
}

/** Stands in the list for whatever is not a primitive of JSON's. An object's members or an array's items follow it. */
export class Head {
  /** The code units of the keys. */
  readonly units: number;

  /** @param number an object's shape, a constant or an attachment; `COUNTED` if the next item in the list says */
  constructor(
    readonly tag: Tag,
    readonly number: number,
    readonly keys: readonly string[] = [],
  ) {
    this.units = keys.reduce((units, key) => units + key.length, 0);
  }
}

export type Item = string | number | boolean | null | undefined | Head;

export const COUNTED = -1;
export const ARRAY = new Head(Tag.Array, COUNTED);
const EXOTIC_ARRAY = new Head(Tag.ExoticArray, COUNTED);
const SHAPE = new Head(Tag.Shape, COUNTED);
const NO_SHAPE = new Head(Tag.Shape, 0);

/** Looking for cycles is slow, so until a walk meets a fault it looks at only one level in this many. */
const CAREFUL_LEVELS = 32;
const DEPTH_MAX = 16 * CAREFUL_LEVELS;
/** Ends the walk of a value that shares its parts so often that its JSON would fill the memory. */
const ITEMS_MAX = 1 << 25;
const ITEMS_KEPT_MAX = 1 << 20;
const SHAPES_PER_FIRST_KEY_MAX = 8;

/** Inside `for…in` V8 compiles this away, unlike `Object.hasOwn`. */
const isOwn = Object.prototype.hasOwnProperty;

export class Walk {
  /** The value last read, up to `length`. */
  items: Item[] = [undefined];
  length = 0;
  /** The keys of each shape that is new in that value. */
  definitions: Item[] = [];
  /** Every array and object, in the order that they start. Not kept if this is `undefined`. */
  origins: object[] | undefined;
  attachments: (string | Uint8Array)[] = [];
  scrutiny = Scrutiny.None;
  private shapes = new Map<string | undefined, Head[]>();
  /** The shape last met at each depth, and by each shape's number the one that last followed it. Values repeat. */
  private recentShapes: Head[] = [];
  private successors: Head[] = [];
  /** The containers that are open, or known to hold a cycle or too deep a value. */
  private readonly unsound = new Map<object, Constant>();
  private faults = 0;
  private lastFault = Constant.Cycle;

  read(value: unknown): void {
    this.dropValue();
    this.length = this.value(value, 0, 0);
  }

  /** Lets go of the caller's strings. */
  private dropValue(): void {
    const { items, length } = this;
    if (items.length > ITEMS_KEPT_MAX || length < 0) this.items = [undefined];
    else for (let at = 0; at < length; at++) items[at] = undefined;
    // Until a read ends there is no telling how far it wrote.
    this.length = -1;
    if (this.definitions.length > 0) this.definitions = [];
    if (this.unsound.size > 0) this.unsound.clear();
    this.faults = 0;
  }

  clear(): void {
    this.dropValue();
    this.length = 0;
    this.origins = undefined;
    this.attachments = [];
    if (this.successors.length === 0) return;
    this.shapes = new Map();
    this.recentShapes = [];
    this.successors = [];
  }

  /** Each of these puts a value at `at`, and says where the next one goes. */
  private value(value: unknown, at: number, depth: number): number {
    if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') {
      this.items[at] = value;
      return at + 1;
    }
    if (typeof value !== 'object' || value === null) return this.rare(value, at);
    return (depth === 0 || depth % CAREFUL_LEVELS !== 0) && this.faults === 0
      ? this.container(value, at, depth)
      : this.containerCarefully(value, at, depth);
  }

  private rare(value: unknown, at: number): number {
    if (typeof value === 'function') return this.refuse(Constant.Function, at);
    if (typeof value === 'symbol') return this.refuse(Constant.Symbol, at);
    if (typeof value === 'bigint') return this.refuse(Constant.Bigint, at);
    this.items[at] = value === null ? null : undefined;
    return at + 1;
  }

  private refuse(what: Constant, at: number): number {
    this.items[at] = new Head(Tag.Constant, what);
    return at + 1;
  }

  private containerCarefully(value: object, at: number, depth: number): number {
    const fault = depth === DEPTH_MAX ? Constant.TooDeep : this.unsound.get(value);
    if (fault !== undefined) {
      this.faults++;
      this.lastFault = fault;
      return this.refuse(fault, at);
    }
    const faultsBefore = this.faults;
    this.unsound.set(value, Constant.Cycle);
    const end = this.container(value, at, depth);
    if (this.faults === faultsBefore) this.unsound.delete(value);
    else this.unsound.set(value, this.lastFault);
    return end;
  }

  private container(value: object, start: number, depth: number): number {
    if (this.scrutiny === Scrutiny.Properties && concealsProperty(value)) return this.refuse(Constant.Concealed, start);
    if (Array.isArray(value)) {
      const count = value.length;
      const isPlain =
        Object.getPrototypeOf(value) === Array.prototype &&
        (this.scrutiny === Scrutiny.None || Object.values(value).length <= count);
      if (start + count > ITEMS_MAX) throw tooManyValues();
      this.origins?.push(value);
      this.items[start] = isPlain ? ARRAY : EXOTIC_ARRAY;
      this.items[start + 1] = count;
      let at = start + 2;
      for (let index = 0; index < count; index++) at = this.value(value[index], at, depth + 1);
      return at;
    }

    const prototype: unknown = Object.getPrototypeOf(value);
    const tag = prototype === Object.prototype || prototype === null ? Tag.Object : Tag.Instance;
    if (tag === Tag.Instance && (value instanceof Bytes || ArrayBuffer.isView(value))) return this.binary(value, start);
    if (start > ITEMS_MAX) throw tooManyValues();
    this.origins?.push(value);
    const recent = this.recentShapes[depth] ?? NO_SHAPE;
    const guess = recent === NO_SHAPE ? recent : this.successors[recent.number];
    this.items[start] = guess;
    /** Only once they differ from the guess. */
    let keys: string[] | undefined;
    let count = 0;
    let at = start + 1;
    for (const key in value) {
      if (!isOwn.call(value, key)) continue;
      if (keys !== undefined || count === guess.keys.length || key !== guess.keys[count]) {
        keys ??= guess.keys.slice(0, count);
        keys.push(key);
      }
      count++;
      at = this.value((value as Record<string, unknown>)[key], at, depth + 1);
    }
    let shape = guess;
    if (keys !== undefined || count !== guess.keys.length || tag !== guess.tag) {
      this.items[start] = shape = this.shapeOf(tag, keys ?? guess.keys.slice(0, count));
      if (recent !== NO_SHAPE) this.successors[recent.number] = shape;
    }
    if (shape !== recent) this.recentShapes[depth] = shape;
    return at;
  }

  private binary(value: object, at: number): number {
    if (!(value instanceof Bytes)) return this.refuse(Constant.Binary, at);
    this.items[at] = new Head(Tag.Attachment, this.attachments.push(value.content) - 1);
    return at + 1;
  }

  private shapeOf(tag: Tag, keys: string[]): Head {
    const alike = this.shapes.get(keys[0]) ?? [];
    for (const shape of alike) if (shape.tag === tag && areEqual(shape.keys, keys)) return shape;
    const shape = new Head(tag, this.successors.length, keys);
    this.successors.push(shape);
    this.definitions.push(SHAPE, keys.length);
    for (const key of keys) this.definitions.push(key);
    if (alike.push(shape) > SHAPES_PER_FIRST_KEY_MAX) alike.shift();
    this.shapes.set(keys[0], alike);
    return shape;
  }
}

function tooManyValues(): RangeError {
  return new RangeError('The value is too large: it holds over 2^25 values');
}

function areEqual(left: readonly string[], right: readonly string[]): boolean {
  if (left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (left[index] !== right[index]) return false;
  return true;
}

/** Finds a getter without building a descriptor. TypeScript does not declare it. */
const getterOf = (Object.prototype as { __lookupGetter__(key: string): unknown }).__lookupGetter__;

function concealsProperty(container: object): boolean {
  const keys = Object.keys(container);
  if (Object.getOwnPropertyNames(container).length !== keys.length + (Array.isArray(container) ? 1 : 0)) return true;
  if (Object.getOwnPropertySymbols(container).length > 0) return true;
  return keys.some((key) => getterOf.call(container, key) !== undefined);
}
