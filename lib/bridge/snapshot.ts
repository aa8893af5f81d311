/** A private record of what a tape read of a value, against which a later value can be compared at a glance. */

import { ARRAY, Head, type Item, Tag } from './walk.js';

/** It holds none of the caller's objects, so nothing that the caller does can change it. */
export type Snapshot = Item[];

const MISMATCH = -1;
/** V8 makes no shorter string as a slice of another. */
const SLICE_UNITS_MIN = 13;
const { hasOwnProperty: isOwn } = Object.prototype;

/** Whether a tape would read of `value` what it read when it took `snapshot`, but for the sign of a zero. */
export function matches(value: object, snapshot: Snapshot): boolean {
  return matchFrom(value, snapshot, 0) === snapshot.length;
}

/** Where the snapshot of a container that matches from `start` ends. */
function matchFrom(container: object, snapshot: Snapshot, start: number): number {
  const head = snapshot[start];
  let at = start + 1;
  if (Array.isArray(container)) {
    const count = container.length;
    if (Object.getPrototypeOf(container) !== Array.prototype || head !== ARRAY || snapshot[at++] !== count)
      return MISMATCH;
    for (let index = 0; index < count && at !== MISMATCH; index++) at = matchChild(container[index], snapshot, at);
    return at;
  }
  const prototype: unknown = Object.getPrototypeOf(container);
  if (prototype !== Object.prototype && prototype !== null) return MISMATCH;
  if (!(head instanceof Head) || head.tag !== Tag.Object) return MISMATCH;
  const { keys } = head;
  let count = 0;
  for (const key in container) {
    if (!isOwn.call(container, key) || key !== keys[count++]) return MISMATCH;
    at = matchChild((container as Record<string, unknown>)[key], snapshot, at);
    if (at === MISMATCH) return MISMATCH;
  }
  return count === keys.length ? at : MISMATCH;
}

function matchChild(value: unknown, snapshot: Snapshot, at: number): number {
  const expected = snapshot[at];
  // Each comparison sees one type, which lets V8 compile it for that type.
  if (typeof value === 'string') return typeof expected === 'string' && value === expected ? at + 1 : MISMATCH;
  if (typeof value === 'number') return typeof expected === 'number' && value === expected ? at + 1 : MISMATCH;
  if (typeof value === 'object' && value !== null) return matchFrom(value, snapshot, at);
  return value === expected ? at + 1 : MISMATCH;
}

/** Replaces each string with a copy. A slice would keep alive the whole of the string that it was cut from. */
export function detach(snapshot: Snapshot): void {
  const maybeSlice = (item: unknown) => typeof item === 'string' && item.length >= SLICE_UNITS_MIN;
  const copies = structuredClone(snapshot.filter(maybeSlice));
  for (let at = 0, next = 0; next < copies.length; at++) if (maybeSlice(snapshot[at])) snapshot[at] = copies[next++];
}
