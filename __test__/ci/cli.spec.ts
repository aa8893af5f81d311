import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../ledger/support.js';
import { installed, MANAGERS, manifest, root, run } from './installed.js';

const FIXTURES = join(root, '../shared/fixtures');
const CASES = MANAGERS.flatMap((manager) => ['maka-header-era', 'maka-spine-era'].map((era) => [manager, era]));

test.skipIf(!existsSync(FIXTURES)).each(CASES)('installed by %s, every command runs on %s', (manager, era) => {
  const [program, folder, used] = [
    join(installed(manager), 'node_modules/.bin/ledgerfold'),
    scratchFolder(),
    new Set(),
  ];
  const ok = (...args) => {
    used.add(args[0]);
    return run(folder, program, args);
  };
  const json = (...args) => JSON.parse(ok(...args, '--json'));
  const { sessions } = JSON.parse(readFileSync(join(FIXTURES, era, 'expected.json'), 'utf8'));
  cpSync(join(FIXTURES, era, 'state'), join(folder, 'state'), { recursive: true });
  for (const entry of readdirSync(folder, { recursive: true })) chmodSync(join(folder, entry), 0o755);

  expect(ok('--version')).toBe(`${manifest.version}\n`);
  expect(json('import', 'state', 'a.db').sessions).toBe(sessions.length);
  expect(json('sessions', 'a.db').map((each) => each.sessionId)).toEqual(sessions.map((each) => each.sessionId));
  const exported = ok('export', 'a.db');
  ok('export', 'a.db', '--out', 'a.jsonl');
  ok('load', 'b.db', 'a.jsonl');
  ok('backup', 'b.db', 'c.db');
  expect(json('rebuild', 'c.db').sessions).toBe(sessions.length);
  expect(json('reclaim', 'c.db').artifacts).toBe(0);
  expect(ok('export', 'c.db') === exported).toBe(true);
  expect(json('stats', 'c.db').sessions).toHaveLength(sessions.length);
  // The spine era's holds undecodable transitions on purpose.
  if (era === 'maka-spine-era') expect(() => ok('verify', 'c.db')).toThrow(/exited with 1\n.*transition_unreadable/s);
  else expect(json('verify', 'c.db').ok).toBe(true);

  for (const { sessionId, effectiveHistory, loaded, archiveReads = [], ...expected } of sessions) {
    const invocations = json('invocations', 'c.db', sessionId);
    expect(invocations).toEqual(expected.invocations ?? expected.afterUpgrade.invocations);
    expect(ok('report', 'c.db', sessionId)).toContain(`<h1>${sessionId}</h1>`);
    if (effectiveHistory === null) {
      expect(() => ok('show', 'c.db', sessionId)).toThrow('LEDGER_UNREADABLE_RECORD');
      continue;
    }
    expect(ok('show', 'c.db', sessionId)).toMatch(/about [\d,]+ tokens?\b.*\n$/);
    for (const { transitionId, result } of archiveReads) {
      if (!result.ok || !effectiveHistory.applied.includes(transitionId)) continue;
      const { target, replacement } = loaded.transitions.find((each) => each.transitionId === transitionId);
      expect(json('explain', 'c.db', sessionId, target.runtimeEventId).applied).toContain(transitionId);
      expect(json('read', 'c.db', sessionId, replacement.value.resourceRef).text).toBe(result.serializedResult);
    }
    for (const { invocationId, terminalEvent } of invocations.slice(-1)) {
      expect(json('recover', 'c.db', sessionId, invocationId).recovered).toBe(!terminalEvent);
    }
  }
  // The header era has no transitions to explain or read.
  const listed = Array.from(ok('--help').matchAll(/^ {2}(\w+) [A-Z]/gm), ([, name]) => name);
  expect(listed.filter((name) => !used.has(name))).toEqual(era === 'maka-spine-era' ? [] : ['explain', 'read']);
});
