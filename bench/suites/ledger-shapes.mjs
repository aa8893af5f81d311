// The Ledger's methods on unusual Sessions, each at two sizes a factor of ten apart, to find what outgrows its job.
import { buildModelProjectionTransition, Ledger, MODEL_PROJECTION_TRANSITION_EVENT_TYPE } from 'ledgerfold';
import { baselineRead, toRows } from '../baseline.mjs';
import { freshSeed, median, time } from '../measure.mjs';
import { scratchPath } from '../stored.mjs';
import { makeSession } from '../workload.mjs';

/** One open run that holds what `fill` adds, and ends with a tool result. */
function oneRun(fill) {
  const { sessionId, events } = makeSession({ seed: freshSeed(), events: 3 });
  const { runId, turnId, ts } = events[0];
  const session = { sessionId, events: [events[0]], runEvents: [] };
  const add = (content, fields) => {
    session.events.push({ ...events[1], id: `e${session.events.length}`, content, ...fields });
    return session.events.at(-1);
  };
  const useTool = (text, id = `c${session.events.length}`) => {
    add({ kind: 'function_call', id, name: 'Read', args: { path: id } });
    return add({
      kind: 'function_response',
      id,
      name: 'Read',
      result: text,
      modelProjection: { version: 1, kind: 'text', text },
    });
  };
  const record = (transition) =>
    session.runEvents.push({
      type: MODEL_PROJECTION_TRANSITION_EVENT_TYPE,
      id: transition.transitionId,
      runId,
      sessionId,
      turnId,
      ts,
      data: { transition },
    });
  fill({ add, useTool, record, sessionId });
  return session;
}

const repeat = (count, act) => Array.from({ length: count }, (_, index) => act(index));
const prose = (bytes) => repeat(bytes / 16, (line) => `"line" ${String(line).padStart(8, '0')}`).join('\n');

const SHAPES = {
  'small Session': [200, (events) => makeSession({ seed: freshSeed(), events })],
  'unsorted keys': [20_000, (events) => makeSession({ seed: freshSeed(), events, sortedKeys: false })],
  'legacy events': [
    20_000,
    (events) => {
      const session = makeSession({ seed: freshSeed(), events });
      for (const { content } of session.events) if (content?.modelProjection) content.modelProjection = undefined;
      return { ...session, runEvents: [] };
    },
  ],
  'one large result': [13_000_000, (bytes) => oneRun(({ useTool }) => useTool(prose(bytes)))],
  'transitions on one target': [
    10_000,
    (links) =>
      oneRun(({ useTool, record, sessionId }) => {
        const { id, content } = useTool('root');
        const target = { runtimeEventId: id, part: 'tool_result', toolCallId: content.id, toolName: content.name };
        let last = { replacement: content.modelProjection };
        repeat(links, (link) => {
          const replacement = { version: 1, kind: 'text', text: link === links - 1 ? prose(16_000) : `${link}` };
          last = buildModelProjectionTransition({
            sessionId,
            target,
            sourceProjection: last.replacement,
            replacement,
            previousTransitionId: last.transitionId,
            now: 1,
          });
          record(last);
        });
      }),
  ],
  'tiny events in one run': [100_000, (count) => oneRun(({ useTool }) => repeat(count / 2, () => useTool('ok')))],
  'chunks of one stream': [
    100_000,
    (count) =>
      oneRun(({ add, useTool }) => {
        useTool('ok');
        repeat(count, () => add({ kind: 'text', text: 'word ' }, { partial: true, refs: { providerEventId: 'p' } }));
      }),
  ],
};

