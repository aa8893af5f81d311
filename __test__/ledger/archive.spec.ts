import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import {
  archiveToolResultAsTransition,
  collectStaleToolResultArchiveCandidates,
  DURABLE_TOOL_RESULT_PROJECTION_FAILURE,
  isArchivedToolResultPlaceholder,
} from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import {
  begin,
  foldRawReads,
  large,
  open,
  record,
  recordData,
  say,
  scratchPath,
  toolResult,
  transitionFor,
  useTool,
} from './support.js';

const SECRET = large('secret');
const KINDS = [
  ['in the ledger', {}, 2],
  ['as an artifact', { modelProjection: undefined, result: SECRET }, 1],
];

async function withResult(content = {}, path = ':memory:', text = SECRET) {
  const ledger = open(path);
  const run = await begin(ledger, 't1');
  const result = await useTool(run, 'call', text, { content });
  const archive = (options) => ledger.archive('s', { runId: run.runId, runtimeEventId: result.id, ...options });
  return { ledger, run, result, archive, seen: async () => JSON.stringify(await ledger.readEffectiveHistory('s')) };
}

async function requestFor(ledger) {
  const { events } = await ledger.readEffectiveHistory('s');
  return collectStaleToolResultArchiveCandidates(events, { enabled: true, minRecentTurnsFull: 0 }, 4)[0];
}

async function readPages(ledger, ref, limit) {
  const pages = [];
  for (let offset = 0; offset !== null;) {
    const page = await ledger.readArchive('s', ref, { offset, limit });
    pages.push(page.text);
    offset = page.nextOffset;
  }
  return pages;
}

describe.each(KINDS)('a result archived %s', (_, content, rewriteVersion) => {
  test("by Maka's writer stays archived and readable across a reopen", async () => {
    const path = scratchPath();
    const { ledger, run } = await withResult(content, path);
    const { placeholder } = await archiveToolResultAsTransition(
      ledger.transitionServices('s', run.runId),
      await requestFor(ledger),
    );
    ledger.close();

    const reopened = open(path);
    const { history } = await foldRawReads(reopened, 's');
    expect([placeholder.rewriteVersion, history.events.at(-1).content.result]).toEqual([rewriteVersion, placeholder]);
    expect(JSON.stringify(history)).not.toContain('secret');
    const read = (changes) =>
      reopened.archiveServices.readToolResultArchive({ ...placeholder, sessionId: 's', ...changes });
    expect(await read()).toEqual({ ok: true, serializedResult: JSON.stringify(SECRET) });
    expect(await read({ maxBytes: 10 })).toEqual({ ok: false, reason: 'too_large' });
    expect(await read({ sessionId: 'other' })).toEqual({ ok: false, reason: 'not_found' });
    expect((await read({ bodySha256: '0'.repeat(64) })).ok).toBe(false);
  });

  test.each(['archiveToolResult', 'recordTransition', 'now'])('is unchanged if %s fails', async (step) => {
    const { ledger, run, seen } = await withResult(content);
    const before = await seen();
    const failing = { ...ledger.transitionServices('s', run.runId), [step]: () => JSON.parse('') };
    expect(await archiveToolResultAsTransition(failing, await requestFor(ledger))).toBeUndefined();
    expect(await seen()).toBe(before);
  });

  test('has one record however often it is asked for, and is confined to its Session', async () => {
    const { ledger, run, archive } = await withResult(content);
    const [first, second] = await Promise.all([archive(), archive({ reason: 'tool_result_pruned' })]);
    expect([first.placeholder.rewriteVersion, second]).toEqual([rewriteVersion, first]);
    expect(await ledger.readEvents('s', run.runId)).toHaveLength(1);
    await ledger.readArchive('s', first.placeholder.resourceRef);
    await begin(ledger, 't', { sessionId: 'other' });
    await expect(ledger.readArchive('other', first.placeholder.resourceRef)).rejects.toMatchObject({
      code: 'LEDGER_NOT_FOUND',
    });
  });

  test('can show its start, and be searched as the model would spell it', async () => {
    const { ledger, archive } = await withResult(content);
    const { placeholder } = await archive({ previewChars: 30 });
    const body = JSON.stringify(SECRET);
    expect([isArchivedToolResultPlaceholder(placeholder), placeholder.preview]).toEqual([true, body.slice(0, 30)]);
    const search = (text, options) => ledger.searchArchive('s', placeholder.resourceRef, text, options);
    expect(await search('line 7\nsecret')).toEqual([
      { offset: body.indexOf('line 7\\n'), excerpt: expect.stringContaining('line 7\\nsecret') },
    ]);
    expect([(await search('secret', { limit: 3 })).length, await search('absent')]).toEqual([3, []]);
  });
});

