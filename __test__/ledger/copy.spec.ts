import {
  baseToolResultProjection,
  buildArchivedToolResultPlaceholder,
  encodeDurableToolResultOutputWithArtifacts,
  historyCompactSourceDigest,
} from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import {
  begin,
  foldRawReads,
  large,
  open,
  opening,
  record,
  recordData,
  say,
  scratchPath,
  toolCall,
  transitionFor,
  useTool,
} from './support.js';
import { CLEAN, fill, LEGACY, MB, noiseText, sizeOnDisk, withLedger } from './upkeep-support.js';

const shown = async (ledger, sessionId, eventId) =>
  (await ledger.readEffectiveHistory(sessionId)).events.find((event) => event.id === eventId).content;

const wholeArchive = async (ledger, sessionId, ref) =>
  JSON.parse((await ledger.readArchive(sessionId, ref, { limit: 1e7 })).text);

/** Every record of a Session, as text. */
async function dump(ledger, sessionId) {
  const runs = await ledger.listRuns(sessionId);
  const runEvents = await Promise.all(runs.map(({ runId }) => ledger.readEvents(sessionId, runId)));
  return JSON.stringify([runs, runEvents, await ledger.readSessionRuntimeEvents(sessionId)]);
}

/** The copy reads as the pure functions fold it, names nothing of the source, and verifies. */
async function expectIndependent(ledger, { sessionId, eventIds }, sourceNames = []) {
  expect(await ledger.readEffectiveHistory(sessionId)).toEqual((await foldRawReads(ledger, sessionId)).history);
  const text = await dump(ledger, sessionId);
  for (const name of [...eventIds.keys(), ...sourceNames]) expect(text).not.toContain(name);
  expect((await ledger.verify()).problems.filter((problem) => problem.sessionId === sessionId)).toEqual([]);
}

async function turn(ledger, turnId, options = {}) {
  const run = await begin(ledger, turnId, options);
  const prompt = await run.append(say(`prompt of ${turnId}`));
  return { run, prompt };
}

const event = (runId, id, ts, fields) => ({
  id,
  sessionId: 's',
  runId,
  invocationId: `invocation-${runId}`,
  turnId: `turn-${runId}`,
  ts,
  partial: false,
  role: 'system',
  author: 'system',
  ...fields,
});

describe('a result archived after the slice', () => {
  test.each([
    ['in the ledger', {}],
    ['as an artifact', LEGACY],
  ])('%s stays archived in a copy of a copy, with the source gone', async (_, options) => {
    const ledger = open();
    const source = { sessionId: 'the-source' };
    const first = await turn(ledger, 't1', source);
    const result = await useTool(first.run, 'c1', large('secret'), options);
    await first.run.end('completed');
    const second = await turn(ledger, 't2', source);
    await second.run.end('completed');
    const { run } = await turn(ledger, 't3', source);
    const archive = { runId: run.runId, runtimeEventId: result.id, previewChars: 20 };
    const { placeholder, transition } = await ledger.archive('the-source', archive);
    const original = await wholeArchive(ledger, 'the-source', placeholder.resourceRef);
    const summary = { runId: run.runId, throughEventId: second.prompt.id, summary: `See ${placeholder.resourceRef}.` };
    const { checkpointId } = await ledger.recordCheckpoint('the-source', summary);

    const child = await ledger.copySession('the-source', { sessionId: 'first-copy', throughTurnId: 't2' });
    const grandchild = await ledger.copySession('first-copy', { sessionId: 'second-copy' });
    await ledger.purgeSession('the-source');
    await ledger.reclaim({ graceMs: 0 });

    const names = ['the-source', transition.transitionId, checkpointId, first.run.runId, placeholder.resourceRef];
    const childId = child.eventIds.get(result.id);
    for (const [copy, id] of [
      [child, childId],
      [grandchild, grandchild.eventIds.get(childId)],
    ]) {
      const held = (await shown(ledger, copy.sessionId, id)).result;
      const { preview, readInstructions, bodySha256 } = placeholder;
      expect(held).toMatchObject({ runtimeEventId: id, preview, readInstructions, bodySha256 });
      expect(await wholeArchive(ledger, copy.sessionId, held.resourceRef)).toEqual(original);
      expect((await ledger.listRuns(copy.sessionId)).map((run) => run.turnId)).toEqual(['t1', 't2']);
      const context = await ledger.readModelContext(copy.sessionId);
      expect(context.checkpointId).toBeDefined();
      expect(context.events[0].content.text).toContain(`See ${held.resourceRef}.`);
      await expectIndependent(ledger, copy, names);
    }
    expect(await ledger.verify()).toEqual(CLEAN);
  });
});

