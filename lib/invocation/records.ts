/** Narrowing untrusted values, and sparing Rust the parts that it would not read. */

/** Whether `value` is an object other than an array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `value` with the object under `key` emptied, for a check that only asks whether there is one. */
export function withEmptied(value: unknown, key: string): unknown {
  if (!isRecord(value) || !isRecord(value[key])) return value;
  const copy = { ...value };
  copy[key] = {};
  return copy;
}