test('a legacy body whose artifact name is cut at a space can be archived again', async () => {
  const { ledger } = await withResult({ modelProjection: undefined, result: SECRET, name: `${'x'.repeat(110)} y` });
  const request = await requestFor(ledger);
  const input = {
    ...request,
    sessionId: 's',
    bodySha256: createHash('sha256').update(request.serializedResult).digest('hex'),
  };
  const first = await ledger.archiveServices.archiveToolResult(input);
  expect([first, await ledger.archiveServices.archiveToolResult(input)]).toEqual([
    { artifactId: expect.any(String) },
    first,
  ]);
});

test('over four steps a large result is archived once, and is in no later prompt of any process', async () => {
  const path = scratchPath();
  const { ledger, run } = await withResult({}, path);
  const view = ledger.openView('s');
  const shown = [];
  for (let step = 1; step <= 4; step++) {
    const { archived } = await ledger.prune('s', { runId: run.runId, mode: 'active' });
    shown.push([archived.length, JSON.stringify(await view.modelContext()).includes('secret')]);
    await useTool(run, `call${step}`, `small ${step}`);
  }
  expect(shown).toEqual([
    [0, true],
    [1, false],
    [0, false],
    [0, false],
  ]);
  const script = `require('ledgerfold').Ledger.open(process.argv[1]).readModelContext('s').then((c) => console.log(JSON.stringify(c)))`;
  const expected = await view.modelContext();
  expect(JSON.parse(execFileSync(process.execPath, ['-e', script, path]))).toEqual(expected);
  ledger.close();
  expect(await open(path).readModelContext('s')).toEqual(expected);
});

test('of three calls with one id, two with equal bodies, archiving the first changes only the first', async () => {
  const { ledger, run, archive } = await withResult();
  const others = [await useTool(run, 'call', SECRET), await useTool(run, 'call', large('other'))];
  const { placeholder } = await archive();
  const results = (await ledger.readEffectiveHistory('s')).events.filter(({ role }) => role === 'tool');
  expect([results[0].content.result, ...results.slice(1)]).toEqual([placeholder, ...others]);
});

test('a 1 MB line of quotes, control characters and emoji pages back exactly', async () => {
  const text = '"😀\u0001\\é😀😀\ud800'.repeat(60_000);
  const { ledger, archive } = await withResult({}, ':memory:', text);
  const ref = (await archive()).placeholder.resourceRef;
  const pages = await readPages(ledger, ref, 3999);
  expect(JSON.parse(pages.join(''))).toBe(text);
  expect(pages.every((page) => page.isWellFormed() && page.length <= 3999)).toBe(true);
  const totalLength = JSON.stringify(text).length;
  expect(await ledger.readArchive('s', ref, { offset: 3, limit: 1 })).toEqual({
    text: '😀',
    nextOffset: 5,
    totalLength,
  });
  expect(await ledger.readArchive('s', ref, { offset: totalLength + 1 })).toEqual({
    text: '',
    nextOffset: null,
    totalLength,
  });
  await expect(ledger.readArchive('s', ref, { limit: 0 })).rejects.toThrow(RangeError);
  await expect(ledger.readArchive('s', 'maka://nothing')).rejects.toThrow(/ref must be/);
});

