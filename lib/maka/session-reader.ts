/** Turns one Session of Maka's database into rows. */

import { call, parseJson } from '../bridge/call.js';
import type { RuntimeEvent } from '../types.js';
import type { MakaDatabase } from './database.js';
import { readPayload } from './payload.js';
import { encode, type ImportProblem, type Row } from './rows.js';
import { upgradeHeader } from './upgrade.js';

export interface Sink {
  add(row: Row): void;
  report(problem: ImportProblem): void;
}

type Place = Pick<Row, 'kind' | 'table' | 'id' | 'runId'>;

const NO_TEXT = Buffer.alloc(0);
/** A column as a string or as bytes, whatever damage has made of its type. */
const text = (column: string) => `ifnull(CAST(${column} AS TEXT), '')`;
const bytes = (column: string) => `ifnull(CAST(${column} AS BLOB), x'')`;

const RUN_EVENTS = `
  SELECT ${text('run_id')}, sequence, ${text('event_id')}, ${text('event_type')},
    count(*) OVER (PARTITION BY run_id, event_id) > 1
  FROM core_agent_run_events WHERE session_id = ? ORDER BY run_id, sequence`;
const RUN_EVENT = `
  SELECT ${bytes('record_json')} FROM core_agent_run_events WHERE session_id = ? AND run_id = ? AND sequence = ?`;

const ARTIFACTS = `
  SELECT ${text('artifact_id')}, ${text('relative_path')}, ${bytes('record_json')}
  FROM artifact_records WHERE session_id = ? ORDER BY created_at, artifact_id`;

/** By ordinal, but never against a run's own order. The payloads stay out of the sort. */
const EVENTS = `
  SELECT ${text('event_id')}, ${text('invocation_id')}, ${text('run_id')}, ${text('turn_id')}
  FROM runtime_events AS event LEFT JOIN runtime_session_event_ordinals USING (event_id) WHERE event.session_id = ?
  ORDER BY max(ordinal) OVER (PARTITION BY run_id ORDER BY event_seq), event_seq`;
const EVENT = `SELECT ${bytes('payload_json')} FROM runtime_events WHERE event_id = ?`;

const HEADERS = `
  SELECT ${text('run_id')}, ${bytes('record_json')}, (
    SELECT ${text('invocation_id')} FROM runtime_events
    WHERE session_id = run.session_id AND run_id = run.run_id ORDER BY event_seq LIMIT 1)
  FROM core_agent_runs AS run WHERE session_id = ? ORDER BY created_at, run_id`;

const SHELVED = `
  SELECT ${text('invocation_id')}, ${text('run_id')}, ${text('turn_id')}, opened_at, ${bytes('opening_json')}
  FROM runtime_legacy_invocation_openings WHERE session_id = ?`;

const SNAPSHOTS = `
  SELECT ${text('stream_key')}, ${text('run_id')}, after_event_id, ${bytes('payload_json')}, ${text('text_content')}
  FROM runtime_partial_snapshots WHERE session_id = ?`;
const SEGMENTS = `
  SELECT ${text('text_content')} FROM runtime_partial_segments WHERE stream_key = ? ORDER BY segment_seq`;

export class SessionReader {
  constructor(
    private readonly database: MakaDatabase,
    private readonly sessionId: string,
    private readonly sink: Sink,
  ) {}

  /** Transitions go before events, so that wherever the import stops, no archived body shows. */
  read(): void {
    this.runEvents();
    this.artifacts();
    this.events();
    if (this.database.hasHeaders) this.headers();
    if (this.database.hasShelf) this.shelvedOpenings();
    this.snapshots();
  }

  private each<Cells>(sql: string, visit: (row: Cells) => void): void {
    this.database.each(sql, [this.sessionId], visit);
  }

  /** Adds the rows that `make` gives. If it throws, adds one that says why. */
  private add(place: Place & Partial<Row>, make: () => (Partial<Row> & Pick<Row, 'json'>)[]): void {
    let made: ReturnType<typeof make>;
    try {
      made = make();
    } catch (error) {
      made = [{ json: NO_TEXT, flaw: (error as Error).message }];
    }
    for (const fields of made) this.sink.add({ ...place, ...fields });
  }

