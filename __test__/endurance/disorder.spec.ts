import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { open, scratchPath } from '../ledger/support.js';
import { withLedger } from '../ledger/upkeep-support.js';
import { runOf } from './records.mjs';

const PAGE = 4096;
const TABLE_LEAF = 13;

test('a rebuild ends although damage has put the Sessions out of order', async () => {
  const path = scratchPath();
  const runs = Array.from({ length: 120 }, (_, index) => runOf(`session-${index}`, 'run'));
  await withLedger(path, (ledger) => Promise.all(runs.map((run) => run.append(ledger, run.opened()))));
  // After these the rows stop growing, so the next rebuild moves none of them.
  for (const _ of [1, 2]) await withLedger(path, (ledger) => ledger.rebuildInvocationIndex());
  const bytes = readFileSync(path);
  const pages = Array.from({ length: bytes.length / PAGE }, (_, page) => bytes.subarray(page * PAGE).subarray(0, PAGE));
  // Only a Session's own row has its id with no run's name after it.
  const last = pages.find((page) => page[0] === TABLE_LEAF && /session-119[^-]/.test(page.toString('latin1')));
  // A cell starts with its length and its key, here a byte each.
  last[last.readUInt16BE(8) + 1] = 1;
  writeFileSync(path, bytes);

  const signal = AbortSignal.timeout(60_000);
  await expect(open(path).rebuildInvocationIndex({ signal })).rejects.toMatchObject({ code: 'LEDGER_CORRUPT' });
});