describe('chains', () => {
  test('only the applied chain is rebuilt, and every link still reads', async () => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const result = await useTool(run, 'c1', large('secret'));
    const rivals = [transitionFor(result, large('left')), transitionFor(result, large('right'))];
    for (const rival of rivals) await record(ledger, run, rival);
    const winner = (await shown(ledger, 's', result.id)).result;
    await ledger.archive('s', { runId: run.runId, runtimeEventId: result.id });

    const copy = await ledger.copySession('s', { sessionId: 'copy' });
    const id = copy.eventIds.get(result.id);
    const { applied, rejected, projection } = await ledger.explain('copy', id);
    expect([applied.length, rejected]).toEqual([2, []]);
    expect(projection.value.previousTransitionId).toBe(applied[0]);
    expect(await wholeArchive(ledger, 'copy', projection.value.resourceRef)).toBe(winner);
    await expectIndependent(ledger, copy);
  });

  test('a replacement that is no placeholder still hides the body', async () => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const result = await useTool(run, 'c1', large('secret'));
    await record(ledger, run, transitionFor(result, '[redacted]'));
    const copy = await ledger.copySession('s', { sessionId: 'copy' });
    expect((await shown(ledger, 'copy', copy.eventIds.get(result.id))).result).toBe('[redacted]');
  });

  test('a placeholder that a text shows as JSON is renamed too', async () => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const result = await useTool(run, 'c1', large('secret'));
    const { placeholder } = await ledger.archive('s', { runId: run.runId, runtimeEventId: result.id });
    const echo = await useTool(run, 'c2', JSON.stringify(placeholder));
    const copy = await ledger.copySession('s', { sessionId: 'copy' });
    const [held, echoed] = await Promise.all(
      [result, echo].map(({ id }) => shown(ledger, 'copy', copy.eventIds.get(id))),
    );
    expect(JSON.parse(echoed.modelProjection.text)).toEqual(held.result);
  });
});