/** Milliseconds for each method: the median of three where repeating it does the same work. */
async function timeAll(session) {
  const { sessionId: s, events, runEvents } = session;
  const times = {};
  const once = async (name, work) => {
    times[name] = await time(work);
  };
  const thrice = async (name, work) => {
    times[name] = median([await time(work), await time(work), await time(work)]);
  };
  const rows = toRows(session);
  await thrice('(parse every row and fold)', () => baselineRead(rows));
  const ledger = Ledger.open(scratchPath());
  const { runId: firstRun, invocationId } = events[0];
  const result = events.findLast((event) => event.content?.kind === 'function_response');
  await once('ingest', () => ledger.ingest(s, { runtimeEvents: events, runEvents }));
  await thrice('readEffectiveHistory', () => ledger.readEffectiveHistory(s));
  await thrice('readModelContext', () => ledger.readModelContext(s));
  await thrice('readSessionRuntimeEvents', () => ledger.readSessionRuntimeEvents(s));
  await thrice('readSessionRuntimeEventEntries', () => ledger.readSessionRuntimeEventEntries(s));
  await thrice('readEvents', () => ledger.readEvents(s, firstRun));
  await thrice('loadModelProjectionTransitions', () => ledger.loadModelProjectionTransitions(s));
  await thrice('listSessionInvocationsPage', () => ledger.listSessionInvocationsPage(s, { limit: 10 }));
  await thrice('explain', () => ledger.explain(s, result.id));

  const view = ledger.openView(s);
  await view.read();
  const run = await ledger.beginInvocation({ sessionId: s, turnId: result.turnId, opening: events[0].content });
  const { runId } = run;
  const message = { role: 'user', author: 'user', content: { kind: 'text', text: 'more' } };
  await thrice('append, then view.modelContext', () => run.append(message).then(() => view.modelContext()));
  let streams = 0;
  const chunk = () => ({
    ...events[1],
    ...message,
    id: `chunk${streams}`,
    partial: true,
    refs: { providerEventId: `new${streams++}` },
  });
  await thrice('start a stream', () =>
    ledger.appendRuntimePartialBatch(s, firstRun, [chunk()]).catch(({ code }) => code),
  );
  await once('prune, active', () => ledger.prune(s, { runId, mode: 'active' }));
  await thrice('prune, active, again', () => ledger.prune(s, { runId, mode: 'active' }));
  await once('prune, oversized', () => ledger.prune(s, { runId, mode: 'oversized' }));
  await thrice('prune, oversized, again', () => ledger.prune(s, { runId, mode: 'oversized' }));
  const ref = (await ledger.archive(s, { runId, runtimeEventId: result.id }))?.placeholder.resourceRef;
  // The workload's own placeholders name artifacts that nobody stored.
  if (/archive-ledger|tool-result-archive/.test(ref)) {
    await once('readArchive, first page', () => ledger.readArchive(s, ref));
    await thrice('readArchive, later page', () => ledger.readArchive(s, ref, { offset: 4000 }));
    await thrice('searchArchive', () => ledger.searchArchive(s, ref, 'absent'));
  }
  await once('recordCheckpoint', () =>
    ledger.recordCheckpoint(s, { runId, throughEventId: result.id, summary: 'so far' }),
  );
  await once('view.modelContext, checking it', () => view.modelContext());
  await thrice('view.modelContext, again', () => view.modelContext());
  await once('recoverInvocation', () => ledger.recoverInvocation(s, invocationId));
  await thrice('rebuildInvocationIndex', () => ledger.rebuildInvocationIndex(s));
  await once('purgeSession', () => ledger.purgeSession(s));
  ledger.close();
  return times;
}

const figure = (ms) => (ms === undefined ? '' : String(Number(ms.toPrecision(2)))).padStart(9);
for (const [name, [size, make]] of Object.entries(SHAPES)) {
  const [small, large] = [await timeAll(make(size / 10)), await timeAll(make(size))];
  console.log(`\n${`${name}, ms`.padEnd(34)}${String(size / 10).padStart(9)}${String(size).padStart(9)}`);
  for (const method of Object.keys(large))
    console.log(method.padEnd(34) + figure(small[method]) + figure(large[method]));
}
