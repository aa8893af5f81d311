/** Maka's `runtime.sqlite`. Only the import's child process may load this. */

import { statSync } from 'node:fs';
import { join } from 'node:path';
import { native } from '../bridge/native.js';
import { ledgerError } from '../errors.js';

/** `src/node/maka.rs`. */
interface NativeSource {
  each<Cells>(sql: string, parameters: string[], visit: (row: Cells) => void): void;
  checkUnchanged(): void;
}
const { MakaSource } = native as unknown as { MakaSource: new (path: string) => NativeSource };

const RESERVED_SESSION = 'maka_workspace_authority';
const SHELF = 'runtime_legacy_invocation_openings';

const COLUMNS = {
  runtime_events: 'event_id session_id invocation_id run_id turn_id event_seq payload_json',
  runtime_session_event_ordinals: 'ordinal event_id',
  runtime_partial_snapshots: 'stream_key session_id run_id after_event_id payload_json text_content',
  runtime_partial_segments: 'stream_key segment_seq text_content',
  core_agent_runs: 'session_id run_id created_at',
  core_agent_run_events: 'session_id run_id sequence event_id event_type record_json',
  artifact_records: 'artifact_id session_id created_at relative_path record_json',
};
const SHELF_COLUMNS = 'invocation_id session_id run_id turn_id opened_at opening_json';

/** One snapshot of the database, with all that its WAL has committed. */
export class MakaDatabase {
  readonly hasHeaders: boolean;
  readonly hasShelf: boolean;
  private readonly source: NativeSource;

  constructor(readonly stateDir: string) {
    const path = join(stateDir, 'runtime.sqlite');
    if (!statSync(stateDir, { throwIfNoEntry: false })?.isDirectory() || !statSync(path, { throwIfNoEntry: false })) {
      throw ledgerError('LEDGER_NOT_FOUND', `${stateDir} is not a folder that holds Maka's runtime.sqlite`);
    }
    this.source = new MakaSource(path);
    this.hasHeaders = this.columnsOf('core_agent_runs').includes('record_json');
    this.hasShelf = this.columnsOf(SHELF).length > 0;
    const needed = this.hasHeaders && !this.hasShelf ? COLUMNS : { ...COLUMNS, [SHELF]: SHELF_COLUMNS };
    const lacking = Object.entries(needed).flatMap(([table, columns]) => {
      const found = this.columnsOf(table);
      if (found.length === 0) return `the table ${table}`;
      return columns.split(' ').flatMap((column) => (found.includes(column) ? [] : `the column ${table}.${column}`));
    });
    if (lacking.length > 0) {
      throw ledgerError('LEDGER_FOREIGN_FILE', `${path} has no known layout of Maka's: it lacks ${lacking.join(', ')}`);
    }
  }

  each<Cells>(sql: string, parameters: string[], visit: (row: Cells) => void): void {
    this.source.each(sql, parameters, (row: Cells) => void visit(row));
  }

  all<Cells>(sql: string, ...parameters: string[]): Cells[] {
    const rows: Cells[] = [];
    this.each<Cells>(sql, parameters, (row) => rows.push(row));
    return rows;
  }

  /** Throws if what was read so far may not be of one moment. */
  checkUnchanged(): void {
    this.source.checkUnchanged();
  }

  sessionIds(): string[] {
    const tables = ['runtime_events', 'runtime_partial_snapshots', 'core_agent_runs', 'core_agent_run_events'];
    tables.push('artifact_records');
    if (this.columnsOf('session_metadata').includes('session_id')) tables.push('session_metadata');
    const union = tables.map((table) => `SELECT DISTINCT session_id FROM ${table}`).join(' UNION ');
    const sql = `SELECT CAST(session_id AS TEXT) FROM (${union}) WHERE session_id <> ? ORDER BY 1`;
    return this.all<[string]>(sql, RESERVED_SESSION).flat();
  }

  /** Of events, run events and artifacts. */
  rowCount(): number {
    const counts = ['runtime_events', 'core_agent_run_events', 'artifact_records'].map(
      (table) => `(SELECT count(*) FROM ${table})`,
    );
    return this.all<[number]>(`SELECT ${counts.join(' + ')}`)[0][0];
  }

  private columnsOf(table: string): string[] {
    return this.all<[string]>('SELECT name FROM pragma_table_info(?)', table).flat();
  }
}