describe('references', () => {
  test.each([
    ['ASCII', 'page', {}],
    ['other text', '页 "\ud800', {}],
    ['legacy results', 'page', LEGACY],
  ])('addresses in later events follow their archives, in %s', async (_, marker, options) => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const result = await useTool(run, 'c[1]', large('secret'), options);
    const { placeholder } = await ledger.archive('s', { runId: run.runId, runtimeEventId: result.id });
    const pageOf = (ref) => `${large(marker)}\n(${ref}), ${ref}, maka://archive/other/1/2`;
    const call = await run.append(toolCall('c2', 'read_archive', { ref: placeholder.resourceRef }));
    const page = await useTool(run, 'c3', pageOf(placeholder.resourceRef));
    await ledger.archive('s', { runId: run.runId, runtimeEventId: page.id, previewChars: 30 });

    const copy = await ledger.copySession('s', { sessionId: 'copy' });
    const [held, asked, paged] = await Promise.all(
      [result, call, page].map(({ id }) => shown(ledger, 'copy', copy.eventIds.get(id))),
    );
    expect(asked.args.ref).toBe(held.result.resourceRef);
    expect(await wholeArchive(ledger, 'copy', paged.result.resourceRef)).toBe(pageOf(asked.args.ref));
    await expectIndependent(ledger, copy, [placeholder.resourceRef]);
  });

  test('addresses follow their archives when they were stored before them, run by run', async () => {
    const [live, ledger] = [open(), open()];
    const runs = [];
    for (const turnId of ['t1', 't2', 't3']) runs.push((await turn(live, turnId)).run);
    const refs = ['nothing'];
    for (const run of runs.toReversed()) {
      const { id } = await useTool(run, ',1]",2]', `${refs.at(-1)} ${large('secret')}`);
      refs.push((await live.archive('s', { runId: run.runId, runtimeEventId: id })).placeholder.resourceRef);
    }
    await ledger.catchUp({ runtimeEventStore: live, runStore: live }, 's');

    const copy = await ledger.copySession('s', { sessionId: 'copy' });
    const { events } = await ledger.readEffectiveHistory('copy');
    const copied = events.flatMap(({ content }) => content?.result?.resourceRef ?? []);
    const told = await Promise.all(copied.map(async (ref) => (await wholeArchive(ledger, 'copy', ref)).split(' ')[0]));
    expect(told).toEqual([copied[1], copied[2], 'nothing']);
    await expectIndependent(ledger, copy, refs.slice(1));
  });

  test('placeholders nested in texts are opened once, and the starts of addresses are left alone', async () => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const held = buildArchivedToolResultPlaceholder({
      artifactId: 'a',
      runtimeEventId: 'e',
      toolCallId: 'c',
      toolName: 't',
      bodySha256: 'h',
      originalEstimatedTokens: 1,
      originalBytes: 1,
      reason: 'tool_result_pruned',
    });
    let nested = 'x';
    for (let level = 0; level < 20; level++) {
      const quoted = nested.replaceAll('\\', '\\u005c').replaceAll('"', '\\u0022');
      nested = `${JSON.stringify(held).slice(0, -1)},"x":${'['.repeat(500)}"${quoted}"${']'.repeat(500)}}`;
    }
    const starts = `${'maka://archive%5D'.repeat(3000)}${'maka://archive-ledger/v1/%5D'.repeat(3000)}`;
    const said = [await run.append(say(nested)), await run.append(say(starts))];
    const { eventIds } = await ledger.copySession('s', { sessionId: 'copy' });
    const [first, second] = await Promise.all(said.map(({ id }) => shown(ledger, 'copy', eventIds.get(id))));
    expect(first.text).toBe(JSON.stringify(JSON.parse(nested)));
    expect(second.text).toBe(starts);
  });

  test('signed reasoning is left as it is', async () => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const result = await useTool(run, 'c1', large('secret'));
    const { placeholder } = await ledger.archive('s', { runId: run.runId, runtimeEventId: result.id });
    const content = { kind: 'thinking', text: `Read ${placeholder.resourceRef}`, signature: 'signed' };
    const { id } = await run.append({ role: 'model', author: 'agent', content });
    const copy = await ledger.copySession('s', { sessionId: 'copy' });
    expect(await shown(ledger, 'copy', copy.eventIds.get(id))).toEqual(content);
  });

  test.each(['stored', 'legacy'])('an archived image with a %s projection moves, and stays archived', async (era) => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const output = {
      type: 'content',
      value: [{ type: 'file', mediaType: 'image/png', data: { type: 'data', data: 'AQID' } }],
    };
    const planner = ledger.artifactPlanner('s', 'another-turn');
    const projection = await encodeDurableToolResultOutputWithArtifacts(output, 's', planner);
    const { ref } = projection.parts[0];
    const content = {
      result: { kind: 'image', mimeType: 'image/png', ref },
      modelProjection: era === 'stored' ? projection : undefined,
    };
    const result = await useTool(run, 'c1', '', { content });
    await ledger.archive('s', { runId: run.runId, runtimeEventId: result.id });

    const copy = await ledger.copySession('s', { sessionId: 'copy', throughTurnId: 't1' });
    await ledger.purgeSession('s');
    await ledger.reclaim({ graceMs: 0 });
    const id = copy.eventIds.get(result.id);
    const raw = (await ledger.readSessionRuntimeEvents('copy')).find((event) => event.id === id);
    const moved = baseToolResultProjection(raw).parts[0].ref;
    expect([moved.sessionId, raw.content.result.ref]).toEqual(['copy', moved]);
    expect([...(await ledger.readArtifact('copy', moved.relativePath)).bytes]).toEqual([1, 2, 3]);
    const { resourceRef } = (await shown(ledger, 'copy', id)).result;
    expect((await wholeArchive(ledger, 'copy', resourceRef))[0].text).toContain('image/png');
    await expectIndependent(ledger, copy, [ref.relativePath]);
  });

  test('a placeholder that sits in a legacy result gets an artifact of its own', async () => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const donor = await useTool(run, 'c1', large('secret'), LEGACY);
    const { placeholder } = await ledger.archive('s', { runId: run.runId, runtimeEventId: donor.id });
    const content = { result: buildArchivedToolResultPlaceholder(placeholder), modelProjection: undefined };
    const holder = await useTool(run, 'c2', '', { content });
    await record(ledger, run, transitionFor((await ledger.readRuntimeEvents('s', run.runId)).at(-1), 'hidden'));

    const copy = await ledger.copySession('s', { sessionId: 'copy' });
    const id = copy.eventIds.get(holder.id);
    const raw = (await ledger.readSessionRuntimeEvents('copy')).find((event) => event.id === id);
    expect((await wholeArchive(ledger, 'copy', raw.content.result.resourceRef)).text).toBe(large('secret'));
    expect((await shown(ledger, 'copy', id)).result).toBe('hidden');
    await expectIndependent(ledger, copy, [placeholder.artifactId]);
  });

  test('refs and actions are renamed, but not call ids', async () => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const input = { sessionId: 's', turnId: 't9', name: 'a', kind: 'file', source: 'user_upload', content: 'a' };
    const [named] = await Promise.all(
      [input, input, { ...input, turnId: 't1', name: 'b' }].map((one) => ledger.createArtifact(one)),
    );
    await run.append({ ...toolCall('call'), id: 'call' });
    const { id } = await run.append({
      ...say('hello'),
      refs: { toolCallId: 'call', traceEventId: 'call', artifactId: named.record.id, sourceRunId: 'elsewhere' },
      actions: { stateDelta: { padding: 'x'.repeat(400), more: 'x'.repeat(400), sessionId: 's', runId: run.runId } },
    });
    const { eventIds } = await ledger.copySession('s', { sessionId: 'copy', throughTurnId: 't1' });
    const copied = (await ledger.readSessionRuntimeEvents('copy')).find((event) => event.id === eventIds.get(id));
    const artifacts = await ledger.listArtifacts('copy');
    expect(artifacts.map((artifact) => artifact.name)).toEqual(['a', 'b']);
    const refs = {
      toolCallId: 'call',
      traceEventId: eventIds.get('call'),
      artifactId: artifacts[0].id,
      sourceRunId: 'elsewhere',
    };
    expect(copied.refs).toEqual(refs);
    expect(copied.actions.stateDelta).toMatchObject({ sessionId: 'copy', runId: copied.runId });
  });
});

