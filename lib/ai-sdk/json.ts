/// <reference lib="es2024.string" />

/** The SDK's values on their way into the ledger, and stored values on their way to a provider. */

import { isArrayBuffer } from 'node:util/types';
import { parseJson } from '../bridge/call.js';
import { isRecord } from '../invocation/records.js';
import type { Part } from './sdk.js';

/** The value as a provider would receive it. The ledger refuses whatever JSON would change. */
export function toJson<Value>(value: Value): Value {
  return typeof value === 'string' ? value : (parse(JSON.stringify(value) ?? 'null') as Value);
}

/** `JSON.parse`, with the right keys on every Node. A value too deep for that is too deep to get a digest. */
export function parse(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof RangeError) return JSON.parse(text);
    throw error;
  }
}

/** A copy of a JSON value that shares only its strings, which `structuredClone` would copy too. */
export function deepCopy<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(deepCopy) as Value;
  if (!isRecord(value)) return value;
  const copy: Record<string, unknown> = { ...value };
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = deepCopy(copy[key]);
  return copy as Value;
}

/** A copy with U+FFFD for every lone surrogate, since providers reject a request that holds one. */
export function wellFormed<Value>(value: Value): Value {
  if (typeof value === 'string') return value.toWellFormed() as Value;
  if (Array.isArray(value)) return value.map(wellFormed) as Value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key.toWellFormed(), wellFormed(member)]),
  ) as Value;
}

export function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64');
}

/** A file's bytes as base64 and its URL as a string, which both versions of the SDK take. */
function fileData(data: unknown): unknown {
  if (data instanceof Uint8Array) return base64(data);
  if (isArrayBuffer(data)) return base64(new Uint8Array(data));
  if (!isRecord(data)) return data;
  if (data.type === 'url') return data.originalUrl ?? data.url;
  return data.type === 'data' ? fileData(data.data) : data;
}

/** A part as JSON, with any file that it holds. */
export function partToJson(part: Part): Part {
  return toJson({ ...part, data: fileData(part.data), image: fileData(part.image) });
}
