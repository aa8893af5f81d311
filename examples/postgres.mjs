// Two processes archive the same tool result through one PostgreSQL server, with no lock, and end up agreeing.
// Run it with `scripts/with-postgres.sh node examples/postgres.mjs`, or set LEDGERFOLD_POSTGRES_URL yourself.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import {
  archiveToolResultAsTransition,
  collectStaleToolResultArchiveCandidates,
  reduceEffectiveModelProjections,
} from 'ledgerfold';
import pg from 'pg';

const CHARS_PER_TOKEN = 4;
/** Two reasons make two rival transitions. With one reason, both writers would build the very same transition. */
const REASONS = ['stale_tool_result_pruned_before_compact', 'tool_result_pruned'];

const connectionString = process.env.LEDGERFOLD_POSTGRES_URL;
if (!connectionString) {
  console.error('Set LEDGERFOLD_POSTGRES_URL, or run: scripts/with-postgres.sh node examples/postgres.mjs');
  process.exit(2);
}
const [sessionId = randomUUID(), reason] = process.argv.slice(2);
const database = new pg.Client({ connectionString });

// Records are `text`: `jsonb` would reorder their keys, and refuses NUL and lone surrogates.
const TABLE = `CREATE TABLE IF NOT EXISTS ledgerfold_example (
  position bigserial, session_id text, kind text, id text, record text NOT NULL, PRIMARY KEY (session_id, kind, id))`;

async function append(kind, id, record) {
  await database.query(
    'INSERT INTO ledgerfold_example (session_id, kind, id, record) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING',
    [sessionId, kind, id, JSON.stringify(record)],
  );
}

/** One statement, so that the events and the transitions are of one moment. */
async function read() {
  const query = 'SELECT kind, record FROM ledgerfold_example WHERE session_id = $1 ORDER BY position';
  const { rows } = await database.query(query, [sessionId]);
  const records = (kind) => rows.filter((row) => row.kind === kind).map((row) => JSON.parse(row.record));
  return { events: records('event'), transitions: records('transition') };
}

async function fold() {
  const { events, transitions } = await read();
  return reduceEffectiveModelProjections(events, transitions);
}

/** Waits for the other writer. Only the example needs this, to make sure of a race and to know when it is over. */
function meet() {
  process.send('here');
  return once(process, 'message');
}

async function write() {
  const [candidate] = collectStaleToolResultArchiveCandidates(
    (await fold()).events,
    { enabled: true },
    CHARS_PER_TOKEN,
  );
  await meet();
  const services = {
    sessionId,
    // The event's own row keeps the body.
    archiveToolResult: () => ({ ledger: true }),
    recordTransition: (transition) => append('transition', transition.transitionId, transition),
    loadTransitions: read,
    now: Date.now,
  };
  if (!(await archiveToolResultAsTransition(services, { ...candidate, reason })))
    throw new Error('Nothing was archived');
  await meet();
  // A prompt is built from a fresh fold, since a later rival can displace the writer's answer.
  const { events, applied, rejected } = await fold();
  const shown = {
    winner: applied[0].transitionId,
    refused: rejected.length,
    projection: events[0].content.modelProjection,
  };
  await new Promise((sent) => process.send(shown, sent));
  process.disconnect();
}

async function race() {
  await database.query(TABLE);
  const text = 'a line of a long file\n'.repeat(2000);
  const modelProjection = { version: 1, kind: 'text', text };
  const result = { kind: 'function_response', id: 'call-1', name: 'Read', result: text, modelProjection };
  for (const [index, content] of [result, { kind: 'text', text: 'And now?' }].entries()) {
    const event = { id: `event-${index}`, sessionId, turnId: `turn-${index}`, content };
    await append('event', event.id, event);
  }

  const writers = REASONS.map((each) => fork(fileURLToPath(import.meta.url), [sessionId, each]));
  for (const writer of writers) writer.on('exit', (code) => code === 0 || process.exit(1));
  const hear = () => Promise.all(writers.map(async (writer) => (await once(writer, 'message'))[0]));
  for (let meeting = 0; meeting < 2; meeting++) {
    await hear();
    for (const writer of writers) writer.send('go');
  }
  const views = await hear();
  for (const [index, { winner, refused, projection }] of views.entries()) {
    console.log(`Writer ${index + 1} asked for ${REASONS[index]}.`);
    console.log(`  It shows ${winner} (${projection.value.reason}) and refuses ${refused} rival.`);
  }
  if (JSON.stringify(views[0]) !== JSON.stringify(views[1])) throw new Error('The writers disagree');
  console.log(`Both show the same placeholder in place of ${views[0].projection.value.originalBytes} bytes.`);
  await database.query('DELETE FROM ledgerfold_example WHERE session_id = $1', [sessionId]);
}

await database.connect();
await (reason ? write() : race()).finally(() => database.end());