describe('runs', () => {
  test('children come with their Turn, lineage follows, and open runs are cancelled', async () => {
    const ledger = open();
    const { run: parent } = await turn(ledger, 't1');
    const child = await begin(ledger, 'child', { lineage: { parentRunId: parent.runId, agentId: 'a' } });
    await parent.append({ ...say('draft', 'model'), partial: true, refs: { providerEventId: 'p' } });
    await ledger.appendEvent('s', parent.runId, {
      type: 'turn_started',
      id: 'x',
      ts: 1,
      sessionId: 's',
      runId: parent.runId,
      turnId: 't1',
    });
    const { run: later } = await turn(ledger, 't2');
    await begin(ledger, 'later-child', { lineage: { parentRunId: later.runId, agentId: 'a' } });
    await begin(ledger, 'grandchild', { lineage: { parentRunId: child.runId, agentId: 'b' } });
    const source = {
      kind: 'continuation',
      sourceInvocationId: parent.runId,
      sourceRunId: parent.runId,
      sourceTurnId: 't1',
      sourceRuntimeEventHighWater: 2,
    };
    await (await begin(ledger, 't1', { source })).end('completed');

    const copy = await ledger.copySession('s', { sessionId: 'copy', throughTurnId: 't1' });
    const runs = await ledger.listSessionInvocations('copy');
    expect(runs.map((run) => [run.turnId, run.terminalEvent.status, run.runId === run.invocationId])).toEqual([
      ['t1', 'aborted', true],
      ['child', 'aborted', true],
      ['grandchild', 'aborted', true],
      ['t1', 'completed', true],
    ]);
    expect(runs.slice(1, 3).map((run) => run.opening.lineage.parentRunId)).toEqual([runs[0].runId, runs[1].runId]);
    expect(runs[3].opening.source).toEqual({
      ...source,
      sourceInvocationId: runs[0].runId,
      sourceRunId: runs[0].runId,
    });
    await expectIndependent(ledger, copy, [parent.runId, 'draft', 'turn_started']);
    expect((await ledger.listOpenInvocations()).map((run) => run.sessionId)).toEqual(Array(5).fill('s'));
  });

  test('listing order, ties included, and ordinals are kept, with legacy openings', async () => {
    const ledger = open();
    const ids = [...'qaZmBx0c'];
    await ledger.ingest('s', {
      runtimeEvents: [
        ...ids.slice(1).map((id) => event(id, `open-${id}`, 5, { content: opening() })),
        ...ids.toReversed().map((id) => event(id, `end-${id}`, 6, { status: 'completed' })),
        event('never-opened', 'stray', 1, say('hello')),
      ],
      legacyOpenings: [{ ...event('q'), openedAt: 5, opening: opening(), header: '{"runId":"q"}' }],
    });
    const copy = await ledger.copySession('s', { sessionId: 'copy' });
    const turns = async (id) => (await ledger.listRuns(id)).map((run) => [run.turnId, run.opened, run.events]);
    expect(await turns('copy')).toEqual(await turns('s'));
    const entries = async (id) => (await ledger.readSessionRuntimeEventEntries(id)).map((entry) => entry.event.id);
    expect(await entries('copy')).toEqual((await entries('s')).map((id) => copy.eventIds.get(id)));
    await expectIndependent(ledger, copy, ['invocation-q', 'header']);
  });
});

