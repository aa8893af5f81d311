import { expect, test } from 'vitest';
import { open, opening, say, scratchPath, seeded, toolResult } from '../ledger/support.js';
import { archivalOf, chunkOf, eventOf, openedOf, runEventOf, runOf, shownText } from './support.js';

const endOf = (run) => eventOf(run, `${run.runId}-end`, { role: 'system', author: 'system', status: 'completed' });

/** A second ledger stands in for Maka. `hooks.after` runs between a read and its answer. */
function following({ hasRevision = true, path } = {}) {
  const [maka, ledger, reads, hooks] = [open(), open(path), [], {}];
  const logged = (name) => async (sessionId, runId) => {
    const answer = await maka[name](sessionId, runId);
    if (runId) reads.push(`${name} ${runId}`);
    await hooks.after?.(name, runId);
    return answer;
  };
  const revision = async (sessionId) => {
    const runs = (await maka.listRuns(sessionId)).filter((run) => run.runEvents > 0);
    return JSON.stringify(runs.map((run) => [run.runId, run.runEvents, run.runEvents - 1]));
  };
  const source = {
    runtimeEventStore: {
      listSessionInvocations: logged('listSessionInvocations'),
      readRuntimeEvents: logged('readRuntimeEvents'),
    },
    runStore: { readEvents: logged('readEvents'), ...(hasRevision && { readEventLedgerRevision: revision }) },
  };
  const add = (runtimeEvents, runEvents = []) => maka.ingest('s', { runtimeEvents, runEvents });
  /** Catches up, checks that both are equal, and gives the reads that it took. */
  async function catchUp(follower = ledger) {
    reads.length = 0;
    await follower.catchUp(source, 's');
    expect(await contents(follower)).toEqual(await contents(maka));
    return reads;
  }
  return { maka, ledger, source, hooks, add, catchUp };
}

async function contents(ledger) {
  const invocations = await ledger.listSessionInvocations('s');
  const read = ({ runId }) => Promise.all([ledger.readRuntimeEvents('s', runId), ledger.readEvents('s', runId)]);
  return JSON.stringify([invocations, await Promise.all(invocations.map(read)), await shownText(ledger)]);
}

const [a, b] = [runOf('a'), runOf('b')];
const result = eventOf(a, 'result', toolResult('c', 'SECRET'));

test('with one changed run of 500, only that run and the open one are read, after a restart too', async () => {
  const path = scratchPath();
  const { add, catchUp } = following({ path });
  const runs = Array.from({ length: 500 }, (_, index) => runOf(`r${index}`));
  await add(
    runs.flatMap((run, index) => (index < 499 ? [openedOf(run, index), endOf(run)] : [openedOf(run, index)])),
    runs.map((run) => runEventOf(run, 'trace')),
  );
  expect(await catchUp()).toHaveLength(1000);
  expect(await catchUp()).toEqual(['readRuntimeEvents r499']);
  await add([], [runEventOf(runs[7], 'late')]);
  expect(await catchUp()).toEqual(['readRuntimeEvents r499', 'readEvents r7']);
  await add([], [runEventOf(runs[8], 'late')]);
  expect(await catchUp(open(path))).toEqual(['readRuntimeEvents r499', 'readEvents r8']);
});

test.each([undefined, async () => 'opaque'])('without a usable revision, all run events are read', async (revision) => {
  const { add, catchUp, source, ledger } = following();
  source.runStore.readEventLedgerRevision = revision;
  await add([openedOf(a), result, endOf(a)]);
  await catchUp();
  await add([], [archivalOf(a, result)]);
  expect(await catchUp()).toEqual(['readEvents a']);
  expect(await shownText(ledger)).not.toContain('SECRET');
});

