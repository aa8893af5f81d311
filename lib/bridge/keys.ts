/** The keys of a reply's shapes. Calls repeat them, and V8 takes a key that it has met before several times faster. */

const LISTS_MAX = 512;
const KEPT_UNITS_MAX = 1024;

const lists = new Map<string, readonly string[]>();

/** @param shape each key in its JSON spelling, and after it a newline */
export function keysOf(shape: string): readonly string[] {
  const known = lists.get(shape);
  if (known) return known;
  // Node 24's fault in `JSON.parse` is in the keys of objects, and this text has none.
  const keys: string[] = JSON.parse(`["${shape.replaceAll('\n', '","')}"]`);
  keys.pop();
  if (shape.length > KEPT_UNITS_MAX) return keys;
  if (lists.size === LISTS_MAX) lists.clear();
  // A slice would keep its whole chunk alive.
  lists.set(Buffer.from(shape).toString(), keys);
  return keys;
}
