import { buildInvocationOpenedEvent } from 'ledgerfold';
import { expect, test } from 'vitest';
import {
  begin,
  foldRawReads,
  IDENTITY,
  large,
  open,
  opening,
  record,
  recordData,
  say,
  scratchPath,
  seeded,
  toolResult,
  transitionFor,
  useTool,
} from './support.js';

const ROUTE = { route: { providerStateIdentity: IDENTITY, modelId: 'model-1' } };

/** Random things that writers do to one Session. */
function actionsOn(world, { below, pick }) {
  let serial = 0;
  const next = () => `n${serial++}`;
  const live = () => pick(world.runs.filter((run) => !run.ended));
  const handleOf = (ids) => ({
    ...ids,
    async append(fields) {
      const event = { id: next(), ...ids, ts: serial, partial: false, ...fields };
      await world.writer.appendRuntimeEvent('s', ids.runId, event);
      return event;
    },
  });
  const start = async (changes) => {
    const { sessionId, invocationId, runId, turnId } = await begin(world.writer, next(), changes);
    world.runs.push(handleOf({ sessionId, invocationId, runId, turnId }));
  };
  const withResult = (act) => () => world.results.length > 0 && act(pick(world.results), pick(world.runs));
  const addTransition = (run, transition) => {
    world.transitions.push(transition);
    return record(world.writer, run, transition);
  };
  const use = async (content) =>
    world.results.push(
      await useTool(live(), `call${below(3)}`, large(`é${below(4)}`, pick([1, 40, 1200])), { content }),
    );
  const refusable = (work, ...codes) => work.catch((error) => expect([...codes]).toContain(error.code ?? error.name));

  return {
    start,
    all: [
      () => start(),
      () => start({ lineage: { parentRunId: 'parent' } }),
      async function openInThePast() {
        const id = next();
        const run = handleOf({ sessionId: 's', invocationId: id, runId: id, turnId: id });
        if (below(2)) await run.append(say('before its opening'));
        await world.view.read();
        await world.writer.appendRuntimeEvent(
          's',
          id,
          buildInvocationOpenedEvent({ id: next(), run, openedAt: below(3), opening: opening() }),
        );
        world.runs.push(run);
      },
      async function end() {
        const run = live();
        await run.append({ role: 'system', author: 'system', status: 'completed' });
        run.ended = true;
        await start();
      },
      () => live().append({ ...say(next(), 'model'), content: { kind: pick(['text', 'thinking']), text: next() } }),
      () =>
        live().append({
          ...say(next(), 'model'),
          partial: below(5) > 0,
          refs: { providerEventId: `stream${below(6)}` },
        }),
      () => use(),
      () => use(),
      () => use({ modelProjection: undefined }),
      () =>
        use({ providerExecuted: true, providerOutput: 1, modelProjection: undefined }).then(() => world.results.pop()),
      withResult((event, run) => addTransition(run, transitionFor(event, next()))),
      withResult((event, run) =>
        addTransition(
          run,
          transitionFor(
            event,
            large(next()),
            world.transitions.findLast((link) => link.target.runtimeEventId === event.id),
          ),
        ),
      ),
      withResult((event, run) =>
        addTransition(run, { ...transitionFor(event, next()), sourceProjectionDigest: IDENTITY }),
      ),
      withResult((_, run) => world.transitions.length > 0 && record(world.writer, run, pick(world.transitions))),
      withResult(
        (event, run) =>
          below(4) === 0 &&
          record(world.writer, run, {
            ...transitionFor(event, next()),
            transitionId: pick(world.transitions)?.transitionId ?? 'x',
          }),
      ),
      withResult(
        (event, run) =>
          below(4) === 0 &&
          recordData(world.writer, run, {
            runtimeEventId: event.id,
            part: pick(['tool_result', 'newer']),
            transition: {},
          }),
      ),
      async function transitionBeforeItsEvent() {
        const fields = { id: next(), ...toolResult('early', large('early')) };
        await addTransition(pick(world.runs), transitionFor({ ...fields, sessionId: 's' }, next()));
        await world.view.read();
        await live().append(fields);
      },
      withResult((event, run) =>
        refusable(
          world.writer.archive('s', { runId: run.runId, runtimeEventId: event.id }),
          'LEDGER_UNREADABLE_RECORD',
        ),
      ),
      () => world.writer.prune('s', { runId: live().runId, mode: pick(['stale', 'active']) }),
      withResult((event, run) =>
        refusable(
          world.writer.recordCheckpoint('s', { runId: run.runId, throughEventId: event.id, summary: next() }),
          'RangeError',
        ),
      ),
      () => below(3) === 0 && world.writer.rebuildInvocationIndex(),
      function reopen() {
        world.writer.close();
        world.writer = open(world.path);
      },
      async function purge() {
        if (below(8) > 0) return;
        await world.writer.purgeSession('s');
        Object.assign(world, { runs: [], results: [], transitions: [] });
        await start();
      },
    ],
  };
}

test.each([1, 2, 3, 4, 5, 6])('the store, a view and the pure fold agree after every step (seed %i)', async (seed) => {
  const random = seeded(seed);
  const path = scratchPath();
  // The view is on a connection of its own, so every change reaches it as another writer's.
  const world = { path, writer: open(path), view: open(path).openView('s'), runs: [], results: [], transitions: [] };
  const actions = actionsOn(world, random);
  await actions.start();
  let replaced = 0;
  for (let step = 0; step < 120; step++) {
    await random.pick(actions.all)();
    const { loaded, history } = await foldRawReads(world.writer, 's');
    const expected = JSON.stringify(history);
    expect(JSON.stringify(await world.writer.readEffectiveHistory('s')), `step ${step}`).toBe(expected);
    if (random.below(3) > 0) expect(JSON.stringify(await world.view.read()), `step ${step}`).toBe(expected);
    if (random.below(3) > 0)
      expect(await world.view.modelContext(ROUTE)).toEqual(await world.writer.readModelContext('s', ROUTE));
    const stored = await world.writer.loadModelProjectionTransitions('s');
    expect([stored, [...stored.unreadableTargets]]).toEqual([loaded, [...loaded.unreadableTargets]]);
    replaced += history.applied.length;
  }
  expect(replaced).toBeGreaterThan(0);
});