test.each([1, 2, 3, 4])('follows whatever happens, re-created Sessions included (seed %i)', async (seed) => {
  const { maka, ledger, add, catchUp } = following({ hasRevision: seed % 2 === 0 });
  const { below, pick } = seeded(seed);
  const view = ledger.openView('s');
  let life = 0;
  for (let step = 0; step < 150; step++) {
    const invocations = await maka.listSessionInvocations('s');
    const fresh = runOf(`r${invocations.length}`);
    const chosen = pick(invocations);
    const run = chosen && runOf(chosen.runId);
    const [action, stream] = [below(20), `stream-${below(3)}`];
    const append = (event) => chosen.terminalEvent ?? maka.appendRuntimeEvent('s', run.runId, event);
    if (!run || action < 2) await add([openedOf(fresh, life + below(3))]);
    else if (action < 3) {
      const legacyOpenings = [{ ...fresh, openedAt: life, opening: opening() }];
      await maka.ingest('s', { runtimeEvents: [eventOf(fresh, `e${step}`, say('old'))], legacyOpenings });
    } else if (action < 6) await append(eventOf(run, `e${step}`, toolResult('c', `body ${step}`)));
    else if (action < 10) await append(chunkOf(run, stream, `${step} `));
    else if (action < 12) await append({ ...chunkOf(run, stream, 'whole'), id: `e${step}`, partial: false });
    else if (action < 14) await append(endOf(run));
    else if (action < 16) await maka.appendEvent('s', run.runId, runEventOf(run, 'same'));
    else if (action < 19) {
      const results = (await maka.readSessionRuntimeEvents('s')).filter((event) => event.role === 'tool');
      if (results.length > 0) await add([], [archivalOf(run, pick(results))]);
    } else {
      await maka.purgeSession('s');
      life += 10;
    }
    if (below(3) > 0) continue;
    await catchUp();
    expect(await view.read()).toEqual(await maka.readEffectiveHistory('s'));
  }
});

const line = (text) => eventOf(a, 'e', say(text));
const trace = (id) => runEventOf(a, id);
test.each([
  ['a run gone', [[openedOf(b)]], [[]]],
  ['an event changed', [[line('one')]], [[line('two')]]],
  ['an event gone', [[line('one')]], [[]]],
  ['an event put before another', [[line('one')]], [[result, line('one')]]],
  ['an ending gone', [[endOf(a)]], [[]]],
  ['a run event gone', [[], [trace('x'), trace('y')]], [[], [trace('x')]]],
  ['a run event changed', [[], [trace('x')]], [[], [trace('y'), trace('x')]]],
  ['a snapshot shorter', [[chunkOf(a, 'k', 'long')]], [[chunkOf(a, 'k', 'lo')]]],
  ['a snapshot moved', [[line(''), chunkOf(a, 'k', 'x')]], [[chunkOf(a, 'k', 'x'), line('')]]],
  ['a snapshot gone', [[chunkOf(a, 'k', 'x')]], [[]]],
])('notices a Session made again with %s, and keeps its artifacts', async (_, ...lives) => {
  const { maka, ledger, add, catchUp } = following();
  const input = { sessionId: 's', turnId: 't', name: 'n', kind: 'file', source: 'test', content: 'mine' };
  const { record } = await ledger.createArtifact(input);
  for (const [events, runEvents] of lives) {
    await maka.purgeSession('s');
    await add([openedOf(a), ...events], runEvents);
    await catchUp();
  }
  expect(Buffer.from((await ledger.readArtifact('s', record.id)).bytes).toString()).toBe('mine');
});

test('a purge on either side is noticed', async () => {
  const { maka, ledger, add, catchUp } = following();
  await add([openedOf(a), endOf(a)]);
  await catchUp();
  await ledger.purgeSession('s');
  await catchUp();
  await maka.purgeSession('s');
  await catchUp();
  expect(await ledger.listSessions()).toEqual([]);
});

test.each([
  ['fails', () => Promise.reject(new Error('damaged row')), 'damaged row'],
  ['gives no list', async () => undefined, 'must resolve to an array'],
  ['gives an invalid record', async () => [{ type: 'trace' }], 'runEvent'],
])('changes nothing if the last read %s, and the next call works', async (_, readEvents, words) => {
  const { maka, ledger, source, add, catchUp } = following();
  await add([openedOf(b)]);
  await catchUp();
  const before = await contents(ledger);
  await maka.purgeSession('s');
  await add([openedOf(a), result], [archivalOf(a, result)]);
  await expect(ledger.catchUp({ ...source, runStore: { readEvents } }, 's')).rejects.toThrow(words);
  expect(await contents(ledger)).toBe(before);
  await catchUp();
});

test.each(['one ledger', 'two'])('a call that overlaps an older one on %s is not undone by it', async (ledgers) => {
  const path = scratchPath();
  const { maka, ledger, source, hooks, add } = following({ path });
  await add([openedOf(a), result, chunkOf(a, 'k', 'x')], [trace('x')]);
  let later = Promise.resolve();
  hooks.after = async (name) => {
    if (name !== 'readEvents') return;
    hooks.after = undefined;
    await add([chunkOf(a, 'k', 'xy')], [archivalOf(a, result)]);
    later = (ledgers === 'two' ? open(path) : ledger).catchUp(source, 's');
    if (ledgers === 'two') await later;
  };
  await ledger.catchUp(source, 's');
  await later;
  expect(await contents(ledger)).toBe(await contents(maka));
});

