import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ledger } from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { begin, open, opening, say, scratchFolder, scratchPath } from './support.js';

const USER_VERSION_AT = 60;
const APPLICATION_ID_AT = 68;

function ledgerWithHeader(at, value) {
  const path = scratchPath();
  Ledger.open(path).close();
  const bytes = readFileSync(path);
  bytes.writeUInt32BE(value, at);
  writeFileSync(path, bytes);
  return path;
}

function fileWith(content, name = 'file') {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

const inNode = (script, ...args) =>
  execFileSync(
    process.execPath,
    ['--expose-gc', '-e', `const { Ledger } = require('ledgerfold'); ${script}`, ...args],
    { timeout: 20_000 },
  ).toString();

describe('a file that is no ledger is refused, and left as it was', () => {
  test.each([
    [
      "another application's database",
      () => ledgerWithHeader(APPLICATION_ID_AT, 7),
      'LEDGER_FOREIGN_FILE',
      /another application/,
    ],
    [
      'a database with no application id',
      () => ledgerWithHeader(APPLICATION_ID_AT, 0),
      'LEDGER_FOREIGN_FILE',
      /another application/,
    ],
    ['a newer format', () => ledgerWithHeader(USER_VERSION_AT, 2), 'LEDGER_NEWER_FORMAT', /format 2/],
    ['a text file', () => fileWith('notes\n'.repeat(500)), 'LEDGER_FOREIGN_FILE', /not a SQLite database/],
    ['a file of one byte', () => fileWith('\n'), 'LEDGER_FOREIGN_FILE', /not a SQLite database/],
    ["a file with the name of Maka's", () => fileWith('', 'runtime.sqlite'), 'LEDGER_FOREIGN_FILE', /Maka/],
  ])('%s', (_, make, code, message) => {
    const path = make();
    const state = () => [readFileSync(path), readdirSync(dirname(path))];
    const before = state();
    expect(() => Ledger.open(path)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
    expect(state()).toEqual(before);
  });

  test("a link to Maka's database", () => {
    const link = scratchPath();
    symlinkSync(fileWith('', 'runtime.sqlite'), link);
    expect(() => Ledger.open(link)).toThrow(/Maka/);
  });

  test('a folder, and a missing folder', () => {
    const folder = scratchFolder();
    expect(() => Ledger.open(folder)).toThrow(/is a folder/);
    expect(() => Ledger.open(join(folder, 'no/a.db'))).toThrow(
      expect.objectContaining({
        code: 'LEDGER_NOT_FOUND',
        message: expect.stringMatching(/folder .*no does not exist/),
      }),
    );
    expect(readdirSync(folder)).toEqual([]);
  });
});

test.each([{ create: false }, { readOnly: true }])('%o creates nothing', (options) => {
  const path = scratchPath();
  expect(() => Ledger.open(path, options)).toThrow(expect.objectContaining({ code: 'LEDGER_NOT_FOUND' }));
  expect(existsSync(path)).toBe(false);
});

test('a path with URI syntax in it is only a path', async () => {
  const path = join(scratchFolder(), 'file:a b%41?mode=memory#果');
  await begin(open(path), 't');
  expect(await open(path).listSessions()).toHaveLength(1);
  expect(existsSync(path)).toBe(true);
});

test('a read-only ledger follows a writer and refuses to write', async () => {
  const path = scratchPath();
  const writer = open(path);
  const reader = open(path, { readOnly: true });
  await begin(writer, 't');
  expect(await reader.listSessionInvocations('s')).toHaveLength(1);
  await expect(begin(reader, 'u')).rejects.toMatchObject({
    code: 'LEDGER_IO',
    message: expect.stringMatching(/read-only/),
  });
});

test('misuse names the argument', () => {
  expect(() => Ledger.open('')).toThrow(/path/);
  expect(() => Ledger.open(':memory:', { timeout: 1 })).toThrow(/Unknown option "timeout".*busyTimeoutMs/);
  expect(() => Ledger.open(':memory:', { readOnly: 'yes' })).toThrow(TypeError);
  expect(() => Ledger.open(':memory:', { busyTimeoutMs: -1 })).toThrow(RangeError);
});

test('close finishes queued calls, releases the files, and may be repeated', async () => {
  const path = scratchPath();
  const ledger = Ledger.open(path);
  const run = await begin(ledger, 't');
  const queued = Array.from({ length: 600 }, (_, index) => run.append(say(`${index}`)));
  ledger[Symbol.dispose]();
  ledger.close();
  expect(readdirSync(dirname(path))).toEqual(['ledger.db']);
  await Promise.all(queued);
  await expect(ledger.listSessions()).rejects.toMatchObject({ code: 'LEDGER_CLOSED' });
  const reopened = Ledger.open(path);
  expect(await reopened.readRuntimeEvents('s', run.runId)).toHaveLength(601);
  reopened.close();
  rmSync(dirname(path), { recursive: true });
});

test('a pending call keeps the process alive, and an idle ledger does not', () => {
  const script = `Ledger.open(process.argv[1]).beginInvocation(JSON.parse(process.argv[2])).then((run) => console.log(run.turnId)); gc();`;
  expect(
    inNode(script, scratchPath(), JSON.stringify({ sessionId: 's', turnId: 'answered', opening: opening() })),
  ).toBe('answered\n');
});

test('a ledger that is dropped unclosed is closed when it is collected', () => {
  const path = scratchPath();
  const script = `
    Ledger.open(process.argv[1]).openView('s').read().then(async () => {
      for (let round = 0; round < 5; round++) await new Promise(setImmediate).then(() => gc());
      console.log(require('fs').existsSync(process.argv[1] + '-wal'));
    });`;
  expect(inNode(script, path)).toBe('false\n');
});
