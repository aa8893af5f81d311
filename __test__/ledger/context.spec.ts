import {
  historyCompactSourceDigest,
  matchHistoryCompactCheckpointPrefix,
  projectHistoryCompactCheckpointReplay,
} from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { begin, IDENTITY, large, open, opening, recordData, say, toolCall, toolResult, useTool } from './support.js';

const think = (text) => ({ role: 'model', author: 'agent', content: { kind: 'thinking', text } });
const labels = ({ events }) =>
  events.map(({ id, content }) =>
    id.startsWith('history-compact:')
      ? content.text.match(/summary: (.*)/)[1]
      : (content?.id ?? content?.text ?? 'end'),
  );

describe('a view', () => {
  test('keeps unchanged events, freezes them all, and never changes an earlier answer', async () => {
    const ledger = open();
    const run = await begin(ledger, 't');
    const result = await useTool(run, 'c', large('secret'));
    const view = ledger.openView('s');
    const first = await view.read();
    const copy = structuredClone(first);
    await ledger.archive('s', { runId: run.runId, runtimeEventId: result.id });
    const [second] = await Promise.all([view.read(), run.append(say('more')), view.read()]);
    expect([first, second.events.length, second.applied.length]).toEqual([copy, 3, 1]);
    expect(second.events[1]).toBe(first.events[1]);
    expect(() => Object.assign(second.events[2].content.result, { kind: 'x' })).toThrow(TypeError);
    second.events.length = 0;
    expect((await view.read()).events).toHaveLength(4);
  });

  test('follows a Session from before it exists until after its purge', async () => {
    const ledger = open();
    const view = ledger.openView('s');
    const size = async () => (await view.read()).events.length;
    expect(await Promise.all([size(), begin(ledger, 't').then(size)])).toEqual([0, 1]);
    await ledger.purgeSession('s');
    expect(await view.read()).toEqual({ events: [], applied: [], rejected: [], withheld: [] });
  });
});

test("one Turn's history takes transitions from later Turns, and a child's run is left out", async () => {
  const ledger = open();
  const result = await useTool(await begin(ledger, 't1'), 'c', large('secret'));
  await (await begin(ledger, 't1', { lineage: { parentRunId: 'p' } })).append(say('child'));
  const { transition } = await ledger.archive('s', {
    runId: (await begin(ledger, 't2')).runId,
    runtimeEventId: result.id,
  });
  const { events, applied } = await ledger.readEffectiveHistory('s', { turnId: 't1' });
  expect([events.length, applied]).toEqual([3, [transition.transitionId]]);
});

test('reasoning goes only to the route that wrote it, or to its own run', async () => {
  const ledger = open();
  const { llmConnectionSlug, backendKind, modelId } = opening().route;
  await (await begin(ledger, 't1')).append(think('known'));
  const unknown = await begin(ledger, 't2', {
    route: { provenance: 'unknown', backendKind, llmConnectionSlug, modelId },
  });
  await Promise.all(
    [
      think('unknown'),
      say('text'),
      { ...say('hidden'), modelVisibility: 'hidden' },
      { ...say('draft'), partial: true },
    ].map(unknown.append),
  );
  const view = ledger.openView('s');
  for (const [options, expected] of [
    [{ route: { providerStateIdentity: IDENTITY, modelId } }, ['known', 'text']],
    [{ route: { providerStateIdentity: IDENTITY, modelId: 'other' } }, ['text']],
    [{ route: { modelId } }, ['text']],
    [{ runId: unknown.runId }, ['unknown', 'text']],
    [undefined, ['text']],
  ]) {
    expect([labels(await ledger.readModelContext('s', options)), labels(await view.modelContext(options))]).toEqual([
      expected,
      expected,
    ]);
  }
});

