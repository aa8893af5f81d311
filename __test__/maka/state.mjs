// Writes Maka state directories of either era, with the tables and indexes that an import meets.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import sqlite from 'node-sqlite3-wasm';

const TABLES = `
  CREATE TABLE session_metadata (session_id TEXT PRIMARY KEY, name TEXT);
  CREATE TABLE runtime_events (
    event_id TEXT PRIMARY KEY, session_id TEXT, invocation_id TEXT, run_id TEXT, turn_id TEXT, event_seq INTEGER,
    payload_json TEXT);
  CREATE INDEX events_by_run ON runtime_events (session_id, run_id, event_seq);
  CREATE TABLE runtime_session_event_ordinals (session_id TEXT, ordinal INTEGER, event_id TEXT UNIQUE);
  CREATE TABLE runtime_partial_snapshots (
    stream_key TEXT PRIMARY KEY, session_id TEXT, run_id TEXT, after_event_id TEXT, payload_json TEXT,
    text_content TEXT);
  CREATE TABLE runtime_partial_segments (stream_key TEXT, segment_seq INTEGER, text_content TEXT);
  CREATE TABLE core_agent_run_events (
    session_id TEXT, run_id TEXT, sequence INTEGER, event_id TEXT, event_type TEXT, record_json TEXT,
    PRIMARY KEY (session_id, run_id, sequence));
  CREATE TABLE artifact_records (
    artifact_id TEXT, session_id TEXT, created_at INTEGER, relative_path TEXT, record_json TEXT);`;

const ERAS = {
  header: 'CREATE TABLE core_agent_runs (session_id TEXT, run_id TEXT, created_at INTEGER, record_json TEXT)',
  spine: `
    CREATE TABLE core_agent_runs (session_id TEXT, run_id TEXT, created_at INTEGER);
    CREATE TABLE runtime_legacy_invocation_openings (
      invocation_id TEXT, session_id TEXT, run_id TEXT, turn_id TEXT, opened_at INTEGER, opening_json TEXT)`,
};

/** Each method takes a record, and last the text to store in its place, if that is to differ. */
export class MakaState {
  #counters = new Map();

  constructor(folder, era) {
    this.folder = folder;
    this.path = join(folder, 'runtime.sqlite');
    mkdirSync(join(folder, 'artifacts'), { recursive: true });
    this.database = new sqlite.Database(this.path);
    // This build of SQLite has no shared memory, which a WAL needs under any other locking mode.
    this.database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF');
    this.database.exec(TABLES + ERAS[era]);
  }

  #next(...key) {
    const name = key.join('\n');
    return this.#counters.set(name, (this.#counters.get(name) ?? 0) + 1).get(name);
  }

  insert(table, ...values) {
    this.database.run(`INSERT INTO ${table} VALUES (${values.map(() => '?')})`, values);
  }

  event(event, text = JSON.stringify(event)) {
    const { id, sessionId, invocationId, runId, turnId } = event;
    const sequence = this.#next('event', sessionId, runId);
    this.insert('runtime_events', id, sessionId, invocationId, runId, turnId, sequence, text);
    this.insert('runtime_session_event_ordinals', sessionId, this.#next('ordinal', sessionId), id);
  }

  runEvent(event, text = JSON.stringify(event)) {
    const { id, sessionId, runId, type } = event;
    const sequence = this.#next('run event', sessionId, runId) - 1;
    this.insert('core_agent_run_events', sessionId, runId, sequence, id, type, text);
  }

  header(header, text = JSON.stringify(header)) {
    this.insert('core_agent_runs', header.sessionId, header.runId, header.createdAt, text);
  }

  shelve({ invocationId, sessionId, runId, turnId, openedAt, opening }, text = JSON.stringify(opening)) {
    this.insert('runtime_legacy_invocation_openings', invocationId, sessionId, runId, turnId, openedAt, text);
  }

  snapshot(chunk, after, start, ...segments) {
    const { id, sessionId, runId } = chunk;
    this.insert('runtime_partial_snapshots', id, sessionId, runId, after, JSON.stringify(chunk), start);
    for (const [index, text] of segments.entries()) this.insert('runtime_partial_segments', id, index + 1, text);
  }

  /** Without `content` there is no file. */
  artifact(record, content) {
    const { id, sessionId, createdAt, relativePath } = record;
    this.insert('artifact_records', id, sessionId, createdAt, relativePath, JSON.stringify(record));
    if (content === undefined) return;
    const path = join(this.folder, 'artifacts', relativePath);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }

  /** Gives the state directory. */
  close() {
    this.database.close();
    return this.folder;
  }
}
