// Replays one recorded call. A key that starts with `$` is a tag, which spells what JSON cannot.
import { createHash } from 'node:crypto';

const INLINE_UNITS_MAX = 4096;
const isContainer = (value) => value !== null && typeof value === 'object';

const ODDITIES = new Map(
  Object.entries({
    undefined: () => undefined,
    bigint: () => 1n,
    date: () => new Date(0),
    map: () => new Map().set('k', 1),
    instance: () => Object.assign(new (class {})(), { k: 1 }),
    getter: () => Object.defineProperty({}, 'k', { get: () => 1, enumerable: true }),
    symbolKey: () => ({ k: 1, [Symbol()]: 2 }),
    hiddenKey: () => Object.defineProperties({ k: 1 }, { h: { value: 2, enumerable: false } }),
    sparseArray: () => Object.assign(new Array(3), { 0: 1, 2: 3 }),
    arrayWithProperty: () => Object.assign([1], { k: 2 }),
    cycle: () => {
      const loop = {};
      return Object.assign(loop, { self: loop });
    },
  }),
);

function mapChildren(container, change) {
  if (Array.isArray(container)) return container.map(change);
  return Object.fromEntries(Object.keys(container).map((key) => [key, change(container[key], key)]));
}

/** A result in the vectors' spelling. `places` gives the path of each object that was an argument. */
function describe(value, places?) {
  switch (typeof value) {
    case 'undefined':
      return { $special: 'undefined' };
    case 'function':
      return { $fn: true };
    case 'number':
      if (Object.is(value, -0)) return { $special: '-0' };
      return Number.isFinite(value) ? value : { $special: `${value}` };
    case 'string':
      if (value.length <= INLINE_UNITS_MAX) return value;
      return { $long: value.length, sha256: createHash('sha256').update(Buffer.from(value, 'utf16le')).digest('hex') };
  }
  if (!isContainer(value)) return value;
  if (places?.has(value)) return { $arg: places.get(value) };
  if (value instanceof Set) return { $set: describe([...value], places) };
  return mapChildren(value, (child) => describe(child, places));
}

class Replay {
  calls = [];
  places = new Map();

  /** The frozen value that `node` spells. Only what has a `path` counts as an argument. */
  revive(node, path?) {
    if (!isContainer(node)) return node;
    // The other specials are numbers: NaN, the infinities and -0.
    if (node.$special) return ODDITIES.has(node.$special) ? ODDITIES.get(node.$special)() : Number(node.$special);
    if (node.$repeat) return node.$repeat.reduce((text, [run, count]) => text + run.repeat(count), '');
    if (node.$fill) return new Array(node.$fill[1]).fill(node.$fill[0]).map((item) => this.revive(item));
    if (node.$set) return new Set(this.revive(node.$set));
    if (node.$fn) return this.mock(node.$fn, [...node.replies]);
    const value = mapChildren(node, (child, key) => this.revive(child, path === undefined ? path : `${path}/${key}`));
    if (path !== undefined) this.places.set(value, path);
    return Object.freeze(value);
  }

  mock(label, replies) {
    return (...args) => {
      this.calls.push([label, ...describe(args)]);
      const [[how, what]] = Object.entries(replies.length > 1 ? replies.shift() : replies[0]);
      if (how === 'throw') throw new Error(what);
      if (how === 'reject') return Promise.reject(new Error(what));
      return how === 'resolve' ? Promise.resolve(this.revive(what)) : this.revive(what);
    };
  }

  async outcome(exported, spelledArguments) {
    const args = this.revive(spelledArguments, '');
    let answer: unknown;
    try {
      answer = exported(...args);
    } catch {
      return { throws: true };
    }
    if (!(answer instanceof Promise)) return { value: describe(answer, this.places) };
    const [settled] = await Promise.allSettled([answer]);
    return settled.status === 'fulfilled' ? { resolves: describe(settled.value, this.places) } : { rejects: true };
  }
}

/** What an export does with a vector's arguments, in the form of its `expect`. With no arguments it is a constant. */
export async function replay(exported, spelledArguments) {
  if (!spelledArguments) return { value: describe(exported) };
  const run = new Replay();
  const outcome = await run.outcome(exported, spelledArguments);
  return run.calls.length === 0 ? outcome : { ...outcome, calls: run.calls };
}
