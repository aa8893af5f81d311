import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { begin, large, open, record, recordData, say, scratchPath, transitionFor, useTool } from './support.js';
import { CLEAN, fill, flipAt, LEGACY, noise, noiseText, tamper, withLedger } from './upkeep-support.js';

const named = (findings) => findings.map(({ code, sessionId, id }) => [code, sessionId, id]);

describe('records that were given', () => {
  async function oneResult(options = {}) {
    const ledger = open();
    const run = await begin(ledger, 't1');
    const result = await useTool(run, 'c1', large('secret'), options);
    return { ledger, run, result, archive: () => ledger.archive('s', { runId: run.runId, runtimeEventId: result.id }) };
  }

  test('an empty ledger, a losing rival and a repeated record are clean', async () => {
    expect(await open().verify()).toEqual(CLEAN);
    const { ledger, run, result } = await oneResult();
    for (const text of ['left', 'right', 'left']) await record(ledger, run, transitionFor(result, text));
    expect(await ledger.verify()).toEqual(CLEAN);
  });

  test('an undecodable transition is a problem, by its run event', async () => {
    const { ledger, run, result, archive } = await oneResult();
    await archive();
    await recordData(ledger, run, {
      runtimeEventId: result.id,
      part: 'tool_result',
      transition: { transitionId: 'newer' },
    });
    await recordData(ledger, run, {});
    const { ok, problems } = await ledger.verify();
    expect([ok, ...named(problems)]).toEqual([
      false,
      ['transition_unreadable', 's', 'newer'],
      ['transition_unreadable', 's', 'row'],
    ]);
  });

  test('two transitions that differ under one id are a problem', async () => {
    const { ledger, run, result } = await oneResult();
    const first = transitionFor(result, 'left');
    await record(ledger, run, first);
    await record(ledger, run, { ...transitionFor(result, 'right'), transitionId: first.transitionId });
    expect(named((await ledger.verify()).problems)).toEqual([['transition_unreadable', 's', result.id]]);
  });

  test('a result whose every transition misses is a warning', async () => {
    const { ledger, run, result } = await oneResult();
    await record(ledger, run, {
      ...transitionFor(result, 'short'),
      sourceProjectionDigest: `sha256:${'0'.repeat(64)}`,
    });
    const { ok, warnings } = await ledger.verify();
    expect([ok, ...named(warnings)]).toEqual([true, ['digest_miss', 's', result.id]]);
  });

  test('an archive that is gone or differs is a problem, but one that never came is a warning', async () => {
    const { ledger, result, archive } = await oneResult(LEGACY);
    const { artifactId } = (await archive()).placeholder;
    const { record, bytes } = await ledger.readArtifact('s', artifactId);
    for (const artifacts of [[], [{ record, bytes: bytes.toReversed() }], [{ record }]]) {
      if ((await ledger.listArtifacts('s')).length > 0)
        await ledger.deleteOwnedArtifact('s', artifactId, record.source);
      await ledger.ingest('s', { artifacts });
      const { problems, warnings } = await ledger.verify();
      const neverCame = artifacts.length > 0 && !artifacts[0].bytes;
      expect([named(problems), named(warnings)]).toEqual(
        neverCame ? [[], [['payload_missing', 's', artifactId]]] : [[['archive_unreadable', 's', result.id]], []],
      );
    }
  });
});

