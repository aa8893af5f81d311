import { inspect } from 'node:util';
import { buildInvocationOpenedEvent, stableJsonStringify } from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { large, open, opening, say, scratchPath, toolResult } from './support.js';

const RUN = { sessionId: 's', invocationId: 'i', runId: 'r', turnId: 't' };
const event = (id, fields = say(id)) => ({ id, ...RUN, ts: 1, partial: false, ...fields });
const ending = (id) => event(id, { role: 'system', author: 'system', status: 'completed' });
const chunk = (id, text, fields) =>
  event(id, { ...say(text, 'model'), partial: true, refs: { providerEventId: 'p' }, ...fields });
const runEvent = (id, fields) => ({ type: 'trace', id, runId: 'r', sessionId: 's', turnId: 't', ts: 1, ...fields });
const opened = buildInvocationOpenedEvent({ id: 'opening', run: RUN, openedAt: 1, opening: opening() });
const nested = (levels) => (levels === 0 ? 0 : [nested(levels - 1)]);
const ids = (events) => events.map(({ id }) => id);

function setUp(options, path = ':memory:') {
  const ledger = open(path, options);
  const append = (value) => ledger.appendRuntimeEvent(value.sessionId, value.runId, value);
  return { ledger, append, read: () => ledger.readRuntimeEvents('s', 'r') };
}

