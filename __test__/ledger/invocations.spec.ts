import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { buildInvocationOpenedEvent, runtimeInvocationOutcome, runtimeInvocationsFromSessionEvents } from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { begin, IDENTITY, large, open, opening, say, scratchPath, toolCall, toolResult, useTool } from './support.js';

const idsOf = (records) => records.map(({ invocationId }) => invocationId);
const runOf = (id) => ({ sessionId: 's', invocationId: id, runId: `run-${id}`, turnId: 't' });
const openedAt = (id, time) =>
  buildInvocationOpenedEvent({ id: `opening-${id}`, run: runOf(id), openedAt: time, opening: opening() });

test('a clock that stands still or steps back reorders neither Turns nor events', async () => {
  const times = [100, 100, 5, 4, 3];
  const ledger = open(':memory:', { now: () => times.shift() });
  const runs = [
    await begin(ledger, 't1', { invocationId: 'c' }),
    await begin(ledger, 't2', { invocationId: 'b' }),
    await begin(ledger, 't3', { invocationId: 'a' }),
  ];
  await runs[2].append(say('hello'));
  const terminal = await runs[2].end('failed', { failureClass: 'provider' });
  const listed = await ledger.listSessionInvocations('s');
  expect(listed.map((record) => `${record.runId} ${record.openedAt}`)).toEqual(['c 100', 'b 101', 'a 102']);
  expect(listed).toEqual(runtimeInvocationsFromSessionEvents('s', await ledger.readSessionRuntimeEvents('s')));
  expect([listed[2].terminalEvent, runtimeInvocationOutcome(listed[2])]).toEqual([terminal, 'failed']);
  expect((await ledger.readSessionRuntimeEvents('s')).at(-1)).toEqual(terminal);
});

test('there is no handle for a bad opening or a taken id', async () => {
  const ledger = open();
  await begin(ledger, 't', { invocationId: 'taken' });
  await expect(begin(ledger, 't', { invocationId: 'taken', sessionId: 'other' })).rejects.toMatchObject({
    code: 'LEDGER_CONFLICT',
  });
  await expect(begin(ledger, 't', { root: { kind: 'nobody' } })).rejects.toThrow(/root\.kind/);
  await expect(begin(ledger, 't', { invocationId: 'not safe' })).rejects.toThrow(/invocationId/);
  expect(idsOf(await ledger.listOpenInvocations())).toEqual(['taken']);
});

describe('the index', () => {
  async function filled() {
    const ledger = open();
    const legacy = (id, time) => ({ ...runOf(id), openedAt: time, opening: opening(), header: '{}' });
    const unopened = { id: 'stray', ...runOf('unopened'), ts: 1, partial: false, ...say('x') };
    await ledger.ingest('s', {
      runtimeEvents: [openedAt('tie-a', 2), openedAt('tie-B', 2), openedAt('both', 3.5), unopened],
      legacyOpenings: [legacy('shelved', 1), legacy('both', 0)],
    });
    const run = await begin(ledger, 't', { invocationId: 'last' });
    await run.append({ ...say(''), content: { kind: 'thinking', text: 'hm' } });
    await ledger.archive('s', { runId: run.runId, runtimeEventId: (await useTool(run, 'c', large('x'))).id });
    await run.end('completed');
    return ledger;
  }

  test('lists by time and then bytes, and pages backwards', async () => {
    const ledger = await filled();
    const order = ['shelved', 'tie-B', 'tie-a', 'both', 'last'];
    expect(idsOf(await ledger.listSessionInvocations('s'))).toEqual(order);
    const bounded = await Promise.all([4, 5].map((limit) => ledger.listSessionInvocationsBounded('s', limit)));
    expect(bounded.map(({ invocations, truncated }) => [invocations.length, truncated])).toEqual([
      [4, true],
      [5, false],
    ]);
    const first = await ledger.listSessionInvocationsPage('s', { limit: 3 });
    const second = await ledger.listSessionInvocationsPage('s', { limit: 2, before: first.nextCursor });
    expect([idsOf([...first.invocations, ...second.invocations]), second.nextCursor]).toEqual([
      order.toReversed(),
      null,
    ]);
    expect(await ledger.readRunInvocation('s', 'run-shelved')).toEqual({
      ...runOf('shelved'),
      openedAt: 1,
      opening: opening(),
    });
    expect(await ledger.readRunInvocation('s', 'run-unopened')).toBeUndefined();
    await expect(ledger.readInvocation('other', 'last')).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
    for (const limit of [0, 257, 1.5, '1', undefined])
      await expect(ledger.listSessionInvocationsBounded('s', limit)).rejects.toThrow(RangeError);
  });

  test('answers the same after a rebuild', async () => {
    const ledger = await filled();
    const route = { providerStateIdentity: IDENTITY, modelId: 'model-1' };
    const answers = () =>
      Promise.all([
        ledger.listRuns('s'),
        ledger.listSessionInvocationsPage('s', { limit: 9 }),
        ledger.listOpenInvocations(),
        ledger.readEffectiveHistory('s'),
        ledger.readModelContext('s', { route }),
      ]);
    const before = await answers();
    const progress = [];
    expect(await ledger.rebuildInvocationIndex({ onProgress: (step) => progress.push(step) })).toEqual({
      sessions: 1,
      invocations: 5,
    });
    expect(await ledger.rebuildInvocationIndex('s')).toEqual({ sessions: 1, invocations: 5 });
    expect([await answers(), progress]).toEqual([before, [{ done: 1, total: 1 }]]);
    await expect(ledger.rebuildInvocationIndex('absent')).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
  });

  test('is rebuilt in steps, between which a signal or a close stops it', async () => {
    const ledger = open();
    await Promise.all(Array.from({ length: 1100 }, (_, index) => begin(ledger, 't', { sessionId: `s${index}` })));
    const stop = new AbortController();
    await expect(
      ledger.rebuildInvocationIndex({ signal: stop.signal, onProgress: () => stop.abort() }),
    ).rejects.toMatchObject({ name: 'AbortError' });
    expect(await ledger.listOpenInvocations()).toHaveLength(1100);
    await expect(ledger.rebuildInvocationIndex({ onProgress: () => ledger.close() })).rejects.toMatchObject({
      code: 'LEDGER_CLOSED',
    });
  });
});

