/** A private record of what a tape read of a value, against which a later value can be compared at a glance. */

import { Tag } from './pages.js';
import { ARRAY, type Item } from './walk.js';

/** It holds none of the caller's objects, so nothing that the caller does can change it. */
export type Snapshot = Item[];

const MISMATCH = -1;
/** V8 makes no shorter string as a slice of another. */
const SLICE_UNITS_MIN = 13;
/** Inside `for…in` V8 compiles this away, unlike `Object.hasOwn`. */
const isOwn = Object.prototype.hasOwnProperty;

/** Whether a tape would read of `value` what it read when it took `snapshot`, but for the sign of a zero. */
export function matches(value: object, snapshot: Snapshot): boolean {
  return matchValue(value, snapshot, 0) === snapshot.length;
}

/** Each of these says where the snapshot of a value that matches from `at` ends. */
function matchValue(value: unknown, snapshot: Snapshot, at: number): number {
  // Each comparison sees one type, which lets V8 compile it for that type.
  if (typeof value === 'string') return value === snapshot[at] ? at + 1 : MISMATCH;
  if (typeof value === 'number') return value === snapshot[at] ? at + 1 : MISMATCH;
  if (typeof value !== 'object' || value === null) return value === snapshot[at] ? at + 1 : MISMATCH;
  return Array.isArray(value) ? matchItems(value, snapshot, at) : matchMembers(value, snapshot, at);
}

function matchItems(array: unknown[], snapshot: Snapshot, start: number): number {
  const count = array.length;
  if (Object.getPrototypeOf(array) !== Array.prototype) return MISMATCH;
  if (snapshot[start] !== ARRAY || snapshot[start + 1] !== count) return MISMATCH;
  let at = start + 2;
  for (let index = 0; index < count && at !== MISMATCH; index++) at = matchValue(array[index], snapshot, at);
  return at;
}

function matchMembers(object: object, snapshot: Snapshot, start: number): number {
  const head = snapshot[start];
  const prototype: unknown = Object.getPrototypeOf(object);
  if (prototype !== Object.prototype && prototype !== null) return MISMATCH;
  if (typeof head !== 'object' || head === null || head.tag !== Tag.Object) return MISMATCH;
  const { keys } = head;
  let at = start + 1;
  let count = 0;
  for (const key in object) {
    if (!isOwn.call(object, key) || key !== keys[count++]) return MISMATCH;
    at = matchValue((object as Record<string, unknown>)[key], snapshot, at);
    if (at === MISMATCH) return MISMATCH;
  }
  return count === keys.length ? at : MISMATCH;
}

/** Replaces each string with a copy. A slice would keep alive the whole of the string that it was cut from. */
export function detach(snapshot: Snapshot): void {
  const maybeSlice = (item: unknown) => typeof item === 'string' && item.length >= SLICE_UNITS_MIN;
  const copies = structuredClone(snapshot.filter(maybeSlice));
  for (let at = 0, next = 0; next < copies.length; at++) if (maybeSlice(snapshot[at])) snapshot[at] = copies[next++];
}