test.each([true, false])('a purge between two reads leaves no body without its transition', async (hasRevision) => {
  const { maka, ledger, hooks, add, catchUp } = following({ hasRevision });
  await add([openedOf(a), result], [archivalOf(a, result)]);
  hooks.after = (name) => name === 'readRuntimeEvents' && maka.purgeSession('s');
  await catchUp();
  expect(await ledger.listSessions()).toEqual([]);
});

test('a result that is stored and archived during the call comes with its transition', async () => {
  const { hooks, add, catchUp } = following();
  await add([openedOf(a)]);
  hooks.after = (name) => name === 'listSessionInvocations' && add([result], [archivalOf(a, result)]);
  await catchUp();
});

test('misuse is a TypeError that names the argument', async () => {
  const { ledger, source } = following();
  await expect(ledger.catchUp({ ...source, runStore: {} }, 's')).rejects.toThrow('source.runStore.readEvents');
  await expect(ledger.catchUp(source, '')).rejects.toThrow('sessionId');
});

test.each([
  ['the same process', (ledger) => ledger],
  ['a new one', (_, path) => open(path)],
])("a run event of our own does not hide one of the source's from %s", async (_, reopen) => {
  const path = scratchPath();
  const { ledger, add, catchUp } = following({ path });
  await add([openedOf(a), result, endOf(a)]);
  await catchUp();
  await ledger.appendEvent('s', 'a', runEventOf(a, 'own'));
  await add([], [archivalOf(a, result)]);
  expect(await catchUp(reopen(ledger, path))).toContain('readEvents a');
  expect(await catchUp(open(path))).toEqual([]);
});

test.each([
  ['by archive()', (ledger) => ledger.archive('s', { runId: 'a', runtimeEventId: 'large' })],
  ['in a run that never opened', (ledger, event) => ledger.ingest('s', { runEvents: [archivalOf(b, event)] })],
])('a transition made here %s is not dropped while the source has its event', async (_, archive) => {
  const { maka, ledger, source, add, catchUp } = following();
  const event = eventOf(a, 'large', toolResult('c', 'SECRET'.repeat(2000)));
  await add([openedOf(a), event, line('one')]);
  await catchUp();
  await archive(ledger, event);
  await ledger.catchUp(source, 's').catch(() => {});
  const before = await contents(ledger);
  await maka.purgeSession('s');
  await add([openedOf(a), event]);
  const refusal = { code: 'LEDGER_CONFLICT', message: expect.stringContaining('purgeSession') };
  await expect(ledger.catchUp(source, 's')).rejects.toMatchObject(refusal);
  expect(await contents(ledger)).toBe(before);
  expect(await shownText(ledger)).not.toContain('SECRET');
  await maka.purgeSession('s');
  await add([openedOf(a)]);
  await catchUp();
});

test('a transition made here gives way to one by which the source hides the same result', async () => {
  const { maka, ledger, add, catchUp } = following();
  await add([openedOf(a), eventOf(a, 'large', toolResult('c', 'SECRET'.repeat(2000)))]);
  await catchUp();
  await ledger.archive('s', { runId: 'a', runtimeEventId: 'large' });
  await maka.archive('s', { runId: 'a', runtimeEventId: 'large', reason: 'tool_result_pruned' });
  await catchUp();
  expect(await shownText(ledger)).not.toContain('SECRET');
});

test('an unreadable transition made here that names no event is not dropped', async () => {
  const { ledger, source, add, catchUp } = following();
  await add([openedOf(a), result]);
  await catchUp();
  await ledger.appendEvent('s', 'a', { ...archivalOf(a, result), data: {} });
  await expect(ledger.catchUp(source, 's')).rejects.toMatchObject({ code: 'LEDGER_CONFLICT' });
  await expect(ledger.readEffectiveHistory('s')).rejects.toMatchObject({ code: 'LEDGER_UNREADABLE_RECORD' });
});

test.each([
  ['an event', line('own')],
  ['a stream', chunkOf(a, 'k', 'own')],
])('%s of our own in a finished run is removed', async (_, own) => {
  const { ledger, add, catchUp } = following();
  await add([openedOf(a), endOf(a)]);
  await catchUp();
  await ledger.ingest('s', { runtimeEvents: [own] });
  await catchUp();
  expect(await catchUp()).toEqual([]);
});
