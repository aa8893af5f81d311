import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { open, opening, say, scratchFolder, toolResult } from '../ledger/support.js';
import { archivalOf, chunkOf, eventOf, ids, newState, openedOf, runEventOf, runOf, shownText } from './support.js';

const run = runOf('r');

const headerOf = ({ sessionId, runId, turnId }, changes = {}) => ({
  runId,
  sessionId,
  turnId,
  status: 'completed',
  backendKind: 'ai-sdk',
  llmConnectionSlug: 'c',
  modelId: 'm',
  cwd: '/',
  permissionMode: 'execute',
  createdAt: 5,
  updatedAt: 9,
  ...changes,
});

const artifactOf = (id, relativePath = `s/${id}`) => ({
  id,
  sessionId: 's',
  turnId: 't',
  createdAt: 1,
  name: id,
  kind: 'file',
  relativePath,
  sizeBytes: 4,
});

/** Imports a state twice, since the second time must add nothing and report the same. */
async function imported(state) {
  const [ledger, folder] = [open(), state.close()];
  const result = await ledger.importMaka(folder);
  const sessions = await ledger.listSessions();
  expect(await ledger.importMaka(folder)).toEqual({ ...result, events: 0 });
  expect(await ledger.listSessions()).toEqual(sessions);
  return { ledger, ...result };
}

const keptText = async (ledger, { sessionId, artifactId }) =>
  Buffer.from((await ledger.readArtifact(sessionId, artifactId)).bytes).toString();

describe('the header era', () => {
  test("a run with events keeps them, under their invocation id, and its header's text survives a rebuild", async () => {
    const state = newState('header');
    const text = JSON.stringify(headerOf(run, { invocationId: 'other', traceWriteError: 'disk' }), null, 1);
    state.header(headerOf(run), text);
    state.event(eventOf(run, 'e', say('hello')));
    const { ledger, events, problems } = await imported(state);
    await ledger.rebuildInvocationIndex();

    expect([events, problems]).toEqual([1, []]);
    const [invocation] = await ledger.listOpenInvocations();
    expect(invocation).toMatchObject({ ...run, openedAt: 5, opening: { configuration: { permissionMode: 'ask' } } });
    expect((await ledger.listRuns('s'))[0].legacyOpening.header).toBe(text);
  });

  test('a run with no events gets an opening, and an ending if its header has one', async () => {
    const state = newState('header');
    const failed = headerOf(runOf('a'), { status: 'failed', failureClass: 'quota', createdAt: 7 });
    state.header(failed);
    state.header(headerOf(runOf('b'), { status: 'running' }));
    const { ledger } = await imported(state);

    expect((await ledger.readSessionRuntimeEventEntries('s')).map(({ event }) => event)).toMatchObject([
      { id: 'invocation_opened:b', ts: 5 },
      { id: 'invocation_opened:a', ts: 7 },
      { id: 'invocation_terminal:a', ts: 9, status: 'failed', content: { code: 'quota' } },
    ]);
    expect((await ledger.listRuns('s'))[1].legacyOpening.header).toBe(JSON.stringify(failed));
  });

  test.each([
    ['cut short', '{"runId":'],
    ['of an unknown status', JSON.stringify(headerOf(run, { status: 'paused' }))],
    ['of another run', JSON.stringify(headerOf(runOf('x')))],
    ['that gives no valid opening', JSON.stringify(headerOf(run, { modelId: '' }))],
  ])('a header %s is reported and kept, and the rest imports', async (_, text) => {
    const state = newState('header');
    state.header(headerOf(run), text);
    state.event(eventOf(run, 'e', say('hello')));
    state.header(headerOf(runOf('good')));
    const { ledger, problems } = await imported(state);

    expect(problems).toMatchObject([{ code: 'unreadable_row', sessionId: 's', runId: 'r' }]);
    expect(await keptText(ledger, problems[0])).toBe(text);
    expect(ids(await ledger.readRuntimeEvents('s', 'r'))).toEqual(['e']);
    expect(await ledger.listSessionInvocations('s')).toMatchObject([{ runId: 'good' }]);
  });

  test("event-less runs of two Sessions that share an id conflict once, and the second's header is kept", async () => {
    const state = newState('header');
    for (const sessionId of ['s', 'z']) state.header(headerOf(runOf('r', sessionId)));
    const { ledger, problems } = await imported(state);
    expect(problems).toMatchObject([{ code: 'conflict', sessionId: 'z' }]);
    expect(await keptText(ledger, problems[0])).toBe(JSON.stringify(headerOf(runOf('r', 'z'))));
  });
});