describe('damage', () => {
  async function closedLedger() {
    const path = scratchPath();
    const ids = await withLedger(path, async (ledger) => {
      const run = await begin(ledger, 't1', { invocationId: 'run' });
      for (const id of ['first', 'second']) await run.append({ ...say(`${id}-mark`), id });
      const result = await useTool(run, 'c1', noiseText('body', 2000));
      const transition = transitionFor(result, 'TRANSITION-MARK');
      await record(ledger, run, transition);
      await run.append({ ...say('snapshot-mark'), partial: true, refs: { providerEventId: 'p' } });
      const artifact = { id: 'file', sessionId: 's', turnId: 't1', name: 'a', kind: 'file', source: 'user_upload' };
      await ledger.createArtifact({ ...artifact, summary: 'artifact-mark', content: noise('payload', 600) });
      await fill(ledger, 'whole', 2, large);
      return { result: result.id, transition: transition.transitionId };
    });
    return { path, ids };
  }

  test('every damaged row and body is named in one pass, and other Sessions carry on', async () => {
    const { path, ids } = await closedLedger();
    const marks = ['first-mark', 'second-mark', 'TRANSITION-MARK', noiseText('body', 40), noise('payload', 40)];
    for (const mark of marks) flipAt(path, mark);
    const ledger = open(path);
    expect(named((await ledger.verify()).problems)).toEqual([
      ['run_event_damaged', 's', ids.transition],
      ['event_damaged', 's', 'first'],
      ['event_damaged', 's', 'second'],
      ['body_damaged', 's', ids.result],
      ['body_damaged', 's', 'file'],
    ]);
    await expect(ledger.copySession('s', { sessionId: 'copy' })).rejects.toMatchObject({ code: 'LEDGER_CORRUPT' });
    await ledger.copySession('whole', { sessionId: 'copy' });
    expect((await ledger.stats()).sessions.map((session) => session.damaged)).toEqual([undefined, true, undefined]);
  });

  test.each([
    ['a damaged artifact', (path) => flipAt(path, 'artifact-mark'), ['artifact_damaged', 's', 'file']],
    ['a lost artifact', (path) => tamper(path, 'DELETE FROM artifacts'), ['session_damaged', 's', undefined]],
    [
      'a lost event',
      (path) => tamper(path, "DELETE FROM events WHERE id = 'first'"),
      ['event_damaged', 's', undefined],
    ],
    [
      "a Session's row",
      (path) => tamper(path, "UPDATE sessions SET epoch = 7 WHERE id = 's'"),
      ['session_damaged', 's', undefined],
    ],
  ])('%s', async (_, damage, problem) => {
    const { path } = await closedLedger();
    damage(path);
    expect(named((await open(path).verify()).problems)).toEqual([problem]);
  });

  test('a Session whose row is lost', async () => {
    const { path } = await closedLedger();
    tamper(path, "DELETE FROM sessions WHERE id = 's'");
    const ledger = open(path);
    expect(named((await ledger.verify()).problems)).toEqual([['file_damaged', undefined, undefined]]);
  });

  test.each([
    (path) => tamper(path, 'DELETE FROM record_index'),
    (path) => tamper(path, 'DELETE FROM open_runs'),
    (path) => tamper(path, 'UPDATE run_index SET inline = 0'),
    (path) => flipAt(path, 'snapshot-mark'),
  ])('an index that a rebuild mends (%#)', async (damage) => {
    const { path } = await closedLedger();
    damage(path);
    const ledger = open(path);
    expect(new Set((await ledger.verify()).problems.map(({ code }) => code))).toEqual(new Set(['index_mismatch']));
    await ledger.rebuildInvocationIndex();
    expect(await ledger.verify()).toEqual(CLEAN);
  });

  test('whichever page is wiped, it answers, and not with ok', async () => {
    const { path } = await closedLedger();
    const whole = readFileSync(path);
    const pageBytes = whole.readUInt16BE(16);
    let answered = 0;
    for (let start = pageBytes; start < whole.length; start += pageBytes) {
      writeFileSync(path, Buffer.from(whole).fill(0xa5, start, start + pageBytes));
      const refusal = await withLedger(path, async (ledger) => {
        expect(await ledger.verify().catch((error) => error)).toMatchObject({ ok: false });
        answered++;
      }).catch((error) => error);
      if (refusal && refusal.code !== 'LEDGER_CORRUPT') throw refusal;
    }
    expect(answered).toBeGreaterThan(20);
  });
});

test('it reports progress, can be stopped, and ends with the ledger', async () => {
  const ledger = open(scratchPath());
  await fill(ledger, 's', 20, large);
  const seen = [];
  await ledger.verify({ onProgress: (progress) => seen.push(progress) });
  expect(seen.at(-1)).toEqual({ done: 23, total: 23 });
  const controller = new AbortController();
  const stopped = ledger.verify({ signal: controller.signal, onProgress: () => controller.abort() });
  await expect(stopped).rejects.toMatchObject({ name: 'AbortError' });
  const closed = ledger.verify();
  ledger.close();
  await expect(closed).rejects.toMatchObject({ code: 'LEDGER_CLOSED' });
});

test('stats tell what is held from what is stored, and what is shared', async () => {
  const ledger = open(scratchPath());
  const content = noise(1, 100_000);
  const artifact = { turnId: 't1', name: 'a', kind: 'file', source: 'user_upload', content };
  await Promise.all([1, 2, 3].map(() => ledger.createArtifact({ ...artifact, sessionId: 'a' })));
  await ledger.copySession('a', { sessionId: 'b' });
  await ledger.createArtifact({ ...artifact, sessionId: 'b', content: noise(2, 100_000) });
  await fill(ledger, 'c', 1, () => 'x'.repeat(100_000));
  const { sessions, fileBytes } = await ledger.stats();
  const rounded = ({ sessionId, ...sizes }) => [
    sessionId,
    ...Object.values(sizes).map((bytes) => Math.round(bytes / 10_000)),
  ];
  expect(sessions.map(rounded)).toEqual([
    ['a', 30, 10, 0],
    ['b', 40, 20, 10],
    ['c', 20, 0, 0],
  ]);
  expect(fileBytes).toBeGreaterThan(200_000);
});