describe('RuntimeEvents', () => {
  test('come back as canonical JSON would give them, whatever they hold', async () => {
    const { append, read } = setUp();
    const args = JSON.parse(
      '{"z":[1e21,-1.5,4294967296],"__proto__":{"10":1,"9":2},"\\ud800":"\\udc00\\u0000é","\\n":1}',
    );
    const stored = event('e\ud800', {
      role: 'model',
      author: 'agent',
      content: { kind: 'newer_kind', args, big: [large('\ud83d'), args] },
    });
    await append({ ...stored, branch: undefined, content: { ...stored.content, gone: undefined } });
    expect(JSON.stringify(await read())).toBe(`[${stableJsonStringify(stored)}]`);
  });

  test('are fresh on every read, and a result never shares an object with its projection', async () => {
    const { append, read } = setUp();
    const value = large('x').split('\n');
    await append(
      event('e', toolResult('c', '', 'Grep', { result: value, modelProjection: { version: 1, kind: 'json', value } })),
    );
    const [{ content }] = await read();
    content.result.length = 0;
    expect([content.modelProjection.value, (await read())[0].content.result]).toEqual([value, value]);
  });

  test('take effect in call order, on the value at the call', async () => {
    const { append, read } = setUp();
    const first = event('a');
    append(first);
    first.content.text = 'changed';
    const seen = read();
    append(event('b'));
    expect((await seen).map(({ content }) => content.text)).toEqual(['a']);
  });

  test('that share a commit fail separately', async () => {
    const { append, read } = setUp({}, scratchPath());
    const outcomes = await Promise.allSettled(
      [event('a'), event('a', say('other')), { ...event('b'), ts: 'now' }, event('c')].map(append),
    );
    expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'rejected', 'fulfilled']);
    expect(ids(await read())).toEqual(['a', 'c']);
  });

  test('see whatever happened to their run since the last append, on this connection or another', async () => {
    const path = scratchPath();
    const { ledger, append, read } = setUp({}, path);
    for (const between of [ledger, open(path)]) {
      await append(event('a'));
      await between.ingest('s', { runtimeEvents: [event('b')] });
      await append(event('c'));
      await between.rebuildInvocationIndex();
      await append(event('d'));
      await between.ensureTerminalRuntimeEventDurable('s', 'r', ending('end'));
      await expect(append(event('late'))).rejects.toMatchObject({ code: 'LEDGER_RUN_SEALED' });
      expect(ids(await read())).toEqual(['a', 'b', 'c', 'd', 'end']);
      await between.purgeSession('s');
      await append(event('e'));
      expect(ids(await read())).toEqual(['e']);
      expect((await ledger.verify()).problems).toEqual([]);
      await between.purgeSession('s');
    }
  });

  test('come back as plain objects, however many keys they have', async () => {
    const { append, read } = setUp();
    const withKeys = (count) => Object.fromEntries(Array.from({ length: count }, (_, key) => [`k${key + 100}`, key]));
    const args = Array.from({ length: 40 }, (_, count) => withKeys(count));
    await append(event('a', { role: 'model', author: 'agent', content: { kind: 'function_call', args } }));
    const [{ content }] = await read();
    expect(content.args).toStrictEqual(args);
    expect(content.args.map(Object.getPrototypeOf).every((prototype) => prototype === Object.prototype)).toBe(true);
    expect(inspect(content.args)).toBe(inspect(args));
  });

  test('that share a commit with one that fails halfway are stored once, and it not at all', async () => {
    const { ledger, append, read } = setUp({}, scratchPath());
    const halfway = (id) => ledger.ingest('s', { runtimeEvents: [event(id), { ...event('x'), turnId: 'other' }] });
    const calls = [append(event('a')), append(chunk('draft', 'x')), halfway('b'), halfway('c'), append(event('d'))];
    expect((await Promise.allSettled(calls)).map(({ reason }) => reason?.code)).toEqual([
      undefined,
      undefined,
      'LEDGER_CONFLICT',
      'LEDGER_CONFLICT',
      undefined,
    ]);
    expect((await read()).map(({ content }) => content.text)).toEqual(['a', 'x', 'd']);
  });

  test.each([
    ['another content', event('a', say('other'))],
    ['an id of another Session', { ...event('a'), sessionId: 'x', invocationId: 'x' }],
    ['another invocation for the run', { ...event('b'), invocationId: 'x' }],
    ['another Turn for the run', { ...event('b'), turnId: 'x' }],
    ['another run for the invocation', { ...event('b'), runId: 'x' }],
    ['a second opening', { ...opened, id: 'again' }],
  ])('conflict on %s, and leave nothing behind', async (_, rival) => {
    const { ledger, append } = setUp();
    await Promise.all([opened, event('a'), event('a')].map(append));
    await expect(append(rival)).rejects.toMatchObject({
      code: 'LEDGER_CONFLICT',
      message: expect.stringContaining('identity conflict'),
    });
    expect(await ledger.listSessions()).toEqual([{ sessionId: 's', runs: 1, events: 2, runEvents: 0, artifacts: 0 }]);
  });

  const cycle = {};
  cycle.self = cycle;
  test.each([
    [{ deep: undefined }, /event\.content\.args\.deep is undefined/],
    [[-0], /args\[0\] is -0/],
    [Number.NaN, /NaN/],
    [new Date(0), /instance of a class/],
    [1n, /bigint/],
    [cycle, /cycle/],
  ])('refuse what JSON would change (%#)', async (args, message) => {
    const failure = await setUp()
      .append(event('e', { ...say(''), content: { kind: 'function_call', args } }))
      .catch((error) => error);
    expect([failure.name, failure.message]).toEqual(['TypeError', expect.stringMatching(message)]);
  });

  test('are limited to 256 levels and 64 MiB', async () => {
    const { append, read } = setUp();
    const holding = (id, args) => event(id, { ...say(''), content: { kind: 'function_call', args } });
    await append(holding('deep', nested(254)));
    let abyss = [];
    for (let level = 0; level < 100_000; level++) abyss = [abyss];
    for (const args of [nested(255), abyss, 'x'.repeat(64 * 2 ** 20)]) {
      await expect(append(holding('over', args))).rejects.toMatchObject({ code: 'LEDGER_TOO_LARGE' });
    }
    expect(ids(await read())).toEqual(['deep']);
  });

  test('are listed by time for a Session, and by ordinal as entries', async () => {
    const { ledger, append } = setUp();
    const inRun = (id, runId, ts) => ({ ...event(id), runId, invocationId: runId, ts });
    await Promise.all([inRun('late', 'B', 9), inRun('upper', 'B', 2), inRun('lower', 'a', 2)].map(append));
    expect(ids(await ledger.readSessionRuntimeEvents('s'))).toEqual(['lower', 'upper', 'late']);
    const entries = await ledger.readSessionRuntimeEventEntries('s');
    expect(entries.map((entry) => `${entry.ordinal} ${entry.event.id}`)).toEqual(['1 late', '2 upper', '3 lower']);
  });
});