describe('a checkpoint', () => {
  async function session() {
    const ledger = open();
    const run = await begin(ledger, 't');
    const events = await Promise.all(
      [
        say('ask'),
        toolCall('a'),
        toolResult('a', large('a')),
        toolCall('b'),
        toolResult('b', large('b')),
        say('done', 'model'),
      ].map(run.append),
    );
    const view = ledger.openView('s');
    return {
      ledger,
      run,
      events,
      archive: (index) => ledger.archive('s', { runId: run.runId, runtimeEventId: events[index].id }),
      checkpoint: (index, summary) =>
        ledger.recordCheckpoint('s', { runId: run.runId, throughEventId: events[index].id, summary }),
      async context() {
        const context = await view.modelContext();
        expect(context).toEqual(await ledger.readModelContext('s'));
        return context;
      },
    };
  }

  test("passes Maka's checks on the raw and the folded prefix, and replays as Maka's does", async () => {
    const { ledger, events, archive, checkpoint, context } = await session();
    await archive(2);
    const before = await context();
    const recorded = await checkpoint(2, 'so far');
    const match = matchHistoryCompactCheckpointPrefix(recorded, events);
    expect(match.coveredEventCount).toBe(3);
    expect(recorded.coverage.effectiveSourceDigest).toBe(
      historyCompactSourceDigest((await ledger.readEffectiveHistory('s')).events.slice(1, 4)),
    );
    const after = await context();
    expect(after.events).toEqual(
      projectHistoryCompactCheckpointReplay(recorded, match.coveredRuntimeEvents, match.successorRuntimeEvents),
    );
    expect([after.checkpointId, after.estimatedTokens < before.estimatedTokens]).toEqual([recorded.checkpointId, true]);
  });

  test('is retired by a transition inside it, in favour of the latest that still matches', async () => {
    const { archive, checkpoint, context } = await session();
    await Promise.all([checkpoint(2, 'short'), checkpoint(4, 'long'), checkpoint(4, 'rewritten')]);
    expect(labels(await context())).toEqual(['rewritten', 'done']);
    await archive(4);
    expect(labels(await context())).toEqual(['short', 'b', 'b', 'done']);
    await archive(2);
    expect(labels(await context())).toEqual(['ask', 'a', 'a', 'b', 'b', 'done']);
  });

  test("of Maka's from the middle of a Turn replays its anchor", async () => {
    const { ledger, run, events, checkpoint, context } = await session();
    const recorded = await checkpoint(2, 'ours');
    const [row] = await ledger.readEvents('s', run.runId);
    const midTurn = {
      ...recorded,
      checkpointId: 'mid',
      previousCheckpointId: recorded.checkpointId,
      summary: 'theirs',
      phase: 'mid_turn',
      headAnchor: { runtimeEventId: events[0].id, turnId: 't' },
    };
    await Promise.all(
      [midTurn, { broken: true }].map((value) =>
        ledger.appendEvent('s', run.runId, { ...row, data: { checkpoint: value } }),
      ),
    );
    expect(labels(await context())).toEqual(['theirs', 'ask', 'b', 'b', 'done']);
  });

  test('never parts a call from a result that exists or may yet come', async () => {
    const { run, events, checkpoint } = await session();
    await expect(checkpoint(1, 'x')).rejects.toThrow(/would split a tool call/);
    events.push(await run.append(toolCall('pending')));
    await expect(checkpoint(6, 'x')).rejects.toThrow(RangeError);
    events.push(await run.end('cancelled'), { id: 'absent' });
    expect((await checkpoint(7, 'x')).coverage.through.runtimeEventId).toBe(events[6].id);
    await expect(checkpoint(8, 'x')).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
    await expect(checkpoint(2, ' ')).rejects.toThrow(/summary/);
  });
});

test.each([
  ['archived', (ledger, run, { id }) => ledger.archive('s', { runId: run.runId, runtimeEventId: id })],
  [
    'withheld',
    (ledger, run, { id }) => recordData(ledger, run, { runtimeEventId: id, part: 'tool_result', transition: {} }),
  ],
])('ifApplied refuses a summary of a result that was %s since, and ignores later results', async (_, hide) => {
  const ledger = open();
  const run = await begin(ledger, 't');
  const [covered, later] = [await useTool(run, 'a', large('secret')), await useTool(run, 'b', large('later'))];
  const record = (summary, ifApplied) =>
    ledger.recordCheckpoint('s', { runId: run.runId, throughEventId: covered.id, summary, ifApplied });
  await hide(ledger, run, covered);
  await expect(record('secret', [])).rejects.toMatchObject({ code: 'LEDGER_CONFLICT' });
  expect(JSON.stringify(await ledger.readModelContext('s'))).not.toContain('secret');
  const { applied, withheld } = await ledger.readEffectiveHistory('s');
  await hide(ledger, run, later);
  const { checkpointId } = await record('clean', [...applied, ...withheld]);
  expect(await ledger.readModelContext('s')).toMatchObject({ checkpointId });
  await expect(record('clean', 'id')).rejects.toThrow('options.ifApplied');
});
