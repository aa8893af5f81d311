import { createHash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isSessionInlineInvocation } from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { parseJson } from '../../dist/bridge/call.js';
import { open, scratchFolder } from '../ledger/support.js';

const FIXTURES = resolve(__dirname, '../../../shared/fixtures');

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const ids = (events) => events.map((event) => event.id);
const spelled = (value) => JSON.stringify(value, null, 1);
/** As text, because key order counts. */
const same = (actual, expected) => expect(spelled(actual)).toBe(spelled(expected));

function copyOfState(name) {
  const state = join(scratchFolder(), 'state');
  cpSync(join(FIXTURES, name, 'state'), state, { recursive: true });
  for (const entry of ['.', ...readdirSync(state, { recursive: true })]) chmodSync(join(state, entry), 0o755);
  return state;
}

/** One check for each key that a Session has in expected.json. `added` are the events of Maka's upgrade. */
const CHECKS = {
  async runs(ledger, { sessionId, runs }, added) {
    const stored = await ledger.listRuns(sessionId);
    expect(stored.map((run) => run.runId).sort()).toEqual(runs.map((run) => run.runId).sort());
    for (const { runId, runtimeEvents, immutableEventIds, runEvents } of runs) {
      const own = ids(added.filter((event) => event.runId === runId));
      const events = await ledger.readRuntimeEvents(sessionId, runId);
      same(
        events.filter((event) => !own.includes(event.id)),
        runtimeEvents,
      );
      same(ids(await ledger.readImmutableRuntimeEvents(sessionId, runId)), [...immutableEventIds, ...own]);
      same(await ledger.readEvents(sessionId, runId), runEvents);
    }
  },
  async sessionEventIds(ledger, { sessionId, sessionEventIds }, added) {
    const stored = ids(await ledger.readSessionRuntimeEvents(sessionId));
    same(
      stored.filter((id) => !ids(added).includes(id)),
      sessionEventIds,
    );
  },
  async ordinals(ledger, { sessionId, ordinals }, added) {
    const entries = await ledger.readSessionRuntimeEventEntries(sessionId);
    same(
      entries.map(({ ordinal, event }) => [ordinal, event.id]),
      [...ordinals, ...added.map((event, index) => [ordinals.length + index + 1, event.id])],
    );
  },
  async artifacts(ledger, { sessionId, artifacts }) {
    const records = (await ledger.listArtifacts(sessionId)).sort((a, b) => (a.id < b.id ? -1 : 1));
    same(
      records,
      artifacts.map(({ record }) => record),
    );
    for (const { record, payloadSha256 } of artifacts) {
      const read = ledger.readArtifact(sessionId, record.id);
      if (payloadSha256 === null) await expect(read).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
      else expect(sha256((await read).bytes)).toBe(payloadSha256);
    }
  },
  async headers(ledger, { sessionId, headers }) {
    const kept = (await ledger.listRuns(sessionId)).flatMap((run) => run.legacyOpening?.header ?? []).map(parseJson);
    const byRun = (list) => Object.fromEntries(list.map((header) => [header.runId, header]));
    expect(byRun(kept)).toEqual(byRun(headers));
  },
  async afterUpgrade(ledger, { sessionId, afterUpgrade, ordinals }) {
    const entries = await ledger.readSessionRuntimeEventEntries(sessionId);
    expect(entries.slice(ordinals.length).map(({ event }) => event)).toEqual(afterUpgrade.addedEvents);
    same(await ledger.listSessionInvocations(sessionId), afterUpgrade.invocations);
  },
  async invocations(ledger, { sessionId, invocations }) {
    same(await ledger.listSessionInvocations(sessionId), invocations);
  },
  async loaded(ledger, { sessionId, loaded }) {
    const actual = await ledger.loadModelProjectionTransitions(sessionId);
    same({ ...actual, unreadableTargets: [...actual.unreadableTargets] }, loaded);
  },
  async effectiveHistory(ledger, { sessionId, effectiveHistory: expected, invocations, runs }) {
    const read = ledger.readEffectiveHistory(sessionId);
    if (expected === null) return expect(read).rejects.toMatchObject({ code: 'LEDGER_UNREADABLE_RECORD' });
    const { events, applied, rejected } = await read;
    const raw = invocations
      .filter(({ opening }) => isSessionInlineInvocation(opening))
      .flatMap(({ runId }) => runs.find((run) => run.runId === runId).runtimeEvents);
    const replacedEvents = events.filter((event, index) => spelled(event) !== spelled(raw[index]));
    same({ eventIds: ids(events), replacedEvents, applied, rejected }, expected);
  },
  async archiveReads(ledger, { sessionId, archiveReads, loaded }) {
    for (const { transitionId, result } of archiveReads) {
      const { replacement } = loaded.transitions.find((transition) => transition.transitionId === transitionId);
      same(await ledger.archiveServices.readToolResultArchive({ ...replacement.value, sessionId }), result);
    }
  },
};

async function checkAll(ledger, sessions) {
  same(
    (await ledger.listSessions()).map(({ sessionId }) => sessionId),
    sessions.map(({ sessionId }) => sessionId),
  );
  for (const session of sessions) {
    // A ledger's Sessions have no names.
    const { sessionId: _id, name: _name, ...facts } = session;
    for (const key of Object.keys(facts)) await CHECKS[key](ledger, session, session.afterUpgrade?.addedEvents ?? []);
  }
}

describe.skipIf(!existsSync(FIXTURES)).each(['maka-header-era', 'maka-spine-era'])('%s', (name) => {
  test('imports to what Maka reads, and stays so after a second import and a rebuild', async () => {
    const { sessions } = parseJson(readFileSync(join(FIXTURES, name, 'expected.json'), 'utf8'));
    const [state, ledger] = [copyOfState(name), open()];
    const before = sha256(readFileSync(join(state, 'runtime.sqlite')));

    const imported = await ledger.importMaka(state);
    const missing = sessions.flatMap(({ artifacts }) => artifacts.filter((each) => each.payloadSha256 === null));
    expect(imported).toMatchObject({
      sessions: sessions.length,
      events: sessions.flatMap((each) => [...each.ordinals, ...(each.afterUpgrade?.addedEvents ?? [])]).length,
      problems: missing.map(({ record }) => ({ code: 'missing_payload', id: record.id })),
    });
    await checkAll(ledger, sessions);

    expect(await ledger.importMaka(state)).toEqual({ ...imported, events: 0 });
    await ledger.rebuildInvocationIndex();
    await checkAll(ledger, sessions);
    expect(sha256(readFileSync(join(state, 'runtime.sqlite')))).toBe(before);
  });
});
