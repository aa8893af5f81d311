import { execFileSync } from 'node:child_process';
import { archiveToolResultAsTransition } from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import {
  begin,
  large,
  open,
  record,
  recordData,
  say,
  scratchPath,
  seeded,
  toolResult,
  transitionFor,
  useTool,
} from './support.js';
import {
  CLEAN,
  fill,
  flipAt,
  IS_LONG,
  LEGACY,
  MB,
  noise,
  noiseText,
  sizeOf,
  sizeOnDisk,
  tamper,
  withLedger,
} from './upkeep-support.js';

const NOTHING = { artifacts: 0, bodies: 0, bytes: 0 };
const HOUR_MS = 3_600_000;

const create = (ledger, id, changes = {}) =>
  ledger.createArtifact({
    id,
    sessionId: 's',
    turnId: 't1',
    name: 'a',
    kind: 'file',
    source: 'tool_result_archive',
    content: noise(id, 600),
    ...changes,
  });

const artifactIds = async (ledger) => (await ledger.listArtifacts('s')).map(({ id }) => id);

/** A real reclaim, which a dry run must have foretold without changing anything. */
async function reclaim(ledger, options = {}) {
  const before = await ledger.stats();
  const foretold = await ledger.reclaim({ ...options, dryRun: true });
  expect(await ledger.stats()).toEqual(before);
  expect(await ledger.reclaim(options)).toEqual(foretold);
  return foretold;
}

describe('artifacts', () => {
  test('only unnamed archives and projection images go, once the grace has passed', async () => {
    let now = 0;
    const ledger = open(':memory:', { now: () => now });
    await create(ledger, 'orphan');
    await create(ledger, 'wanted-again');
    await create(ledger, 'image', { source: 'tool_result_projection' });
    const { record } = await create(ledger, 'upload', { source: 'user_upload' });
    const imported = { ...record, id: 'imported', source: 'tool_result_archive' };
    await ledger.ingest('s', { artifacts: [{ record: imported, bytes: noise(1, 600) }] });
    now = HOUR_MS - 1;
    await create(ledger, 'wanted-again');
    expect(await reclaim(ledger)).toEqual(NOTHING);
    now = HOUR_MS + 1;
    expect(await reclaim(ledger, { graceMs: Number.POSITIVE_INFINITY })).toEqual(NOTHING);
    expect(await reclaim(ledger)).toEqual({ artifacts: 2, bodies: 2, bytes: 1200 });
    expect(await artifactIds(ledger)).toEqual(['wanted-again', 'upload', 'imported']);
    expect(await ledger.verify()).toEqual(CLEAN);
  });

  const trace = ({ sessionId, runId, turnId }, data) => ({
    type: 'trace',
    id: 'x',
    ts: 1,
    sessionId,
    runId,
    turnId,
    data,
  });
  test.each([
    ['a ref', (run) => run.append({ ...say('hello'), refs: { artifactId: 'art' } })],
    ['an address in a long text', (run) => run.append(say(`${large('a')} maka://archive/art/00/1 ${large('b')}`))],
    ['a line of a text that is not ASCII', (run) => run.append(say(`${large('果')}\nart\n`))],
    ['a key', (run) => run.append({ ...say('hello'), actions: { artifactDelta: { art: 1 } } })],
    ['a stream in progress', (run) => run.append({ ...say('see art'), partial: true, refs: { providerEventId: 'p' } })],
    [
      'a large run event',
      (run, ledger) => ledger.appendEvent('s', run.runId, trace(run, { text: `${large('a')} art` })),
    ],
    [
      'a transition that lost',
      async (run, ledger) => {
        const result = await useTool(run, 'c1', 'body');
        await record(ledger, run, transitionFor(result, 'art', transitionFor(result, 'never recorded')));
      },
    ],
  ])('one is spared for %s', async (_, name) => {
    const ledger = open();
    const run = await begin(ledger, 't1');
    await Promise.all([create(ledger, 'art'), create(ledger, 'ell')]);
    await run.append(say('"hello" holds the other id only by chance'));
    await name(run, ledger);
    expect(await reclaim(ledger, { graceMs: 0 })).toMatchObject({ artifacts: 1, bodies: 1 });
    expect((await ledger.readArtifact('s', 'art')).bytes).toHaveLength(600);
  });

  test.each([
    ['names an event', { runtimeEventId: 'e', part: 'tool_result' }],
    ['names none', {}],
  ])('a Session keeps all of them if it has an unreadable record that %s', async (_, data) => {
    const ledger = open();
    await Promise.all([create(ledger, 'kept'), create(ledger, 'gone', { sessionId: 'other' })]);
    await recordData(ledger, await begin(ledger, 't1'), data);
    expect(await reclaim(ledger, { graceMs: 0 })).toMatchObject({ artifacts: 1, bodies: 1 });
    expect(await artifactIds(ledger)).toEqual(['kept']);
  });

  test('an archive whose transition is on its way is spared', async () => {
    const ledger = open();
    const run = await begin(ledger, 't1');
    const result = await useTool(run, 'c1', large('secret'), LEGACY);
    const services = ledger.transitionServices('s', run.runId);
    const recordTransition = async (transition) => {
      expect(await reclaim(ledger)).toEqual(NOTHING);
      await services.recordTransition(transition);
    };
    const serializedResult = JSON.stringify(result.content.result);
    const { placeholder } = await archiveToolResultAsTransition(
      { ...services, recordTransition },
      {
        runtimeEventId: result.id,
        turnId: 't1',
        toolCallId: 'c1',
        toolName: 'Read',
        sourceProjection: (await ledger.explain('s', result.id)).projection,
        serializedResult,
        originalBytes: serializedResult.length,
        originalEstimatedTokens: 5000,
        reason: 'tool_result_pruned',
      },
    );
    expect(await reclaim(ledger, { graceMs: 0 })).toEqual(NOTHING);
    expect((await ledger.readArchive('s', placeholder.resourceRef)).totalLength).toBe(serializedResult.length);
  });
});