describe('the spine era', () => {
  test('brings shelved openings, transitions and empty Sessions, but not the reserved one', async () => {
    const state = newState();
    const [old, result] = [runOf('old'), eventOf(runOf('old'), 'result', toolResult('c', 'SECRET'))];
    state.event(result);
    state.shelve({ ...old, openedAt: 0.5, opening: opening() });
    state.event(openedOf(run));
    state.runEvent(archivalOf(run, result));
    state.event(openedOf(runOf('w', 'maka_workspace_authority')));
    state.insert('session_metadata', 'empty', 'Empty');
    const { ledger, sessions, events, problems } = await imported(state);

    expect([sessions, events, problems]).toEqual([2, 2, []]);
    expect(await ledger.listSessions()).toMatchObject([{ sessionId: 'empty' }, { sessionId: 's' }]);
    expect(await ledger.listSessionInvocations('s')).toMatchObject([{ runId: 'old', openedAt: 0.5 }, { runId: 'r' }]);
    expect(await shownText(ledger)).toMatch(/^(?!.*SECRET).*archived/);
  });

  test("follows the ordinals, but never against a run's own order", async () => {
    const state = newState();
    for (const id of ['a1', 'a2', 'b1', 'b2']) state.event(eventOf(runOf(id[0]), id, say(id)));
    state.database.exec(`UPDATE runtime_session_event_ordinals SET ordinal = CASE event_id
      WHEN 'b1' THEN 1 WHEN 'a2' THEN 2 WHEN 'a1' THEN 3 ELSE 4 END`);
    const entries = await (await imported(state)).ledger.readSessionRuntimeEventEntries('s');
    expect(entries.map(({ event }) => event.id)).toEqual(['b1', 'a1', 'a2', 'b2']);
  });

  test('puts each snapshot after its anchor, with all its text', async () => {
    const state = newState();
    for (const id of ['e1', 'e2']) state.event(eventOf(run, id, say(id)));
    state.snapshot(chunkOf(run, 'lost'), 'gone', '');
    state.snapshot(chunkOf(run, 'middle'), 'e1', 'a\u679c', 'b', 'c');
    state.snapshot(chunkOf(run, 'first'), null, '');
    const events = await (await imported(state)).ledger.readRuntimeEvents('s', 'r');
    expect(ids(events)).toEqual(['first', 'e1', 'middle', 'e2', 'lost']);
    expect(events[2].content.text).toBe('a\u679cbc');
  });

  test('reads stored text as JSON.parse does', async () => {
    const state = newState();
    const odd = '{"2":1e+21,"__proto__":"\\ud800\\u0000","a":1,"b":2,"a":3}';
    const withOdd = (record) => JSON.stringify(record).replace('"ODD"', odd);
    const event = eventOf(run, 'e', { ...say(''), actions: 'ODD' });
    state.event(event, withOdd(event));
    state.runEvent(runEventOf(run, 'x'), withOdd(runEventOf(run, 'x', 'ODD')));
    const { ledger } = await imported(state);
    const [[{ actions }], [{ data }]] = [await ledger.readRuntimeEvents('s', 'r'), await ledger.readEvents('s', 'r')];
    expect([actions, data].map((value) => JSON.stringify(value))).toEqual(
      Array(2).fill(odd.replace('"a":1,"b":2,"a":3', '"a":3,"b":2')),
    );
  });

  test('keeps equal run events that lie in different batches', async () => {
    const state = newState();
    const filler = 'x'.repeat(600_000);
    for (const data of [{ a: 1, filler }, { filler, a: 1 }, { a: 2 }, { a: 1, filler }, { filler, a: 1 }]) {
      state.runEvent(runEventOf(run, 'same', data));
    }
    const stored = await (await imported(state)).ledger.readEvents('s', 'r');
    expect(stored.map(({ data }) => data.a)).toEqual([1, 1, 2, 1, 1]);
  });
});