test('an archived body is not read to serve the history', async () => {
  const path = scratchPath();
  // Too varied for either codec, so it lies in the file as it is.
  const text = String.fromCharCode(
    ...Array.from({ length: 3000 }, (_, index) => 0x4e00 + ((index * index * 31 + index) % 20_000)),
  );
  const { ledger, run, archive, seen } = await withResult({}, path, text);
  await archive();
  const before = await seen();
  ledger.close();
  const bytes = readFileSync(path);
  bytes[bytes.indexOf(Buffer.from(text.slice(100, 108), 'utf16le'))] ^= 1;
  writeFileSync(path, bytes);

  const damaged = open(path);
  await expect(damaged.readRuntimeEvents('s', run.runId)).rejects.toMatchObject({ code: 'LEDGER_CORRUPT' });
  expect(JSON.stringify(await damaged.readEffectiveHistory('s'))).toBe(before);
  expect(JSON.stringify(await damaged.openView('s').read())).toBe(before);
});

test('nothing is written for what is no tool result, cannot be addressed or would not shrink', async () => {
  const { ledger, run, archive } = await withResult();
  const { placeholder } = await archive();
  const spared = [
    await run.append(say(SECRET)),
    await run.append(toolResult('c', 'short')),
    await run.append(toolResult('c'.repeat(513), SECRET)),
    await run.append(toolResult('c', SECRET, 'Web', { providerExecuted: true, providerOutput: 1 })),
    await run.append(toolResult('c', JSON.stringify({ ...placeholder, padding: SECRET }))),
    await useTool(await begin(ledger, 't', { sessionId: 'other' }), 'c', SECRET),
    { id: 'absent' },
  ];
  for (const { id } of spared) expect(await archive({ runtimeEventId: id })).toBeUndefined();
  expect(await ledger.readEvents('s', run.runId)).toHaveLength(1);
  await expect(archive({ runId: 'absent' })).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
});

test("it extends another writer's chain, and explains each refusal", async () => {
  const { ledger, run, result, archive } = await withResult();
  const byId = (left, right) => (left.transitionId < right.transitionId ? -1 : 1);
  const [winner, rival] = [transitionFor(result, large('a')), transitionFor(result, large('b'))].sort(byId);
  const refused = [
    rival,
    transitionFor(result, 'x', rival),
    transitionFor({ ...result, ...toolResult('call', 'old') }, 'x'),
    transitionFor({ ...result, ...toolResult('other', SECRET) }, 'x'),
  ];
  for (const transition of [...refused, winner]) await record(ledger, run, transition);

  const { placeholder, transition } = await archive();
  const reasons = ['lost_to_rival', 'predecessor_not_applied', 'source_digest_mismatch', 'tool_call_mismatch'];
  expect(await ledger.explain('s', result.id)).toEqual({
    projection: transition.replacement,
    withheld: false,
    applied: [winner.transitionId, transition.transitionId],
    rejected: refused.map(({ transitionId }, index) => ({ transitionId, reason: reasons[index] })),
  });
  expect(JSON.parse((await readPages(ledger, placeholder.resourceRef)).join(''))).toBe(winner.replacement.text);
});

test('an unreadable record withholds its target, and an unscoped one fails that Session alone', async () => {
  const { ledger, run, result, archive } = await withResult();
  const other = await useTool(run, 'next', large('other'));
  await recordData(ledger, run, { runtimeEventId: result.id, part: 'tool_result', transition: { version: 2 } });
  const history = await ledger.readEffectiveHistory('s');
  expect([history.withheld, history.events[2].content.modelProjection]).toEqual([
    [result.id],
    DURABLE_TOOL_RESULT_PROJECTION_FAILURE,
  ]);
  await expect(archive()).rejects.toMatchObject({ code: 'LEDGER_UNREADABLE_RECORD' });
  expect((await ledger.prune('s', { runId: run.runId, mode: 'oversized' })).archived).toEqual([other.id]);

  const view = ledger.openView('s');
  await Promise.all([view.read(), begin(ledger, 't', { sessionId: 'other' }), recordData(ledger, run, {})]);
  for (const call of [
    () => view.read(),
    () => ledger.readEffectiveHistory('s'),
    () => ledger.readModelContext('s'),
    () => ledger.explain('s', other.id),
    () => archive({ runtimeEventId: other.id }),
  ]) {
    await expect(call()).rejects.toMatchObject({ code: 'LEDGER_UNREADABLE_RECORD' });
  }
  expect((await ledger.readEffectiveHistory('other')).events).toHaveLength(1);
  expect((await ledger.loadModelProjectionTransitions('s')).unscopedUnreadable).toBe(1);
});