describe('beside a writer', () => {
  test('what is shared, named or copied after the marking is spared', async () => {
    const path = scratchPath();
    const [ledger, rival] = [open(path), open(path)];
    await fill(ledger, 'purged', 3, (index) => noiseText(index, 5000));
    await ledger.purgeSession('purged');
    await fill(ledger, 'parent', 1, () => noiseText('parent', 5000));
    await create(ledger, 'named-late');
    const run = await begin(rival, 't1');
    // These are queued on the ledger's own thread, so they fall between its marking and its sweeping.
    let writes: Promise<unknown> | undefined;
    const onProgress = () => {
      const late = (id, fields) => ({
        ...fields,
        id,
        ts: 1,
        partial: false,
        sessionId: 's',
        runId: run.runId,
        invocationId: run.runId,
        turnId: 't1',
      });
      writes ??= Promise.all([
        ledger.ingest('s', {
          runtimeEvents: [late('a', toolResult('c', noiseText(1, 5000))), late('b', say('named-late'))],
        }),
        ledger.copySession('parent', { sessionId: 'child' }),
        ledger.purgeSession('parent'),
      ]);
    };
    expect(await ledger.reclaim({ graceMs: 0 }, { onProgress })).toMatchObject({ artifacts: 0, bodies: 2 });
    await writes;
    expect(await rival.verify()).toEqual(CLEAN);
  });

  test('nothing is lost while Sessions come and go over the same bodies', async () => {
    const path = scratchPath();
    const [ledger, rival] = [open(path), open(path)];
    const { below } = seeded(1);
    let isWriting = true;
    const writing = (async () => {
      for (let round = 0; round < 30; round++) {
        await fill(rival, `s${round}`, 3, () => noiseText(below(12), 3000));
        await rival.readEffectiveHistory(`s${round}`);
        await rival.purgeSession(`s${round - 1}`);
      }
    })().finally(() => {
      isWriting = false;
    });
    let bodies = 0;
    while (isWriting) bodies += (await ledger.reclaim()).bodies;
    await writing;
    expect(bodies).toBeGreaterThan(0);
    expect(await ledger.verify()).toEqual(CLEAN);
  });
});

