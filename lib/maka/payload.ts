/** The files that hold artifacts' payloads. */

import { readFileSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { ARTIFACT_BYTES_MAX } from '../projection/constants.js';

/** Reads a plain file inside `artifacts/`, and throws for any other path. */
export function readPayload(stateDir: string, relativePath: string): Buffer {
  const hasOddSegment = relativePath.split(/[\\/]/).some((segment) => ['', '.', '..'].includes(segment));
  if (hasOddSegment || relativePath.includes('\0') || /^[a-z][a-z0-9+.-]*:/i.test(relativePath)) {
    throw new Error('its path is not a plain relative one');
  }
  const root = realpathSync(join(stateDir, 'artifacts'));
  const path = realpathSync(join(root, relativePath));
  if (!path.startsWith(root + sep)) throw new Error('its path leaves artifacts/ through a link');
  const file = statSync(path);
  if (!file.isFile()) throw new Error('it is not a file');
  if (file.size > ARTIFACT_BYTES_MAX) {
    throw new Error(`it is ${file.size} bytes, and the limit is ${ARTIFACT_BYTES_MAX / 2 ** 20} MiB`);
  }
  return readFileSync(path);
}
