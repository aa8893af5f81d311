/** The keys by which a loader names the targets of unreadable records. */

import { TARGET_PART } from './constants.js';

const KEY_SUFFIX = `::${TARGET_PART}`;

/** The event whose tool result a target key names. */
export function eventIdOf(key: string): string | undefined {
  return key.endsWith(KEY_SUFFIX) ? key.slice(0, -KEY_SUFFIX.length) : undefined;
}
