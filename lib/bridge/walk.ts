/** Reads the caller's values, each property once, onto pages. */

import { type Pages, Tag } from './pages.js';
import { Shape, Shapes, UNNUMBERED } from './shapes.js';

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

/** Marks an artifact's content. Any other binary data is a value that JSON cannot hold. */
export class Bytes {
  constructor(readonly content: Uint8Array) {}
}

/** Stands in a recording for whatever is not a primitive of JSON's. An object's members or an array's items follow it. */
export type Item = string | number | boolean | null | undefined | Shape;

/** Followed by the number of items. */
export const ARRAY = new Shape(Tag.Array, []);
/** Nothing matches it. */
const NOT_JSON = new Shape(Tag.Constant, []);

/** Looking for cycles is slow, so until a walk meets a fault it looks at only one level in this many. */
const CAREFUL_LEVELS = 32;
const DEPTH_MAX = 16 * CAREFUL_LEVELS;
const ITEMS_KEPT_MAX = 1 << 20;
const NOT_RECORDING = -1;

/** Inside `for…in` V8 compiles this away, unlike `Object.hasOwn`. */
const isOwn = Object.prototype.hasOwnProperty;

export class Walk {
  /** The value last recorded, as a flat list that holds none of the caller's objects. */
  items: Item[] = [undefined];
  /** Every array and object, in the order that they start. Not kept if this is `undefined`. */
  origins: object[] | undefined;
  scrutiny = Scrutiny.None;
  readonly shapes = new Shapes();
  private recorded = NOT_RECORDING;
  private itemsUsed = 0;
  /** The containers that are open, or known to hold a cycle or too deep a value. */
  private readonly unsound = new Map<object, Constant>();
  private faults = 0;
  private lastFault = Constant.Cycle;

  constructor(private readonly pages: Pages) {}

  read(value: unknown): void {
    this.pages.startArgument();
    this.value(value, 0);
    this.forgetFaults();
  }

  /** Reads a value into `items` too, and says how many it made. */
  record(value: unknown): number {
    this.recorded = 0;
    this.read(value);
    const count = this.recorded;
    this.recorded = NOT_RECORDING;
    this.itemsUsed = Math.max(this.itemsUsed, count);
    return count;
  }

  /** Lets go of the caller's values, also after a read that threw. */
  release(): void {
    const used = Math.max(this.itemsUsed, this.recorded);
    if (used > ITEMS_KEPT_MAX) this.items = [undefined];
    else if (used > 0) this.items.fill(undefined, 0, used);
    this.itemsUsed = 0;
    this.recorded = NOT_RECORDING;
    this.origins = undefined;
    this.forgetFaults();
  }

  private forgetFaults(): void {
    if (this.unsound.size > 0) this.unsound.clear();
    this.faults = 0;
  }

  private value(value: unknown, depth: number): void {
    if (typeof value === 'string') this.pages.string(value);
    else if (typeof value === 'number') this.pages.number(value);
    else if (typeof value === 'boolean') this.pages.head(Tag.Constant, value ? Constant.True : Constant.False);
    else {
      if (typeof value !== 'object' || value === null) this.rare(value);
      else if ((depth === 0 || depth % CAREFUL_LEVELS !== 0) && this.faults === 0) this.container(value, depth);
      else this.containerCarefully(value, depth);
      return;
    }
    if (this.recorded !== NOT_RECORDING) this.items[this.recorded++] = value;
  }

  private rare(value: unknown): void {
    if (value === null) this.constant(Constant.Null, null);
    else if (value === undefined) this.constant(Constant.Undefined, undefined);
    else if (typeof value === 'function') this.constant(Constant.Function, NOT_JSON);
    else this.constant(typeof value === 'symbol' ? Constant.Symbol : Constant.Bigint, NOT_JSON);
  }

  private constant(constant: Constant, item: Item): void {
    this.pages.head(Tag.Constant, constant);
    if (this.recorded !== NOT_RECORDING) this.items[this.recorded++] = item;
  }

  private containerCarefully(value: object, depth: number): void {
    const fault = depth === DEPTH_MAX ? Constant.TooDeep : this.unsound.get(value);
    if (fault !== undefined) {
      this.faults++;
      this.lastFault = fault;
      this.constant(fault, NOT_JSON);
      return;
    }
    const faultsBefore = this.faults;
    this.unsound.set(value, Constant.Cycle);
    this.container(value, depth);
    if (this.faults === faultsBefore) this.unsound.delete(value);
    else this.unsound.set(value, this.lastFault);
  }

  private container(value: object, depth: number): void {
    if (this.scrutiny === Scrutiny.Properties && concealsProperty(value)) this.constant(Constant.Concealed, NOT_JSON);
    else if (Array.isArray(value)) this.array(value, depth);
    else this.object(value, depth);
  }

  private array(array: unknown[], depth: number): void {
    const count = array.length;
    this.pages.checkRoom(count);
    const isPlain =
      Object.getPrototypeOf(array) === Array.prototype &&
      (this.scrutiny === Scrutiny.None || Object.values(array).length <= count);
    this.origins?.push(array);
    this.pages.head(isPlain ? Tag.Array : Tag.ExoticArray, count);
    if (this.recorded !== NOT_RECORDING) {
      this.items[this.recorded++] = isPlain ? ARRAY : NOT_JSON;
      this.items[this.recorded++] = count;
    }
    for (let index = 0; index < count; index++) this.value(array[index], depth + 1);
  }

  private object(object: object, depth: number): void {
    const { pages, shapes, recorded } = this;
    const prototype: unknown = Object.getPrototypeOf(object);
    const tag = prototype === Object.prototype || prototype === null ? Tag.Object : Tag.Instance;
    if (tag === Tag.Instance && (object instanceof Bytes || ArrayBuffer.isView(object))) {
      if (object instanceof Bytes && recorded === NOT_RECORDING) pages.attach(object.content);
      else this.constant(Constant.Binary, NOT_JSON);
      return;
    }
    this.origins?.push(object);
    const recent = shapes.recent[depth] ?? shapes.root;
    const guess = recent.successor;
    const at = pages.head(tag, 0);
    if (recorded !== NOT_RECORDING) this.items[this.recorded++] = guess;
    /** Only once they differ from the guess. */
    let keys: string[] | undefined;
    let count = 0;
    for (const key in object) {
      if (!isOwn.call(object, key)) continue;
      if (keys !== undefined || count === guess.keys.length || key !== guess.keys[count]) {
        keys ??= guess.keys.slice(0, count);
        keys.push(key);
      }
      count++;
      this.value((object as Record<string, unknown>)[key], depth + 1);
    }
    let shape = guess;
    if (keys !== undefined || count !== guess.keys.length || tag !== guess.tag) {
      recent.successor = shape = shapes.find(tag, keys ?? guess.keys.slice(0, count));
      if (recorded !== NOT_RECORDING) this.items[recorded] = shape;
    }
    if (shape.number === UNNUMBERED) shapes.use(shape);
    pages.replaceHead(at, tag, shape.number);
    pages.units += shape.units;
    if (shape !== recent) shapes.recent[depth] = shape;
  }
}

/** Finds a getter without building a descriptor. TypeScript does not declare it. */
const getterOf = (Object.prototype as { __lookupGetter__(key: string): unknown }).__lookupGetter__;

function concealsProperty(container: object): boolean {
  const keys = Object.keys(container);
  if (Object.getOwnPropertyNames(container).length !== keys.length + (Array.isArray(container) ? 1 : 0)) return true;
  if (Object.getOwnPropertySymbols(container).length > 0) return true;
  return keys.some((key) => getterOf.call(container, key) !== undefined);
}
