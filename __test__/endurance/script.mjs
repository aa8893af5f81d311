// One script of writes that kills, I/O errors and terminated workers all interrupt. Each step is atomic for every
// Session, and may be repeated.
import assert from 'node:assert/strict';
import { prose, runOf, SECRET } from './records.mjs';

const [run, doomed] = [runOf('source', 'run'), runOf('doomed', 'run')];
const [secret, bulk] = [prose(SECRET, 600), prose('bulk', 2500)];

/** Each takes the ledger and a Maka state directory. */
export const STEPS = Object.entries({
  begin: (ledger) => run.append(ledger, run.opened()),
  append: (ledger) => run.append(ledger, run.answered('result', secret)),
  'append legacy': (ledger) => run.append(ledger, run.answered('legacy', `${secret}.`, { modelProjection: undefined })),
  ingest: (ledger) => ledger.ingest('doomed', { runtimeEvents: [doomed.opened(), doomed.answered('bulk', bulk)] }),
  archive: (ledger) => run.archive(ledger, run.idOf('result')),
  'archive as artifact': (ledger) => run.archive(ledger, run.idOf('legacy')),
  copy: (ledger) =>
    ledger.copySession('source', { sessionId: 'copy' }).catch((error) => {
      if (error.code !== 'LEDGER_CONFLICT') throw error;
    }),
  purge: (ledger) => ledger.purgeSession('doomed'),
  reclaim: (ledger) => ledger.reclaim({ graceMs: 0 }),
  rebuild: (ledger) => ledger.rebuildInvocationIndex(),
  import: (ledger, stateDir) => ledger.importMaka(stateDir),
}).map(([name, take]) => ({ name, take }));

/** What each Session holds and shows, without the ids that a copy draws at random. */
export async function stateOf(ledger) {
  const state = {};
  for (const summary of await ledger.listSessions()) {
    const { sessionId } = summary;
    const shown = (await ledger.readEffectiveHistory(sessionId)).events.map(async ({ content, status }) => {
      const ref = content?.modelProjection?.value?.resourceRef;
      if (ref) return { archived: (await ledger.readArchive(sessionId, ref, { limit: 100_000 })).text };
      return content ?? status;
    });
    state[sessionId] = { ...summary, shown: await Promise.all(shown) };
  }
  return JSON.parse(JSON.stringify(state));
}

/** Fails unless the ledger is clean, and each Session is as one of the `states` has it. */
export async function assertWhole(ledger, ...states) {
  const found = await stateOf(ledger);
  for (const id of Object.keys(Object.assign({}, found, ...states))) {
    const isWhole = states.some((state) => JSON.stringify(state[id]) === JSON.stringify(found[id]));
    assert(isWhole, `Session ${id} is lost or half done: ${JSON.stringify(found[id])?.slice(0, 200)}`);
  }
  assert.deepEqual(await ledger.verify(), { ok: true, problems: [], warnings: [] });
}
