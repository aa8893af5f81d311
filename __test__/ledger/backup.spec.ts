import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { begin, large, open, scratchFolder, scratchPath, toolResult } from './support.js';
import { CLEAN, fill, IS_LONG, MB, noiseText, sizeOf } from './upkeep-support.js';

test.each([
  ['a file', () => scratchPath()],
  ['memory', () => ':memory:'],
])('a ledger in %s is backed up as it was when the call was made', async (_, pathOf) => {
  const [ledger, target] = [open(pathOf()), scratchPath()];
  await fill(ledger, 's', 5, large);
  const history = await ledger.readEffectiveHistory('s');
  const [{ bytes }] = await Promise.all([ledger.backup(target), ledger.purgeSession('s')]);
  expect([bytes, readdirSync(dirname(target))]).toEqual([sizeOf(target), ['ledger.db']]);
  const restored = open(target, { create: false });
  expect(await restored.readEffectiveHistory('s')).toEqual(history);
  expect(await restored.verify()).toEqual(CLEAN);
  await restored.purgeSession('s');
  await restored.reclaim();
  expect(sizeOf(target)).toBeLessThan(bytes);
});

test('a read-only ledger can be backed up', async () => {
  const [path, target] = [scratchPath(), scratchPath()];
  await fill(open(path), 's', 1, large);
  await open(path, { readOnly: true }).backup(target);
  expect(await open(target).listSessions()).toMatchObject([{ sessionId: 's' }]);
});

describe('nothing is overwritten, and nothing is left behind', () => {
  async function prepared() {
    const [path, folder] = [scratchPath(), scratchFolder()];
    const ledger = open(path);
    await fill(ledger, 's', 4, (index) => noiseText(index, MB));
    return { ledger, path, folder, target: join(folder, 'backup.db') };
  }

  test('a path that is taken, before or during the backup', async () => {
    const { ledger, path, folder, target } = await prepared();
    const conflict = { code: 'LEDGER_CONFLICT' };
    await expect(ledger.backup(path)).rejects.toMatchObject(conflict);
    await expect(ledger.backup(folder)).rejects.toMatchObject(conflict);
    await expect(ledger.backup(target, { onProgress: () => writeFileSync(target, 'mine') })).rejects.toMatchObject(
      conflict,
    );
    await expect(ledger.backup(target)).rejects.toMatchObject(conflict);
    writeFileSync(join(folder, 'old.db-wal'), 'log');
    await expect(ledger.backup(join(folder, 'old.db'))).rejects.toMatchObject(conflict);
    expect([readFileSync(target, 'utf8'), readdirSync(folder)]).toEqual(['mine', ['backup.db', 'old.db-wal']]);
  });

  test.skipIf(process.platform === 'win32')('a link that leads nowhere', async () => {
    const { ledger, folder, target } = await prepared();
    symlinkSync(join(folder, 'elsewhere'), target);
    await expect(ledger.backup(target)).rejects.toMatchObject({ code: 'LEDGER_CONFLICT' });
  });

  test('a path that could hold no ledger', async () => {
    const { ledger, folder } = await prepared();
    await expect(ledger.backup(join(folder, 'no/a.db'))).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
    await expect(ledger.backup(join(folder, 'runtime.sqlite'))).rejects.toMatchObject({ code: 'LEDGER_FOREIGN_FILE' });
    for (const path of ['', ':memory:', undefined]) await expect(ledger.backup(path)).rejects.toThrow(TypeError);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('an abort', async () => {
    const { ledger, folder, target } = await prepared();
    const controller = new AbortController();
    const stopped = ledger.backup(target, { signal: controller.signal, onProgress: () => controller.abort() });
    await expect(stopped).rejects.toMatchObject({ name: 'AbortError' });
    expect(readdirSync(folder)).toEqual([]);
  });

  test('a close', async () => {
    const { ledger, path, folder, target } = await prepared();
    const closed = ledger.backup(target);
    ledger.close();
    expect([readdirSync(folder), readdirSync(dirname(path))]).toEqual([[], ['ledger.db']]);
    await expect(closed).rejects.toMatchObject({ code: 'LEDGER_CLOSED' });
  });
});

test('it ends under constant writes, holds whole commits, and the WAL shrinks again', async () => {
  const [path, target] = [scratchPath(), scratchPath()];
  const [ledger, rival] = [open(path), open(path)];
  await fill(ledger, 's', IS_LONG ? 500 : 20, (index) => noiseText(index, MB));
  const run = await begin(rival, 't1', { sessionId: 'busy' });
  let [written, isBackingUp] = [0, true];
  const write = (count) =>
    Promise.all(Array.from({ length: count }, () => run.append(toolResult('c', noiseText(`busy${written++}`, MB)))));
  await write(1);
  const backingUp = ledger.backup(target).finally(() => {
    isBackingUp = false;
  });
  // One large commit, so that the WAL outgrows its limit however quick the backup is.
  await write(24);
  while (isBackingUp) await write(1);
  await backingUp;
  for (let round = 0; round < 3; round++) await write(1);
  expect(sizeOf(`${path}-wal`)).toBeLessThan(9 * MB);
  const restored = open(target);
  expect(await restored.verify()).toEqual(CLEAN);
  expect((await restored.listSessions())[0].events).toBeGreaterThanOrEqual(2);
});

test(`a Session of ${IS_LONG ? 600 : 12} MB is read, copied and backed up`, async () => {
  const [ledger, target] = [open(scratchPath()), scratchPath()];
  const [count, written] = [IS_LONG ? 300 : 6, createHash('sha1')];
  await fill(ledger, 's', count, (index) => {
    const text = noiseText(index, 2 * MB);
    written.update(text);
    return text;
  });
  await ledger.copySession('s', { sessionId: 'copy' });
  await ledger.backup(target);
  const expected = written.digest('hex');
  for (const [holder, sessionId] of [
    [ledger, 's'],
    [open(target), 'copy'],
  ]) {
    const read = createHash('sha1');
    for (const { content } of (await holder.readEffectiveHistory(sessionId)).events)
      read.update(content?.result?.text ?? '');
    expect(read.digest('hex')).toBe(expected);
  }
}, 600_000);
