/** Splits an export into lines, and reads each as one of the format's. */

import { parseJson } from '../../bridge/call.js';
import { isRecord } from '../../invocation/records.js';
import { messageOf } from '../text.js';
import type { Line } from './format.js';

/** Four times the largest record, which leaves room for escapes. */
const LINE_BYTES_MAX = 256 * 1024 * 1024;
const NEWLINE = 0x0a;

/** The member that each type of line must have, and its type. The ledger checks what is inside a record. */
const MEMBERS: Record<Line['type'], [name: string, type: string]> = {
  ledgerfold: ['version', 'number'],
  session: ['sessionId', 'string'],
  runEvent: ['event', 'object'],
  runEventsEnd: ['transitionsSha256', 'string'],
  payload: ['base64', 'string'],
  artifact: ['record', 'object'],
  event: ['event', 'object'],
  legacyOpening: ['opening', 'object'],
  sessionEnd: ['lines', 'number'],
  end: ['sessions', 'number'],
};

/** Strict, since one replaced byte would change a digest. It drops a byte order mark. */
const decoder = new TextDecoder('utf-8', { fatal: true });

/** Gives the lines that each chunk completes. `readline` would also split at U+2028, and hide bad bytes. */
export async function* splitLines(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer[]> {
  let [begun, begunBytes]: [Buffer[], number] = [[], 0];
  for await (const chunk of chunks) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; start = end + 1, end = chunk.indexOf(NEWLINE, start)) {
      lines.push(begunBytes > 0 ? Buffer.concat([...begun, chunk.subarray(start, end)]) : chunk.subarray(start, end));
      [begun, begunBytes] = [[], 0];
    }
    begun.push(chunk.subarray(start));
    begunBytes += chunk.length - start;
    yield lines;
    if (begunBytes > LINE_BYTES_MAX) break;
  }
  if (begunBytes > 0) yield [Buffer.concat(begun)];
}

/** `undefined` for a blank line. */
export function readLine(bytes: Buffer): Line | undefined {
  if (bytes.length > LINE_BYTES_MAX) throw new Error('it is longer than 256 MiB');
  let line: unknown;
  try {
    const text = decoder.decode(bytes);
    if (text.trim() === '') return undefined;
    line = parseJson(text);
  } catch (error) {
    throw new Error(`it is not JSON in UTF-8 (${messageOf(error)})`);
  }
  if (!isRecord(line) || typeof line.type !== 'string' || !Object.hasOwn(MEMBERS, line.type)) {
    throw new Error(`it is no line of a ledgerfold export, whose "type" is one of ${Object.keys(MEMBERS).join(', ')}`);
  }
  const [name, type] = MEMBERS[line.type as Line['type']];
  if (typeof line[name] !== type || line[name] === null || line[name] === '') {
    throw new Error(`its "${name}" is missing, or is no ${type}`);
  }
  return line as Line;
}