describe('the file', () => {
  test.each([500_000, 20_000, 1900, 900])(
    'shrinks by two fifths when every other result of %i bytes is purged',
    async (length) => {
      const path = scratchPath();
      const count = Math.round(((IS_LONG ? 200 : 4) * MB) / length / 2);
      const ledger = open(path);
      const runs = await Promise.all(['kept', 'purged'].map((sessionId) => begin(ledger, 't1', { sessionId })));
      for (let start = 0; start < count; start += 50) {
        const indexes = Array.from({ length: Math.min(50, count - start) }, (_, offset) => start + offset);
        const append = (index) =>
          runs.map((run) => run.append(toolResult('c', noiseText(run.sessionId + index, length))));
        await Promise.all(indexes.flatMap(append));
      }
      await ledger.reclaim();
      const before = sizeOnDisk(path);
      await ledger.purgeSession('purged');
      expect(await reclaim(ledger)).toMatchObject({ bodies: count });
      expect(sizeOnDisk(path) / before).toBeLessThan(0.6);
      expect(await ledger.verify()).toEqual(CLEAN);
    },
  );

  test.each(IS_LONG ? [1, 2, 3] : [1])(
    'holds nothing of a purged Session, and nor does the WAL (seed %i)',
    async (seed) => {
      const path = scratchPath();
      const [ledger, idle] = [open(path), open(path)];
      const { below, pick } = seeded(seed);
      // Every id and payload carries its Session's mark. Payloads are noise, so that they are stored as they are.
      const marks = ['kept', 'GONE', 'kept', 'GONE'].map((fate, index) => `${fate}-mark-${index}`);
      const runs = await Promise.all(marks.map((mark) => begin(ledger, mark, { sessionId: mark, invocationId: mark })));
      for (let batch = 0; batch < (IS_LONG ? 400 : 40); batch++) {
        const write = (_, index) => {
          const run = pick(runs);
          const { sessionId, runId, turnId } = run;
          const id = `${below(1e9)}-${sessionId}-${batch}-${index}`;
          const text = `${sessionId} ${noiseText(id, below(400))}`;
          const payload = Buffer.concat(
            Array.from({ length: 1 + below(20) }, (_, part) => [noise(id + part, 600), Buffer.from(sessionId)]).flat(),
          );
          return pick([
            () => run.append({ ...say(text), id }),
            () => run.append({ ...say(text), id, partial: true, refs: { providerEventId: `p${below(50)}` } }),
            () => run.append({ ...say(text), id, refs: { providerEventId: `p${below(50)}` } }),
            () => recordData(ledger, run, { runtimeEventId: id, part: 'tool_result' }),
            () =>
              ledger.appendEvent(sessionId, runId, {
                type: 'trace',
                id,
                ts: 1,
                sessionId,
                runId,
                turnId,
                message: text,
              }),
            () => create(ledger, id, { sessionId, content: payload }),
            () => begin(ledger, id, { sessionId, invocationId: id }),
          ])();
        };
        await Promise.all(Array.from({ length: 50 }, write));
      }
      await idle.openView(marks[1]).read();
      // From another process, since closing a file drops this one's locks on it.
      const script = `const bytes = Buffer.concat(['', '-wal'].map((end) => fs.readFileSync(process.argv[1] + end)));
      console.log(['kept-mark', 'GONE-mark'].filter((mark) => bytes.includes(mark)).join())`;
      const found = () => execFileSync(process.execPath, ['-e', script, path]).toString().trim();
      expect(found()).toBe('kept-mark,GONE-mark');
      await Promise.all([marks[1], marks[3]].map((mark) => ledger.purgeSession(mark)));
      await ledger.reclaim();
      expect([found(), sizeOf(`${path}-wal`)]).toEqual(['kept-mark', 0]);
    },
  );
});

describe('damage', () => {
  async function withGarbage() {
    const path = scratchPath();
    await withLedger(path, async (ledger) => {
      const run = await begin(ledger, 't1');
      const result = await useTool(run, 'c1', large('kept'));
      await run.append({ ...say(large('also kept')), branch: 'event-mark' });
      await record(ledger, run, transitionFor(result, 'TRANSITION-MARK'));
      await create(ledger, 'orphan');
      await fill(ledger, 'purged', 1, () => large('garbage'));
      await ledger.purgeSession('purged');
    });
    return path;
  }

  test.each([
    ['a damaged event', (path) => flipAt(path, 'event-mark')],
    [
      'a lost event',
      (path) => tamper(path, 'DELETE FROM events WHERE position = (SELECT position FROM events LIMIT 1 OFFSET 3)'),
    ],
    ['a lost run', (path) => tamper(path, 'DELETE FROM runs')],
  ])('%s keeps every body, until its Session is purged', async (_, damage) => {
    const path = await withGarbage();
    damage(path);
    const ledger = open(path);
    await expect(ledger.reclaim({ graceMs: 0 })).rejects.toMatchObject({
      code: 'LEDGER_CORRUPT',
      message: expect.stringContaining('Session s '),
    });
    expect(await artifactIds(ledger)).toEqual(['orphan']);
    await ledger.purgeSession('s');
    expect(await reclaim(ledger)).toMatchObject({ bodies: 4 });
    await fill(ledger, 's', 2, large);
    expect(await ledger.verify()).toEqual(CLEAN);
  });

  test("a damaged transition keeps only its Session's artifacts", async () => {
    const path = await withGarbage();
    flipAt(path, 'TRANSITION-MARK');
    expect(await reclaim(open(path), { graceMs: 0 })).toMatchObject({ artifacts: 0, bodies: 1 });
  });
});

test('it can be stopped, and bad options are refused', async () => {
  const path = scratchPath();
  const ledger = open(path);
  await create(ledger, 'orphan');
  const controller = new AbortController();
  const stopped = ledger.reclaim({ graceMs: 0, signal: controller.signal, onProgress: () => controller.abort() });
  await expect(stopped).rejects.toMatchObject({ name: 'AbortError' });
  await expect(ledger.reclaim({ graceMs: -1 })).rejects.toThrow(RangeError);
  await expect(ledger.reclaim({ graceMs: Number.NaN })).rejects.toThrow(RangeError);
  await expect(ledger.reclaim({ dryrun: true })).rejects.toThrow(TypeError);
  await expect(ledger.reclaim({}, { dryRun: true })).rejects.toThrow(TypeError);
  const reader = open(path, { readOnly: true });
  expect(await reader.reclaim({ graceMs: 0, dryRun: true })).toMatchObject({ artifacts: 1 });
  await expect(reader.reclaim({ graceMs: 0 })).rejects.toMatchObject({ code: 'LEDGER_IO' });
  expect(await artifactIds(ledger)).toEqual(['orphan']);
});