describe('recovery', () => {
  async function crashed(path = ':memory:') {
    const ledger = open(path);
    const run = await begin(ledger, 't', { invocationId: 'crashed' });
    const events = await Promise.all(
      [toolCall('a'), toolCall('a', 'Bash'), toolCall('b'), toolResult('a', 'done')].map(run.append),
    );
    return { ledger, run, last: events.at(-1) };
  }

  async function expectOneEnding(ledger) {
    const added = (await ledger.readRuntimeEvents('s', 'crashed')).slice(5);
    expect(added.map(({ content, status }) => status ?? `${content.id} ${content.name} ${content.isError}`)).toEqual([
      'a Bash true',
      'b Read true',
      'failed',
    ]);
    expect(added[0].content.modelProjection.text).toMatch(/outcome unknown/);
    expect(await ledger.listOpenInvocations()).toEqual([]);
  }

  test('answers the open calls and seals the run, but only if it has not moved on', async () => {
    const { ledger, run, last } = await crashed();
    await expect(ledger.recoverInvocation('s', 'crashed', { ifLastEventId: 'earlier' })).rejects.toMatchObject({
      code: 'LEDGER_CONFLICT',
    });
    const recover = () => ledger.recoverInvocation('s', 'crashed', { ifLastEventId: last.id });
    expect([(await recover()).recovered, (await recover()).recovered]).toEqual([true, false]);
    await expect(run.append(toolResult('b', 'late'))).rejects.toMatchObject({
      code: 'LEDGER_RUN_SEALED',
      runId: 'crashed',
    });
    await expectOneEnding(ledger);
  });

  test('by several processes at once happens once', async () => {
    const path = scratchPath();
    const { ledger } = await crashed(path);
    const script = `require('ledgerfold').Ledger.open(process.argv[1]).recoverInvocation('s', 'crashed').then((r) => console.log(r.recovered))`;
    const rivals = await Promise.all([1, 2, 3].map(() => promisify(execFile)(process.execPath, ['-e', script, path])));
    expect(rivals.map(({ stdout }) => stdout.trim()).sort()).toEqual(['false', 'false', 'true']);
    await expectOneEnding(ledger);
  });
});

test("one Session's open invocations are listed alone", async () => {
  const ledger = open();
  await begin(ledger, 't1', { invocationId: 'b' });
  await (await begin(ledger, 't2')).end('completed');
  await begin(ledger, 't3', { invocationId: 'a' });
  await begin(ledger, 't1', { sessionId: 'other', invocationId: 'c' });
  expect(idsOf(await ledger.listOpenInvocations('s'))).toEqual(['b', 'a']);
  expect(await ledger.listOpenInvocations('unknown')).toEqual([]);
  expect(await ledger.listOpenInvocations()).toHaveLength(3);
  await expect(ledger.listOpenInvocations('')).rejects.toThrow('sessionId');
});

test("an open invocation is recovered even if its ids lie outside Maka's alphabet", async () => {
  const ledger = open();
  const run = { sessionId: 'user:1', invocationId: 'inv:1', runId: 'run:1', turnId: 't' };
  const opened = buildInvocationOpenedEvent({ id: 'e', run, openedAt: 1, opening: opening() });
  await ledger.appendRuntimeEvent('user:1', 'run:1', opened);
  expect(idsOf(await ledger.listOpenInvocations('user:1'))).toEqual(['inv:1']);
  expect(await ledger.recoverInvocation('user:1', 'inv:1')).toMatchObject({ recovered: true });
  expect(await ledger.listOpenInvocations()).toEqual([]);
});