describe('the seal', () => {
  class RunSealedError extends Error {
    constructor(runId) {
      super('sealed');
      this.runId = runId;
    }
  }

  test("refuses new events with the host's class, and absorbs equal ones", async () => {
    const { ledger, append, read } = setUp({ errors: { RunSealedError } });
    await append(event('a'));
    await ledger.ensureTerminalRuntimeEventDurable('s', 'r', ending('end'));
    await ledger.ensureTerminalRuntimeEventDurable('s', 'r', ending('end'));
    await append(event('a'));
    for (const late of [
      append(event('b')),
      append(chunk('c', 'x')),
      ledger.ensureTerminalRuntimeEventDurable('s', 'r', ending('rival')),
    ].map((call) => call.catch((error) => error))) {
      expect(await late).toBeInstanceOf(RunSealedError);
      expect(await late).toMatchObject({ code: 'LEDGER_RUN_SEALED', runId: 'r' });
    }
    await expect(ledger.ensureTerminalRuntimeEventDurable('s', 'r', event('a'))).rejects.toThrow(TypeError);
    expect(ids(await read())).toEqual(['a', 'end']);
  });

  test("a failed write comes as the host's DurableStoreWriteError", async () => {
    class DurableStoreWriteError extends Error {}
    const path = scratchPath();
    open(path);
    await expect(
      setUp({ readOnly: true, errors: { DurableStoreWriteError } }, path).append(event('a')),
    ).rejects.toBeInstanceOf(DurableStoreWriteError);
  });
});

describe('streams', () => {
  test('are one snapshot after its anchor, with a split pair made whole', async () => {
    const { ledger, append, read } = setUp();
    await Promise.all([event('a'), chunk('first', 'x\ud83d'), event('b')].map(append));
    await ledger.appendRuntimePartialBatch('s', 'r', [chunk('second', '\ude00'), chunk('third', 'y')]);
    expect((await read()).map(({ id, content }) => `${id} ${content.text}`)).toEqual(['a a', 'first x😀y', 'b b']);
    expect(ids(await ledger.readImmutableRuntimeEvents('s', 'r'))).toEqual(['a', 'b']);
  });

  test('keep their text, their place and their split pairs when their segments are merged', async () => {
    const { ledger, append, read } = setUp();
    const text = '😀é'.repeat(150);
    await append(chunk('first', ''));
    await append(event('after'));
    await ledger.appendRuntimePartialBatch(
      's',
      'r',
      text.split('').map((unit, index) => chunk(`c${index}`, unit)),
    );
    expect(await read()).toEqual([chunk('first', text), event('after')]);
    expect(await ledger.verify()).toMatchObject({ ok: true, warnings: [] });
  });

  test('end with their whole event, after which chunks are dropped', async () => {
    const { append, read } = setUp();
    const progress = event('progress', { role: 'tool', author: 'tool', partial: true, refs: { toolCallId: 'c' } });
    await Promise.all([chunk('draft', 'x'), progress, progress].map(append));
    expect(ids(await read())).toEqual(['draft', 'progress']);
    await Promise.all(
      [
        chunk('whole', 'xy', { partial: false }),
        event('result', toolResult('c', 'r')),
        chunk('late', 'z'),
        progress,
      ].map(append),
    );
    expect(ids(await read())).toEqual(['whole', 'result']);
  });

  test('take a batch of one stream only, and any other partial event is durable', async () => {
    const { ledger, append, read } = setUp();
    const mixed = [chunk('a', 'x'), chunk('b', 'y', { refs: { providerEventId: 'q' } })];
    await expect(ledger.appendRuntimePartialBatch('s', 'r', mixed)).rejects.toThrow(/one stream/);
    await ledger.appendRuntimePartialBatch('s', 'r', []);
    expect([await read(), await ledger.listSessions()]).toEqual([[], []]);
    await append(chunk('odd', 'x', { status: 'streaming' }));
    expect(ids(await ledger.readImmutableRuntimeEvents('s', 'r'))).toEqual(['odd']);
  });
});

describe('run events', () => {
  test('need an opened run, and are kept as JSON.stringify gives them, repeats and all', async () => {
    const { ledger, append } = setUp();
    const row = runEvent('x', { data: { z: new Date(0), a: [undefined, -0], gone: undefined, big: large('\ud800') } });
    await expect(ledger.appendEvent('s', 'r', row)).rejects.toMatchObject({ code: 'ENOENT' });
    await Promise.all([opened, ending('end')].map(append));
    await Promise.all([row, row].map((repeat) => ledger.appendEvent('s', 'r', repeat)));
    await expect(ledger.appendEvent('s', 'r', { ...row, turnId: 'x' })).rejects.toMatchObject({
      code: 'LEDGER_CONFLICT',
    });
    expect(JSON.stringify(await ledger.readEvents('s', 'r'))).toBe(JSON.stringify([row, row]));
    expect(await ledger.readEvents('s', 'unknown')).toEqual([]);
  });

  test('a composition is written once', async () => {
    const { ledger, append } = setUp();
    const compose = (id, tools) =>
      ledger.appendEvent('s', 'r', runEvent(id, { type: 'run_composition_recorded', data: { tools } }));
    await Promise.all([append(opened), compose('a', 1), compose('b', 1)]);
    await expect(compose('c', 2)).rejects.toMatchObject({ code: 'LEDGER_CONFLICT' });
    expect(ids(await ledger.readEvents('s', 'r'))).toEqual(['a']);
  });
});

