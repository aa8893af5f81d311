import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { linkSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { Ledger } from 'ledgerfold';
import { expect, test } from 'vitest';
import { begin, large, recordData, say, scratchFolder, toolResult } from '../ledger/support.js';
import { eventOf, newState, openedOf, runOf } from '../maka/support.js';
import { CONTROLS, commandIn, HOSTILE, hostile, MAIN, sample, withLedger } from './support.js';

test('show and report leave archived and withheld bodies out, and --raw shows them', async () => {
  const { ok, json, placeholder } = await withLedger(sample);
  const shown = ok('show', 'a.db', 's');
  expect(shown).toContain('    plain result');
  expect(shown).toContain(placeholder.resourceRef);
  expect(shown + ok('show', 'a.db', 's', '--json') + ok('report', 'a.db', 's')).not.toContain('SECRET');
  expect(ok('show', 'a.db', 's', '--raw')).toContain('    SECRET line 1199');
  expect(json('sessions', 'a.db')).toEqual([{ sessionId: 's', runs: 2, events: 10, runEvents: 3, artifacts: 0 }]);
});

test("show leaves out a withheld result of the provider's, and the report lists it once", async () => {
  const { ok } = await withLedger(async (ledger) => {
    const run = await begin(ledger, 't');
    const ran = (providerOutput) => ({ providerExecuted: true, providerOutput, modelProjection: undefined });
    await run.append(toolResult('a', '', 'web', ran('kept')));
    const { id } = await run.append(toolResult('b', '', 'web', ran('SECRET')));
    await recordData(ledger, run, { runtimeEventId: id, part: 'newer_part' });
  });
  expect(ok('show', 'a.db', 's')).toMatch(/kept.*could not be projected/s);
  expect(ok('show', 'a.db', 's')).not.toContain('SECRET');
  expect(ok('show', 'a.db', 's', '--raw')).toContain('SECRET');
  expect(ok('report', 'a.db', 's')).not.toContain('newer_part');
});

test('explain gives the chain and the refusals, and read gives the body', async () => {
  const { ok, json, run, archived, kept, withheld, placeholder, transition } = await withLedger(sample);
  expect(ok('explain', 'a.db', 's', archived.id)).toContain(`applied  ${transition.transitionId}`);
  expect(ok('explain', 'a.db', 's', kept.id)).toContain('source_digest_mismatch');
  expect(JSON.parse(ok('read', 'a.db', 's', placeholder.resourceRef))).toBe(large('SECRET'));
  expect(json('read', 'a.db', 's', archived.id, '--offset=1', '--limit=6')).toMatchObject({ text: 'SECRET' });
  expect(json('read', 'a.db', 's', archived.id, '--search', 'line 1199')).toHaveLength(1);
  expect(run(['read', 'a.db', 's', withheld.id])).toMatchObject({ status: 1, stdout: '' });
});

test('recover, verify, rebuild, reclaim, stats and backup do what the ledger does', async () => {
  const { ok, json, run } = await withLedger(async (ledger) => {
    await (await begin(ledger, 't', { sessionId: 'gone' })).append(say(large('unreached')));
    await ledger.purgeSession('gone');
    return sample(ledger);
  });
  expect(ok('invocations', 'a.db', 's')).toMatch(/second .* c\/model-1 +open\n/);
  expect(json('recover', 'a.db', 's', 'second').recovered).toBe(true);
  expect(ok('recover', 'a.db', 's', 'second')).toContain('already ended');
  expect(run(['verify', 'a.db'])).toMatchObject({ status: 1, stdout: expect.stringMatching(/transition_unreadable/) });
  expect(json('rebuild', 'a.db')).toEqual({ sessions: 1, invocations: 2 });
  const wouldGo = json('reclaim', 'a.db', '--dry-run');
  expect(wouldGo.bodies).toBe(1);
  expect(json('reclaim', 'a.db')).toEqual(wouldGo);
  ok('backup', 'a.db', 'b.db');
  expect(json('stats', 'b.db').sessions).toEqual(json('stats', 'a.db').sessions);
});

test('import creates a ledger only from a usable source', () => {
  const [{ json, run, at, folder }, state, first] = [commandIn(scratchFolder()), newState(), runOf('r')];
  mkdirSync(at('junk'));
  writeFileSync(at('junk/runtime.sqlite'), 'no database'.repeat(100));
  for (const source of ['missing', '.', 'junk']) expect(run(['import', source, 'a.db']).status).toBe(1);
  expect(readdirSync(folder)).toEqual(['junk']);

  for (const event of [openedOf(first), eventOf(first, 'e', say('Hello'))]) state.event(event);
  const source = state.close();
  expect(json('import', source, 'a.db')).toEqual({ sessions: 1, events: 2, problems: [] });
  expect(json('import', source, 'a.db').events).toBe(0);
});

const OF_SESSION = [
  'show s',
  'invocations s',
  'explain s e',
  'read s r',
  'report s',
  'export s',
  'rebuild s',
  'recover s i',
];

test('a mistyped path creates nothing, and an unknown Session is an error', async () => {
  const [empty, filled] = [commandIn(scratchFolder()), await withLedger(() => {})];
  for (const line of [...OF_SESSION, 'sessions', 'verify', 'stats', 'reclaim', 'backup b.db', 'load none.jsonl']) {
    const [name, ...rest] = line.split(' ');
    expect(empty.run([name, 'a.db', ...rest]), line).toMatchObject({ status: 1, stdout: '' });
    if (OF_SESSION.includes(line)) expect(filled.run([name, 'a.db', ...rest]).stderr).toContain('has no Session s');
  }
  expect(readdirSync(empty.folder)).toEqual([]);
});

test('a wrong command line exits with 2 and names the fault', () => {
  const { run, ok } = commandIn(scratchFolder());
  const faults = {
    toString: 'no command "toString"',
    'show a.db': 'SESSION is missing',
    'verify a.db s': 'too many',
    'rebuild a.db --dry-run': 'does not take --dry-run',
    'reclaim a.db --dryrun': '--dryrun',
    'read a.db s r --limit=x': 'whole number',
  };
  for (const [line, fault] of Object.entries(faults)) {
    expect(run(line.split(' '))).toMatchObject({ status: 2, stderr: expect.stringContaining(fault) });
  }
  expect(ok('--help')).toContain('import STATE_DIR LEDGER');
  expect(ok('reclaim', '--help')).toContain('ledgerfold reclaim agent.db --dry-run');
});

test('no output lands on a ledger, under any name', async () => {
  const { run, at } = await withLedger(sample);
  Ledger.open(at('other.db')).close();
  symlinkSync('a.db', at('soft'));
  linkSync(at('a.db'), at('hard'));
  const before = readFileSync(at('a.db'));
  for (const name of ['./a.db', 'a.db-wal', 'a.db-journal', 'soft', 'hard', 'other.db']) {
    expect(run(['export', 'a.db', '--out', name]).stderr).toContain('Name another file');
  }
  expect(run(['report', 'a.db', 's', '--out', 'a.db']).status).toBe(1);
  expect(run(['backup', 'a.db', 'a.db-journal']).status).toBe(1);
  expect(readFileSync(at('a.db')).equals(before)).toBe(true);
});

test('stored text sends nothing to the terminal, and JSON keeps its value', async () => {
  const { ok, json, run, result } = await withLedger(hostile);
  const ofSession = [
    ['show'],
    ['show', '--raw'],
    ['invocations'],
    ['explain', result.id],
    ['read', result.id],
    ['export'],
  ];
  for (const [name, ...rest] of [
    ['sessions'],
    ['stats'],
    ...ofSession.map(([name, ...rest]) => [name, HOSTILE, ...rest]),
  ]) {
    const printed = [ok(name, 'a.db', ...rest), ok(name, 'a.db', ...rest, '--json')];
    for (const text of printed) expect(text).toContain('\\u202e');
    expect(printed.join()).not.toMatch(CONTROLS);
  }
  expect(json('sessions', 'a.db')[0].sessionId).toBe(HOSTILE);
  expect(run(['explain', 'a.db', HOSTILE, HOSTILE]).stderr).not.toMatch(CONTROLS);
  expect(ok('report', 'a.db', HOSTILE)).not.toMatch(/<img|<script/);
});

test('a reader that leaves early causes no complaint', async () => {
  const { at } = await withLedger(
    async (ledger) => void (await (await begin(ledger, 't')).append(say(large('x', 1e5)))),
  );
  const child = spawn(process.execPath, [MAIN, 'export', at('a.db')]);
  child.stdout.once('data', () => child.stdout.destroy());
  const [complaint, [code]] = await Promise.all([child.stderr.toArray(), once(child, 'exit')]);
  expect([complaint.join(''), code]).toEqual(['', 0]);
});
