// A small ledger with every kind of record, and every read of it.
import { buildModelProjectionTransition, MODEL_PROJECTION_TRANSITION_EVENT_TYPE } from 'ledgerfold';
import { OPENING, prose, runOf, SECRET } from '../endurance/records.mjs';

export async function writeSample(ledger) {
  // Purged at the end, these leave free pages, and bodies for a reclaim.
  const gone = runOf('gone', 'run');
  const leftovers = Array.from({ length: 40 }, (_, index) => gone.said(`${index}`, prose(index, index ? 5 : 200)));
  await gone.append(ledger, gone.opened(), ...leftovers);

  const [first, second, third] = [1, 2, 3].map((number) => runOf('main', `run${number}`, number * 1000));
  const values = [null, true, false, 7, -0.5, 2 ** 40, 'é😀\ud800\n"', { 'k\n': [] }];
  await first.append(
    ledger,
    first.opened(),
    first.said('question', 'Read these, s’il vous plaît.'),
    ...[first.called('lz4'), first.answered('lz4', prose(SECRET, 30))],
    ...[first.called('zstd'), first.answered('zstd', prose(SECRET, 260))],
    ...[first.called('legacy'), first.answered('legacy', prose(SECRET, 25), { modelProjection: undefined })],
    first.called('json'),
    first.answered('json', '', { result: values, modelProjection: { version: 1, kind: 'json', value: values } }),
    first.ended(),
  );
  await second.append(ledger, second.opened(), second.called('kept'), second.answered('kept', prose('kept', 30)));
  const { transition } = await second.archive(ledger, first.idOf('lz4'));
  await second.archive(ledger, first.idOf('zstd'));
  await second.archive(ledger, first.idOf('legacy'));
  const note = (...record) => ledger.appendEvent('main', 'main-run2', second.noted(...record));
  const { target, replacement: sourceProjection, transitionId: previousTransitionId } = transition;
  const replacement = { version: 1, kind: 'text', text: 'shorter still' };
  const link = { sessionId: 'main', target, sourceProjection, replacement, previousTransitionId, now: 1 };
  const next = buildModelProjectionTransition(link);
  const data = { runtimeEventId: target.runtimeEventId, part: 'tool_result', transition: next };
  await note(next.transitionId, MODEL_PROJECTION_TRANSITION_EVENT_TYPE, data);
  await note('trace', 'trace', { text: prose('trace', 12) });
  await note('composition', 'run_composition_recorded', { tools: ['Read'] });
  await ledger.recordCheckpoint('main', { runId: 'main-run2', throughEventId: first.idOf('lz4'), summary: 'So far.' });
  await second.append(ledger, second.ended());
  await ledger.copySession('main', { sessionId: 'copy' });

  const chunk = (text) =>
    third.event('chunk', 'model', { kind: 'text', text }, { partial: true, refs: { providerEventId: 'stream' } });
  await third.append(ledger, third.opened(), chunk('Still '), chunk('writing'));
  const [file, content] = [{ name: 'raw.bin', kind: 'file', source: 'user_upload' }, Uint8Array.of(0, 255, 7)];
  await ledger.createArtifact({ id: 'upload', sessionId: 'main', turnId: 'turn-run3', ...file, content });

  // Long ids give the index of ids an interior page.
  const [old, unopened] = [runOf('old', 'legacy'), runOf('old', 'unopened')];
  await ledger.ingest('old', {
    legacyOpenings: [{ ...old.ids, openedAt: 1, opening: OPENING, header: '{}' }],
    runtimeEvents: Array.from({ length: 20 }, (_, index) => old.said(`${index}`.padEnd(200, '.'), `${index}`)),
    runEvents: [unopened.noted('stray', 'trace', {})],
  });
  await ledger.purgeSession('gone');
}

/** Every read of a whole ledger, each as a method's name and its arguments. */
export async function listReads(ledger) {
  const reads = [['listSessions'], ['listOpenInvocations']];
  for (const { sessionId } of await ledger.listSessions()) {
    const add = (method, ...rest) => reads.push([method, sessionId, ...rest]);
    const whole = `readEffectiveHistory readModelContext openView readSessionRuntimeEvents listSessionInvocations
      readSessionRuntimeEventEntries loadModelProjectionTransitions listRuns listArtifacts`;
    for (const method of whole.split(/\s+/)) add(method);
    add('listSessionInvocationsBounded', 1);
    add('listSessionInvocationsPage', { limit: 1 });
    for (const { runId, invocationId } of await ledger.listRuns(sessionId)) {
      for (const method of ['readRuntimeEvents', 'readEvents', 'readRunInvocation']) add(method, runId);
      if (invocationId) add('readInvocation', invocationId);
    }
    const [{ runId, turnId }] = await ledger.listRuns(sessionId);
    add('readImmutableRuntimeEvents', runId);
    add('readEffectiveHistory', { turnId });
    for (const { id } of await ledger.listArtifacts(sessionId)) add('readArtifact', id);
    for (const { target, replacement } of (await ledger.loadModelProjectionTransitions(sessionId)).transitions) {
      const ref = replacement.value?.resourceRef;
      if (!ref) continue;
      add('explain', target.runtimeEventId);
      add('readArchive', ref, { limit: 100_000 });
      add('searchArchive', ref, 'number 7:');
    }
  }
  return reads;
}

/** The answer as JSON text. */
export async function read(ledger, [method, ...rest]) {
  const answer = ledger[method](...rest);
  const value = (await (method === 'openView' ? answer.read() : answer)) ?? null;
  if (value?.bytes) return JSON.stringify({ ...value, bytes: [...value.bytes] });
  return JSON.stringify(
    value?.unreadableTargets ? { ...value, unreadableTargets: [...value.unreadableTargets] } : value,
  );
}