  private fetch(sql: string, ...key: string[]): Buffer {
    const [row] = this.database.all<[Buffer]>(sql, ...key);
    if (!row) throw new Error('its key does not lead to it');
    return row[0];
  }

  private runEvents(): void {
    const { sessionId } = this;
    const seen = new Map<string, number>();
    let lastRunId: string;
    this.each<[string, number, string, string, number]>(RUN_EVENTS, ([runId, sequence, id, type, isIdRepeated]) => {
      if (runId !== lastRunId) seen.clear();
      lastRunId = runId;
      const columns = { id, sessionId, runId, type };
      this.add({ kind: 'runEvent', table: 'core_agent_run_events', id, runId, sequence, columns }, () => {
        const json = this.fetch(RUN_EVENT, sessionId, runId, String(sequence));
        if (!isIdRepeated) return [{ json, occurrence: 1 }];
        const content = contentOf(json);
        seen.set(content, (seen.get(content) ?? 0) + 1);
        return [{ json, occurrence: seen.get(content) }];
      });
    });
  }

  private artifacts(): void {
    const { sessionId } = this;
    this.each<[string, string, Buffer]>(ARTIFACTS, ([id, path, json]) => {
      const row: Row = { kind: 'artifact', table: 'artifact_records', id, json, columns: { id, sessionId } };
      try {
        row.bytes = readPayload(this.database.stateDir, path);
      } catch (error) {
        const message = `the payload of artifact ${id}, ${path}, was not read: ${(error as Error).message}`;
        this.sink.report({ code: 'missing_payload', sessionId, id, message });
      }
      this.sink.add(row);
    });
  }

  private events(): void {
    this.each<string[]>(EVENTS, ([id, invocationId, runId, turnId]) => {
      const columns = { id, sessionId: this.sessionId, invocationId, runId, turnId };
      this.add({ kind: 'event', table: 'runtime_events', id, runId, columns }, () => [{ json: this.fetch(EVENT, id) }]);
    });
  }

  private headers(): void {
    this.each<[string, Buffer, string | null]>(HEADERS, ([runId, original, invocationId]) => {
      this.add({ kind: 'opening', table: 'core_agent_runs', id: runId, runId, original }, () => {
        const { events, legacyOpening } = upgradeHeader(original.toString(), this.sessionId, runId, invocationId);
        const added = events.map((event) => ({ kind: 'event' as const, json: encode(event) }));
        return [...added, { json: encode(legacyOpening) }];
      });
    });
  }

  private shelvedOpenings(): void {
    const { sessionId } = this;
    this.each<[string, string, string, number, Buffer]>(SHELVED, ([id, runId, turnId, openedAt, original]) => {
      this.add({ kind: 'opening', table: 'runtime_legacy_invocation_openings', id, runId, original }, () => {
        const opening = parseJson(original.toString());
        return [{ json: encode({ sessionId, invocationId: id, runId, turnId, openedAt, opening }) }];
      });
    });
  }

  private snapshots(): void {
    this.each<[string, string, string | null, Buffer, string]>(SNAPSHOTS, ([id, runId, after, payload, start]) => {
      const whole = start + this.database.all<[string]>(SEGMENTS, id).join('');
      const original = Buffer.concat([payload, Buffer.from(`\n${whole}`)]);
      const columns = { sessionId: this.sessionId, runId };
      this.add({ kind: 'snapshot', table: 'runtime_partial_snapshots', id, runId, after, columns, original }, () => {
        const chunk = parseJson(payload.toString()) as RuntimeEvent;
        return [{ json: encode({ ...chunk, content: chunk.content && { ...chunk.content, text: whole } }) }];
      });
    });
  }
}

/** Equal for records that are equal as JSON. One that is no JSON will be refused, so it has no equal. */
function contentOf(json: Buffer): string {
  try {
    return call('digest', parseJson(json.toString()));
  } catch {
    return '';
  }
}
