/** Canonical JSON, and the digest that is taken over it. */

import { callOn } from '../bridge/call.js';
import { Scrutiny } from '../bridge/walk.js';
import type { DurableToolResultProjection } from './types.js';

/**
 * `JSON.stringify` with sorted keys: array indexes first, by value, then the rest by UTF-16 code unit.
 *
 * @throws TypeError for anything that JSON would drop or change, and for nesting deeper than 512 levels.
 */
export function stableJsonStringify(value: unknown): string {
  return callOn(Scrutiny.Properties, 'canonical', value);
}

/**
 * The SHA-256 of a projection's canonical JSON, by which a transition names it. The projection is not validated.
 *
 * @throws TypeError if it has no canonical JSON, as when a key holds `undefined`.
 */
export function durableToolResultProjectionDigest(projection: DurableToolResultProjection): `sha256:${string}` {
  return callOn(Scrutiny.Arrays, 'digest', projection);
}
