// Writes `count` artifacts of noise, each with an event. As a process it prints the WAL's size after each, and as a
// worker it counts them in shared memory.
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { Ledger } from 'ledgerfold';
import { runOf } from './records.mjs';

const { path, sessionId, count, bytes, acknowledged } = workerData ?? JSON.parse(process.argv[2]);
const [ledger, run] = [Ledger.open(path), runOf(sessionId, 'run')];
await run.append(ledger, run.opened());
for (let index = 0; index < count; index++) {
  const content = randomBytes(bytes);
  await Promise.all([
    ledger.createArtifact({ sessionId, turnId: 'turn-run', name: 'noise', kind: 'file', source: 'test', content }),
    run.append(ledger, run.said(index, `${index}`)),
  ]);
  if (acknowledged) Atomics.add(acknowledged, 0, 1);
  else console.log(statSync(`${path}-wal`).size);
}