describe('ingest', () => {
  test('is free of the seal, and skips what is stored, counting repeated run events', async () => {
    const { ledger, read } = setUp();
    const runtimeEvents = [opened, chunk('draft', 'x'), ending('end'), event('straggler')];
    expect(await ledger.ingest('s', { runtimeEvents, runEvents: [runEvent('x'), runEvent('x')] })).toEqual({
      added: 6,
      skipped: 0,
    });
    expect(await ledger.ingest('s', { runtimeEvents, runEvents: Array(3).fill(runEvent('x')) })).toEqual({
      added: 1,
      skipped: 6,
    });
    expect([await read(), (await ledger.readEvents('s', 'r')).length]).toEqual([runtimeEvents, 3]);
    expect((await ledger.readInvocation('s', 'i')).terminalEvent.id).toBe('end');
  });

  test("joins a stream's chunks, whether they come again, grown or one at a time", async () => {
    const { ledger, read } = setUp();
    const textAfter = async (...runtimeEvents) => {
      await ledger.ingest('s', { runtimeEvents });
      return (await read())[0].content.text;
    };
    const pair = [chunk('first', 'a'), chunk('second', 'b')];
    expect([await textAfter(...pair), await textAfter(...pair), await textAfter(chunk('first', 'abc'))]).toEqual([
      'ab',
      'ab',
      'abc',
    ]);
    expect([await textAfter(chunk('third', 'a')), await textAfter(chunk('first', 'z'))]).toEqual(['abca', 'abcaz']);
  });

  test('skips a later chunk that comes again, in any batch and after a merge', async () => {
    const { ledger, append, read } = setUp();
    const [a, b, c, d] = [...'abcd'].map((text) => chunk(text, text));
    const counts = [];
    for (const runtimeEvents of [[a], [b], [b], [b, c], [a, c], [d, d], [d, d]]) {
      counts.push((await ledger.ingest('s', { runtimeEvents })).added);
    }
    expect(counts).toEqual([1, 1, 0, 1, 0, 2, 0]);
    for (let index = 0; index < 100; index++) await append(chunk(`x${index}`, 'x'));
    expect(await ledger.ingest('s', { runtimeEvents: [b, c] })).toEqual({ added: 0, skipped: 2 });
    expect((await read())[0].content.text).toBe(`abcdd${'x'.repeat(100)}`);
  });

  test.each(['b', 'bc'])('adds the new chunk %s beside a repeat of the first, whatever it spells', async (text) => {
    const { ledger, read } = setUp();
    const [a, b] = [chunk('a', 'a'), chunk('b', 'b')];
    for (const runtimeEvents of [[a], [b], [a, chunk('c', text)]]) await ledger.ingest('s', { runtimeEvents });
    expect((await read())[0].content.text).toBe(`ab${text}`);
  });

  test('knows appended chunks once it has been given them from the start', async () => {
    const { ledger, append, read } = setUp();
    const [a, b] = [chunk('a', 'a'), chunk('b', 'b')];
    await Promise.all([a, b].map(append));
    for (const runtimeEvents of [[a, b], [b]]) expect((await ledger.ingest('s', { runtimeEvents })).added).toBe(0);
    expect((await read())[0].content.text).toBe('ab');
  });

  test("refuses an artifact's payload under another key", async () => {
    const artifacts = [{ record: { id: 'a', sessionId: 's', sizeBytes: 1 }, content: Uint8Array.of(1) }];
    await expect(open().ingest('s', { artifacts })).rejects.toThrow('"content"');
  });

  test('is all or nothing', async () => {
    const { ledger } = setUp();
    await expect(
      ledger.ingest('s', { runtimeEvents: [opened, { ...event('a'), sessionId: 'x' }] }),
    ).rejects.toMatchObject({ code: 'LEDGER_CONFLICT' });
    await expect(ledger.ingest('s', { events: [opened] })).rejects.toThrow(/unknown key "events"/);
    expect(await ledger.listSessions()).toEqual([]);
  });
});