describe('a bad row', () => {
  test('is narrowed down, reported and kept, while its neighbours import in order', async () => {
    const state = newState();
    const bad = {
      e3: '{"id":',
      e4: JSON.stringify(eventOf(run, 'another', say(''))),
      e17: JSON.stringify(eventOf(run, 'e17', { role: 'nobody' })),
      e30: `${'['.repeat(9000)}${']'.repeat(9000)}`,
    };
    const all = Array.from({ length: 40 }, (_, index) => `e${index}`);
    for (const id of all) state.event(eventOf(run, id, say(id)), bad[id]);
    state.runEvent(runEventOf(run, 'trace'), 'null');
    state.shelve({ ...run, openedAt: 1 }, '[');
    const { ledger, events, problems } = await imported(state);

    expect(events).toBe(36);
    expect(ids(await ledger.readRuntimeEvents('s', 'r'))).toEqual(all.filter((id) => !bad[id]));
    expect(ids(problems)).toEqual(['trace', ...Object.keys(bad), 'r']);
    const kept = await Promise.all(problems.map((problem) => keptText(ledger, problem)));
    expect(kept).toEqual(['null', ...Object.values(bad), '[']);
    expect(await ledger.readEvents('s', 'r')).toEqual([]);
  });

  const result = eventOf(run, 'result', toolResult('c', 'SECRET'));
  const archival = archivalOf(run, result);
  async function withTransition(text, type = archival.type) {
    const state = newState();
    state.event(openedOf(run));
    state.event(result);
    state.runEvent({ ...archival, type }, text);
    const { ledger, problems } = await imported(state);
    expect(ids(problems)).toEqual([archival.id]);
    return ledger;
  }

  test.each([
    ['has an unknown field', { ...archival, extra: 1 }],
    ['names another Session', { ...archival, sessionId: 'z' }],
    ['has lost its type', { ...archival, type: 'trace' }],
    ['has lost its type column', archival, 'trace'],
    ['names its target only inside', { ...archival, ts: null, data: { transition: archival.data.transition } }],
  ])('withholds its target if it is a transition that %s', async (_, record, type) => {
    const ledger = await withTransition(JSON.stringify(record), type);
    expect((await ledger.readEffectiveHistory('s')).withheld).toEqual(['result']);
    expect(await shownText(ledger)).not.toContain('SECRET');
  });

  test.each([
    ['is cut short', JSON.stringify(archival).slice(0, -9)],
    ['is cut short and has lost its type column', JSON.stringify(archival).slice(0, -9), 'trace'],
    ['is empty', null],
    ['names no part', JSON.stringify({ ...archival, ts: null, data: { runtimeEventId: 'result' } })],
    ['has text for data', JSON.stringify({ ...archival, ts: null, data: 'result' })],
    ...[300, 510, 1020].map((levels) => [
      `has data of ${levels} levels`,
      JSON.stringify({ ...archival, data: { deep: JSON.parse(`${'['.repeat(levels)}${']'.repeat(levels)}`) } }),
    ]),
    ['names two targets', JSON.stringify({ ...archival, ts: null, data: { ...archival.data, runtimeEventId: 'x' } })],
  ])('stops replay if it is a transition that %s', async (_, text, type) => {
    const ledger = await withTransition(text, type);
    await expect(ledger.readEffectiveHistory('s')).rejects.toMatchObject({ code: 'LEDGER_UNREADABLE_RECORD' });
  });
});

describe('artifacts', () => {
  test('a missing payload is reported, and comes in with a later import', async () => {
    const state = newState();
    state.artifact(artifactOf('here'), 'here');
    state.artifact(artifactOf('late'));
    const { ledger, problems } = await imported(state);
    expect(problems).toMatchObject([{ code: 'missing_payload', id: 'late' }]);
    expect(await ledger.listArtifacts('s')).toEqual([artifactOf('here'), artifactOf('late')]);

    writeFileSync(join(state.folder, 'artifacts/s/late'), 'late');
    expect((await ledger.importMaka(state.folder)).problems).toEqual([]);
    expect(await keptText(ledger, { sessionId: 's', artifactId: 'late' })).toBe('late');
  });

  test('a path that is not plainly a file inside artifacts/ is not read', async () => {
    const [state, outside] = [newState(), scratchFolder()];
    state.artifact(artifactOf('fine'), 'fine');
    for (const folder of [outside, state.folder]) writeFileSync(join(folder, 'file'), 'mine');
    symlinkSync(outside, join(state.folder, 'artifacts/link'), 'junction');
    mkdirSync(join(state.folder, 'artifacts/folder'));
    const paths = ['../file', join(outside, 'file'), 'link/file', 's/./fine', 's//fine', 'c:fine', 'folder', ''];
    for (const [index, path] of paths.entries()) state.artifact(artifactOf(`p${index}`, path));
    const { ledger, problems } = await imported(state);

    expect(ids(problems)).toEqual(paths.map((_, index) => `p${index}`));
    for (const { id } of problems) {
      await expect(ledger.readArtifact('s', id)).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
    }
  });
});

describe('a source that is not Maka is refused, and nothing is stored', () => {
  const changed = (sql) => () => {
    const state = newState();
    state.event(openedOf(run));
    state.database.exec(sql);
    return state.close();
  };
  function notSqlite() {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'runtime.sqlite'), 'text '.repeat(999));
    return folder;
  }
  test.each([
    ['runtime.sqlite', 'LEDGER_NOT_FOUND', scratchFolder],
    ['not a SQLite database', 'LEDGER_FOREIGN_FILE', notSqlite],
    ['table artifact_records', 'LEDGER_FOREIGN_FILE', changed('ALTER TABLE artifact_records RENAME TO objects')],
    ['runtime_events.turn_id', 'LEDGER_FOREIGN_FILE', changed('ALTER TABLE runtime_events DROP turn_id')],
  ])('%s', async (words, code, make) => {
    const ledger = open();
    await expect(ledger.importMaka(make())).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
    expect(await ledger.listSessions()).toEqual([]);
  });

  test('misuse is a TypeError', async () => {
    await expect(open().importMaka('')).rejects.toThrow(TypeError);
    await expect(open().importMaka('.', { progress() {} })).rejects.toThrow(TypeError);
  });
});
