/** The lists of keys that walks have met. They outlive a tape, since making them anew would be half of a small call. */

import { Tag } from './pages.js';

export const UNNUMBERED = -1;
const PER_FIRST_KEY_MAX = 8;
/** In shapes and keys counted together, and in code units. */
const KEPT_SIZE_MAX = 4096;
const KEPT_UNITS_MAX = 1 << 16;

export class Shape {
  /** The code units of the keys. */
  readonly units: number;
  /** On the tape that is being written. */
  number = UNNUMBERED;
  /** The one that last followed it at the same depth. Values repeat. */
  successor: Shape = this;

  constructor(
    readonly tag: Tag,
    readonly keys: readonly string[],
  ) {
    this.units = keys.reduce((units, key) => units + key.length, 0);
  }
}

export class Shapes {
  /** Those on the tape, by number. */
  used: Shape[] = [];
  /** They and their keys, counted together. */
  usedSize = 0;
  /** The one last met at each depth. */
  recent: Shape[] = [];
  /** Comes before the first. */
  readonly root = new Shape(Tag.Constant, []);
  private byFirstKey = new Map<string | undefined, Shape[]>();
  private all: Shape[] = [this.root];
  private size = 0;
  private units = 0;

  find(tag: Tag, keys: string[]): Shape {
    const alike = this.byFirstKey.get(keys[0]) ?? [];
    for (const shape of alike) if (shape.tag === tag && areEqual(shape.keys, keys)) return shape;
    const shape = new Shape(tag, keys);
    if (alike.push(shape) > PER_FIRST_KEY_MAX) alike.shift();
    this.byFirstKey.set(keys[0], alike);
    this.all.push(shape);
    this.size += 1 + keys.length;
    this.units += shape.units;
    return shape;
  }

  use(shape: Shape): void {
    shape.number = this.used.push(shape) - 1;
    this.usedSize += 1 + shape.keys.length;
  }

  /** Makes ready for another tape. */
  clear(): void {
    const { used } = this;
    for (let number = 0; number < used.length; number++) used[number].number = UNNUMBERED;
    this.used = [];
    this.usedSize = 0;
    if (this.size <= KEPT_SIZE_MAX && this.units <= KEPT_UNITS_MAX) return;
    // One that a snapshot holds must not keep the others alive.
    for (const shape of this.all) shape.successor = shape;
    this.all = [this.root];
    this.byFirstKey = new Map();
    this.recent = [];
    this.size = this.units = 0;
  }
}

function areEqual(left: readonly string[], right: readonly string[]): boolean {
  if (left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (left[index] !== right[index]) return false;
  return true;
}