describe('checkpoints', () => {
  const recorded = async (ledger, sessionId) => {
    const runs = await ledger.listRuns(sessionId);
    const events = await Promise.all(runs.map(({ runId }) => ledger.readEvents(sessionId, runId)));
    return events.flat().flatMap((event) => event.data.checkpoint ?? []);
  };

  test('those inside the slice are rebuilt over the new events', async () => {
    const ledger = open();
    const [first, second] = [await turn(ledger, 't1'), await turn(ledger, 't2')];
    const checkpoint = ({ prompt }, summary) =>
      ledger.recordCheckpoint('s', { runId: second.run.runId, throughEventId: prompt.id, summary });
    await checkpoint(first, 'draft');
    await checkpoint(first, 'rewrite');
    await checkpoint(second, 'beyond');
    const copy = await ledger.copySession('s', { sessionId: 'copy', throughTurnId: 't1' });
    const [draft, rewrite, ...rest] = await recorded(ledger, 'copy');
    expect([rewrite.previousCheckpointId, rest]).toEqual([draft.checkpointId, []]);
    const covered = (await ledger.readSessionRuntimeEvents('copy')).filter((event) => event.role === 'user');
    expect(rewrite.coverage.sourceDigest).toBe(historyCompactSourceDigest(covered));
    expect((await ledger.readModelContext('copy')).checkpointId).toBe(rewrite.checkpointId);
    await expectIndependent(ledger, copy);
  });

  test('one that an archive has outdated is not brought back to life', async () => {
    const ledger = open();
    const { run } = await turn(ledger, 't1');
    const result = await useTool(run, 'c1', large('secret'));
    await ledger.recordCheckpoint('s', { runId: run.runId, throughEventId: result.id, summary: 'the secret' });
    await ledger.archive('s', { runId: run.runId, runtimeEventId: result.id });
    await ledger.copySession('s', { sessionId: 'copy' });
    expect(await recorded(ledger, 'copy')).toEqual([]);
  });
});

