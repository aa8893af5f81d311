import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { load } from '../../dist/cli/dump/load.js';
import { begin, large, open, opening, say, useTool } from '../ledger/support.js';
import { chunkOf, eventOf, openedOf, runEventOf, runOf, shownText } from '../maka/support.js';
import { hostile, MAIN, sample, withLedger } from './support.js';

const loadText = (ledger, text) => load([Buffer.from(text)], { name: 'x', open: () => ledger, onBytes() {} });

async function oddities(ledger) {
  await sample(ledger);
  const [a, b, legacy, streamed] = ['a', 'b', 'legacy', 'streamed'].map((id) => runOf(id, 'odd'));
  const data = JSON.parse('{"z":"\\ud800\\u2028","__proto__":1,"a\\n":[1e21,0.1]}');
  const repeated = runEventOf(a, 'again', data);
  const artifact = { sessionId: 'odd', turnId: 't', name: 'n', kind: 'file', source: 'tool_result' };
  const { record } = await ledger.createArtifact({ ...artifact, id: 'long', content: Buffer.alloc(7e6, 'ab\xff') });
  await ledger.createArtifact({ ...artifact, id: 'empty', content: '' });
  await ledger.ingest('odd', {
    runtimeEvents: [
      chunkOf(a, 'first of all', 'x'),
      openedOf(a, 2),
      openedOf(b, 1),
      chunkOf(a, 'midway', 'half \ud83d'),
      eventOf(a, 'a1', say('\udc00')),
      eventOf(legacy, 'l1', say('old')),
      eventOf(b, 'b1', { ...say('durable'), partial: true }),
      chunkOf(b, 'last', 'y'),
      chunkOf(streamed, 'alone', 'z'),
    ],
    runEvents: [repeated, runEventOf(a, 'between'), repeated, runEventOf(runOf('unopened', 'odd'), 'r')],
    legacyOpenings: [{ ...legacy, turnId: 'another', openedAt: 0, opening: opening(), header: '{"b":1, "a":2}' }],
    artifacts: [{ record: { ...record, id: 'lost', relativePath: 'odd/lost-n' } }],
  });
  await ledger.createArtifact({ ...artifact, sessionId: 'bare', id: 'gone', content: '' });
  await ledger.deleteOwnedArtifact('bare', 'gone', 'tool_result');
}

/** All that the public reads give, as text, because key order counts. */
async function everything(ledger) {
  const found = [];
  for (const session of await ledger.listSessions()) {
    const id = session.sessionId;
    found.push(session, await ledger.readSessionRuntimeEventEntries(id), await ledger.readEffectiveHistory(id));
    for (const run of await ledger.listRuns(id)) {
      found.push(run, await ledger.readRuntimeEvents(id, run.runId), await ledger.readEvents(id, run.runId));
    }
    for (const record of await ledger.listArtifacts(id)) {
      const hex = ({ bytes }) => Buffer.from(bytes).toString('hex');
      found.push(record, await ledger.readArtifact(id, record.id).then(hex, ({ code }) => code));
    }
  }
  return JSON.stringify(found);
}

test('export and load lose nothing, and a second load adds nothing', async () => {
  const { ok, json, at } = await withLedger(oddities);
  ok('export', 'a.db', '--out', 'a.jsonl');
  expect(json('load', 'b.db', 'a.jsonl')).toMatchObject({ sessions: 3, skipped: 0 });
  expect(json('load', 'b.db', 'a.jsonl')).toMatchObject({ sessions: 3, added: 0 });
  expect((await everything(open(at('b.db')))) === (await everything(open(at('a.db'))))).toBe(true);
});

test('ids outside the alphabet of Maka make the round trip, through standard input', async () => {
  const { ok, run } = await withLedger(hostile);
  const text = ok('export', 'a.db');
  expect(run(['load', 'b.db', '-'], text).status).toBe(0);
  expect(ok('export', 'b.db')).toBe(text);
});

test('repeated run events are all kept when they fill several batches', async () => {
  const { ok, json } = await withLedger(async (ledger) => {
    const repeats = (id) => Array(6).fill(runEventOf(runOf(id), 'same', { text: 'x'.repeat(1e6) }));
    await ledger.ingest('s', { runEvents: [...repeats('a'), ...repeats('b')] });
  });
  ok('export', 'a.db', '--out', 'a.jsonl');
  expect(json('load', 'b.db', 'a.jsonl')).toMatchObject({ added: 12, skipped: 0 });
});

test('a byte order mark, CRLF, blank lines and a second export in the file change nothing', async () => {
  const text = (await withLedger(sample)).ok('export', 'a.db');
  const [plain, saved] = [open(), open()];
  await loadText(plain, text);
  await loadText(saved, `\ufeff${text.replaceAll('\n', '\r\n \r\n')}${text.trimEnd()}`);
  expect(await everything(saved)).toBe(await everything(plain));
});

