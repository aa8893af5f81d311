/** What stands in the ledger for a row that cannot be stored as it is. */

import { createHash } from 'node:crypto';
import { call, parseJson } from '../bridge/call.js';
import { TARGET_PART, MODEL_PROJECTION_TRANSITION_EVENT_TYPE as TRANSITION } from '../projection/constants.js';
import type { LoadedTransitions } from '../projection/index.js';
import { eventIdOf } from '../projection/target-key.js';
import { encode, type Row } from './rows.js';

/** The little that is looked for in a damaged run event. */
interface Remains {
  type?: unknown;
  data?: object;
}

/** An artifact with the row's text, and for a transition a record that withholds. The same row gives the same ones. */
export function standIns(sessionId: string, row: Row): { artifactId: string; rows: Row[] } {
  const { table, id, runId, sequence } = row;
  const bytes = row.original ?? row.json;
  const hash = createHash('sha256').update(JSON.stringify([sessionId, table, id, runId, sequence]));
  const artifactId = `maka-row-${hash.update(bytes).digest('hex').slice(0, 32)}`;
  const record = {
    id: artifactId,
    sessionId,
    turnId: 'maka-import',
    createdAt: 0,
    name: `${table}.txt`,
    kind: 'file',
    relativePath: `${sessionId}/${artifactId}-${table}.txt`,
    source: 'maka_import',
    summary: id,
    sizeBytes: bytes.length,
  };
  const rows: Row[] = [{ kind: 'artifact', table, id, json: encode(record), bytes }];
  const data = row.kind === 'runEvent' ? withholding(sessionId, row) : undefined;
  if (data) {
    const message = `Maka's row could not be imported. Artifact ${artifactId} holds its text.`;
    const event = { type: TRANSITION, id, runId, sessionId, turnId: '', ts: 0, message, data };
    rows.push({ kind: 'runEvent', table, id, json: encode(event), occurrence: 1 });
  }
  return { artifactId, rows };
}

/** The `data` of an unreadable transition, if the row may be a transition. With no one target, it withholds all. */
function withholding(sessionId: string, row: Row): object | undefined {
  const text = new TextDecoder().decode(row.json);
  let remains: Remains | null;
  try {
    remains = parseJson(text) as Remains | null;
  } catch {
    remains = text.includes(`"${TRANSITION}"`) ? { type: TRANSITION } : null;
  }
  if (row.columns?.type !== TRANSITION && remains?.type !== TRANSITION) return undefined;
  const [runtimeEventId, ...others] = targetsOf(sessionId, remains?.data);
  return runtimeEventId && others.length === 0 ? { runtimeEventId, part: TARGET_PART } : {};
}

/** The events that the loader takes `data` to name: as it stands, and were its transition unreadable. */
function targetsOf(sessionId: string, data: object | undefined): Set<string> {
  const records = [data, { ...data, transition: null }];
  const { transitions, unreadableTargets } = call<LoadedTransitions>('loadTransitions', records, sessionId);
  const ids = [...transitions.map(({ target }) => target.runtimeEventId), ...Array.from(unreadableTargets, eventIdOf)];
  return new Set(ids.filter((id) => id !== undefined));
}
