import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { expect, onTestFinished, test, vi } from 'vitest';
import { open, scratchPath } from '../ledger/support.js';
import { CLEAN, IS_LONG, MB, withLedger } from '../ledger/upkeep-support.js';
import { runOf, SECRET } from './records.mjs';
import { dice } from './seeded.mjs';
import { finish, programPath, SEED, start, TIMEOUT, tally } from './support.js';

function startWorker(name, workerData) {
  const worker = new Worker(programPath(name), { workerData });
  onTestFinished(async () => void (await worker.terminate()));
  return worker;
}

function nextMessage(rival) {
  const ended = new AbortController();
  const abort = (code) => ended.abort(`a rival ended with ${code}`);
  rival.once('exit', abort);
  return once(rival, 'message', { signal: ended.signal }).finally(() => rival.off('exit', abort));
}

const numbers = (length) => Array.from({ length }, (_, index) => index);

/** Closing has left the one file, and nothing holds it. */
function expectRemovable(path) {
  expect(readdirSync(dirname(path))).toEqual(['ledger.db']);
  rmSync(dirname(path), { recursive: true });
}

test.for([
  [16, 'processes', start],
  [4, 'workers', startWorker],
])('%i %s create one ledger, append to it and archive one result', TIMEOUT, async ([count, kind, launch]) => {
  const [rounds, events] = IS_LONG ? [50, 200] : [3, 20];
  const rivals = numbers(count).map((index) => launch('rival', { name: `rival${index}`, events }));
  await Promise.all(rivals.map(nextMessage));
  for (let round = 0; round < rounds; round++) {
    const path = scratchPath();
    const answers = Promise.all(rivals.map(nextMessage));
    for (const rival of rivals) kind === 'workers' ? rival.postMessage(path) : rival.send(path);
    expect(new Set((await answers).map((answer) => JSON.stringify(answer))).size).toBe(1);
    await withLedger(path, async (ledger) => {
      const history = await ledger.readEffectiveHistory('s');
      expect(history).toMatchObject({ applied: [expect.any(String)], rejected: [], withheld: [] });
      expect(JSON.stringify(history)).not.toContain(SECRET);
      for (const name of numbers(count).map((index) => `rival${index}`)) {
        const said = history.events.filter(({ runId }) => runId === `s-${name}`).slice(1);
        expect(said.map(({ content }) => content.text)).toEqual(numbers(events).map((index) => `${name} ${index}`));
      }
      expect(await ledger.verify()).toEqual(CLEAN);
    });
    expectRemovable(path);
  }
});

// Windows cannot stop a process.
test.skipIf(process.platform === 'win32')('a lock that is held too long gives LEDGER_BUSY', TIMEOUT, async () => {
  const [path, run] = [scratchPath(), runOf('s', 'run')];
  const ledger = open(path, { busyTimeoutMs: 300 });
  await run.append(ledger, run.opened());
  const holder = start('holder', { path });
  await once(holder.stdout, 'data');

  const write = () => [
    run.append(ledger, run.said('a', 'a')),
    ledger.appendEvent('s', 's-run', run.noted('n', 'x', {})),
  ];
  const waiting = Promise.allSettled(write());
  expect(await Promise.race([waiting, sleep(1, 'the event loop turned')])).toBe('the event loop turned');
  expect((await waiting).map(({ reason }) => reason?.code)).toEqual(['LEDGER_BUSY', 'LEDGER_BUSY']);
  expect(await open(path).readRuntimeEvents('s', 's-run')).toEqual([run.opened()]);

  holder.kill('SIGKILL');
  await once(holder, 'exit');
  await Promise.all(write());
  expect(await ledger.listSessions()).toMatchObject([{ sessionId: 's', events: 2, runEvents: 1 }]);
  expect(await ledger.verify()).toEqual(CLEAN);
});

test('an idle view does not make the WAL grow', TIMEOUT, async () => {
  const [path, count] = [scratchPath(), IS_LONG ? 500 : 30];
  const view = open(path).openView('s');
  await view.read();
  const { lines, ending } = await finish(start('flood', { path, sessionId: 's', count, bytes: MB }));
  expect(ending).toBe(0);
  tally(`largest WAL in ${count} MB`, [Math.max(...lines)]);
  expect(Math.max(...lines)).toBeLessThan(10 * MB);
  expect((await view.read()).events).toHaveLength(count + 1);
});

test('a worker that is terminated in mid-write harms nothing', TIMEOUT, async () => {
  const path = scratchPath();
  await withLedger(path, async (ledger) => {
    for (const trial of numbers(IS_LONG ? 100 : 6)) {
      const [sessionId, acknowledged] = [`s${trial}`, new Int32Array(new SharedArrayBuffer(4))];
      const worker = startWorker('flood', { path, sessionId, count: Infinity, bytes: 20_000, acknowledged });
      await vi.waitUntil(() => Atomics.load(acknowledged, 0), { interval: 1, timeout: 60_000 });
      await sleep(dice(SEED, trial)(10));
      await worker.terminate();
      const written = (await ledger.readRuntimeEvents(sessionId, `${sessionId}-run`)).length - 1;
      for (const stored of [written, (await ledger.listArtifacts(sessionId)).length])
        expect(stored - Atomics.load(acknowledged, 0)).toBeOneOf([0, 1]);
    }
    expect(await ledger.verify()).toEqual(CLEAN);
  });
  expectRemovable(path);
});