test('whichever line is cut, dropped or spoiled, the load fails, names a line and shows no archived body', async () => {
  const lines = (await withLedger(sample)).ok('export', 'a.db').trimEnd().split('\n');
  for (const [index, line] of lines.entries()) {
    const spoiled = [
      [[...lines.slice(0, index), line.slice(0, -5)], `line ${index + 1}:`],
      [lines.slice(0, index), `line ${index + 1}:`],
      [lines.with(index, 'null'), `line ${index + 1}:`],
      [lines.toSpliced(index, 1), 'line '],
    ];
    if (line.includes('"runEvent"')) spoiled.push([lines.with(index, line.replace('projection', 'x')), 'a transition']);
    if (line.includes('"event",')) spoiled.push([lines.with(index, line.replace('"ts"', '"x"')), `line ${index + 1}:`]);
    if (line.includes('SECRET line')) spoiled.push([lines.with(index, line.replaceAll(' ', '\xa0')), 'has changed']);
    for (const [input, fault] of spoiled) {
      const ledger = open();
      await expect(loadText(ledger, input.join('\n'))).rejects.toThrow(fault);
      expect(await shownText(ledger)).not.toContain('SECRET');
      await loadText(ledger, lines.join('\n'));
      expect(await ledger.listSessions()).toMatchObject([{ events: 10, runEvents: 3 }]);
    }
  }
});

test('an input that is no export creates no ledger', async () => {
  const { run, ok, at } = await withLedger(sample);
  const badByte = Buffer.from(ok('export', 'a.db').replace('SECRET', '\xff'), 'latin1');
  for (const input of ['', '{"a":1}\n', '{"type":"ledgerfold","version":2}\n', badByte]) {
    expect(run(['load', 'b.db', '-'], input)).toMatchObject({ status: 1, stderr: expect.stringMatching(/line \d+:/) });
  }
  expect(existsSync(at('b.db'))).toBe(false);
});

/** A short Session, then one whose run events and events each fill more than a batch. */
async function long(ledger) {
  await begin(ledger, 't', { sessionId: 'a' });
  const first = await begin(ledger, 't1', { invocationId: 'first' });
  const result = await useTool(first, 'c', large('SECRET'));
  await ledger.archive('s', { runId: first.runId, runtimeEventId: result.id });
  for (const text of ['dropped', 'x'.repeat(5e6), 'y'.repeat(5e6)]) await first.append(say(text));
  const second = await begin(ledger, 't2', { invocationId: 'second' });
  await ledger.appendEvent(
    's',
    second.runId,
    runEventOf({ ...runOf('second'), turnId: 't2' }, 'long', { text: 'z'.repeat(5e6) }),
  );
}

test('nothing of a long Session is stored until it is checked, so the good file still loads exactly', async () => {
  const { ok, at } = await withLedger(long);
  const lines = ok('export', 'a.db').split(/(?<=\n)/);
  const ledger = open();
  const loadLines = (input, options?) =>
    load(
      input.map((line) => Buffer.from(line)),
      { name: 'x', open: () => ledger, onBytes() {}, ...options },
    );
  for (const [input, fault] of [
    [lines.map((line) => line.replace('"originalBytes":', '"originalBytes":1')), 'a transition'],
    [lines.filter((line) => !line.includes('"dropped"')), 'should have'],
    [lines.slice(0, -2), 'stops before'],
  ]) {
    await expect(loadLines(input)).rejects.toThrow(fault);
    expect(await ledger.listSessions()).toMatchObject([{ sessionId: 'a' }]);
  }

  // Stopped while it stores what it has checked: the run events go first.
  const [stopping, opened] = [new AbortController(), vi.fn(() => ledger)];
  const stopAtSecond = () => {
    if (opened.mock.calls.length === 1) stopping.abort(new Error('stopped'));
    return opened();
  };
  await expect(loadLines(lines, { open: stopAtSecond, signal: stopping.signal })).rejects.toThrow('stopped');
  expect(await ledger.listSessions()).toMatchObject([{}, { events: 0, runEvents: 1 }]);
  await loadLines(lines);
  expect((await everything(ledger)) === (await everything(open(at('a.db'))))).toBe(true);
});

test.skipIf(process.platform === 'win32')('Ctrl-C midway keeps the Sessions that were whole', async () => {
  const { ok, run, at } = await withLedger(long);
  const [text, ledger] = [ok('export', 'a.db'), open(at('b.db'))];
  const child = spawn(process.execPath, [MAIN, 'load', at('b.db'), '-']);
  await new Promise((resolve) => child.stdin.write(text.slice(0, text.lastIndexOf('{"type":"event"')), resolve));
  await vi.waitFor(async () => expect(await ledger.listSessions()).toHaveLength(1), 60_000);
  child.kill('SIGINT');
  expect((await once(child, 'exit'))[0]).toBe(130);
  expect(await ledger.listSessions()).toMatchObject([{ sessionId: 'a' }]);
  expect(run(['load', 'b.db', '-'], text).status).toBe(0);
  expect(ok('export', 'b.db') === text).toBe(true);
});
