// Ledgers on disk for the suites to time.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Ledger } from 'ledgerfold';

const folder = mkdtempSync(join(tmpdir(), 'ledgerfold-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
let files = 0;

export const scratchPath = () => join(folder, `${files++}.db`);

/** The path of a closed ledger that holds these Sessions of the workload. */
export async function storeSessions(...sessions) {
  const path = scratchPath();
  const ledger = Ledger.open(path);
  await Promise.all(
    sessions.map(({ sessionId, events, runEvents }) => ledger.ingest(sessionId, { runtimeEvents: events, runEvents })),
  );
  ledger.close();
  return path;
}