describe('refusals leave nothing', () => {
  async function twoTurns() {
    const ledger = open();
    const { run: first } = await turn(ledger, 't1');
    const early = await useTool(first, 'c1', large('early'), LEGACY);
    const { run } = await turn(ledger, 't2');
    const late = await useTool(run, 'c2', large('late'));
    const refuses = async (options, error) => {
      const before = await ledger.stats();
      await expect(ledger.copySession('s', { sessionId: 'copy', ...options })).rejects.toMatchObject(error);
      expect(await ledger.stats()).toEqual(before);
    };
    return { ledger, run, early, late, refuses };
  }
  const unreadable = ({ id }) => ({ runtimeEventId: id, part: 'tool_result', transition: { version: 9 } });

  test('an unreadable record for a copied target, even outside the slice', async () => {
    const { ledger, run, early, late, refuses } = await twoTurns();
    await recordData(ledger, run, unreadable(late));
    await refuses({}, { code: 'LEDGER_UNREADABLE_RECORD' });
    await ledger.copySession('s', { sessionId: 'before-it', throughTurnId: 't1' });
    await recordData(ledger, run, unreadable(early));
    await refuses({ throughTurnId: 't1' }, { code: 'LEDGER_UNREADABLE_RECORD' });
  });

  test('a record that names no event', async () => {
    const { ledger, run, refuses } = await twoTurns();
    await recordData(ledger, run, {});
    await refuses({ throughTurnId: 't1' }, { code: 'LEDGER_UNREADABLE_RECORD' });
  });

  test('an archive or an image that is gone', async () => {
    const { ledger, run, early, refuses } = await twoTurns();
    const ref = { kind: 'session_file', sessionId: 's', relativePath: 'gone' };
    await useTool(run, 'c3', '', {
      content: {
        modelProjection: { version: 1, kind: 'content', parts: [{ kind: 'artifact', mediaType: 'image/png', ref }] },
      },
    });
    await refuses({}, { code: 'LEDGER_NOT_FOUND', message: expect.stringContaining('gone') });
    const { placeholder } = await ledger.archive('s', { runId: run.runId, runtimeEventId: early.id });
    await ledger.deleteOwnedArtifact('s', placeholder.artifactId, 'tool_result_archive');
    await refuses({ throughTurnId: 't1' }, { code: 'LEDGER_NOT_FOUND' });
  });

  test('bad arguments', async () => {
    const { ledger, refuses } = await twoTurns();
    await refuses({ sessionId: 's' }, { code: 'LEDGER_CONFLICT' });
    await refuses({ throughTurnId: 't9' }, { code: 'LEDGER_NOT_FOUND' });
    await refuses({ sessionId: '../x' }, { name: 'TypeError' });
    await refuses({ throughTurn: 't1' }, { name: 'TypeError' });
    await expect(ledger.copySession('s')).rejects.toThrow(TypeError);
    await expect(ledger.copySession('nobody', { sessionId: 'copy' })).rejects.toMatchObject({
      code: 'LEDGER_NOT_FOUND',
    });
  });
});

test('a 1 MB result, stored 100 times and copied 50 times, takes under 8 MB', async () => {
  const path = scratchPath();
  const text = noiseText(1, MB);
  await withLedger(path, async (ledger) => {
    await fill(ledger, 's', 100, () => text);
    for (let copy = 0; copy < 50; copy++) await ledger.copySession('s', { sessionId: `copy-${copy}` });
    expect(sizeOnDisk(path)).toBeLessThan(8 * MB);
    await ledger.purgeSession('s');
    await ledger.reclaim();
    const { events } = await ledger.readEffectiveHistory('copy-49');
    expect(events.filter((event) => event.content?.modelProjection?.text === text)).toHaveLength(100);
  });
});
