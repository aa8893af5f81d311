// Stops itself in the middle of a write, so that it holds the lock until it is killed.
import { statSync } from 'node:fs';
import { Ledger } from 'ledgerfold';
import { prose, runOf } from './records.mjs';

const { path } = JSON.parse(process.argv[2]);
const [ledger, run, text] = [Ledger.open(path), runOf('holder', 'run'), prose('held', 5)];
const runtimeEvents = Array.from({ length: 60_000 }, (_, index) => run.said(index, text));
const walBytes = () => statSync(`${path}-wal`).size;
const before = walBytes();
process.send('ready', () => {
  ledger.ingest('holder', { runtimeEvents });
  // The transaction outgrows SQLite's cache, and so reaches the WAL, long before its commit.
  while (walBytes() === before);
  process.stdout.write('holding\n');
  process.kill(process.pid, 'SIGSTOP');
});
