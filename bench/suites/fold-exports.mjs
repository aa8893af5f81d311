// The other exports that do real work, each over a whole Session and beside `JSON.stringify` with `node:crypto`.
// No baseline validates a shape, so each does less than the export that it is timed with.
import { createHash } from 'node:crypto';
import * as ledgerfold from 'ledgerfold';
import { freshSeed, paired, printTable } from '../measure.mjs';
import { makeSession } from '../workload.mjs';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const sizeOf = (value) => Buffer.byteLength(JSON.stringify(value));
const digest = (value) => sha256(JSON.stringify(value));

/** Refuses getters, symbol keys and hidden keys, as `stableJsonStringify` must. */
function sortKeys(value) {
  if (value === null || typeof value !== 'object') return value;
  const keys = Object.keys(value);
  const isPlain = (key) => 'value' in Object.getOwnPropertyDescriptor(value, key);
  if (Reflect.ownKeys(value).length !== keys.length + Array.isArray(value) || !keys.every(isPlain))
    throw new TypeError();
  if (Array.isArray(value)) return value.map(sortKeys);
  const sorted = {};
  for (const key of keys.sort()) sorted[key] = sortKeys(value[key]);
  return sorted;
}

const services = {
  sessionId: 's',
  archiveToolResult: async () => ({ ledger: true }),
  recordTransition: async () => {},
  now: () => 1,
};
const policy = { enabled: true };

async function plainWriter(request) {
  const { runtimeEventId, toolCallId, toolName, sourceProjection, serializedResult } = request;
  const source = JSON.stringify(sourceProjection);
  const identity = { runtimeEventId, toolCallId, toolName, body: sha256(serializedResult), source: sha256(source) };
  await services.archiveToolResult(identity);
  const placeholder = { ...identity, resourceRef: encodeURIComponent(JSON.stringify(identity)) };
  await services.recordTransition({ id: digest(placeholder), placeholder, bytes: Buffer.byteLength(source) });
}

function plainCandidates({ projections }) {
  return projections.flatMap((projection) => {
    const body = JSON.stringify(projection.text ?? projection.value ?? projection.parts);
    const bytes = Buffer.byteLength(body);
    return body.length / 4 > 2048 ? { body, bytes } : [];
  });
}

const each = (list, work) => async (session) => {
  for (const item of session[list]) {
    const result = work(item, session.sessionId);
    if (result instanceof Promise) await result;
  }
};

const JOBS = {
  digest: [each('projections', ledgerfold.durableToolResultProjectionDigest), each('projections', digest)],
  stableJsonStringify: [
    each('projections', ledgerfold.stableJsonStringify),
    each('projections', (value) => JSON.stringify(sortKeys(value))),
  ],
  decode: [each('projections', ledgerfold.decodeDurableToolResultProjection), each('projections', sizeOf)],
  encode: [
    each('projections', ({ text, value, parts }) =>
      ledgerfold.encodeDefaultDurableToolResultOutput(text ?? value ?? parts, 's'),
    ),
    each('projections', ({ text, value, parts }) => {
      const json = JSON.stringify(text ?? value ?? parts);
      return [Buffer.byteLength(json), text ?? JSON.parse(json)];
    }),
  ],
  candidates: [({ events }) => ledgerfold.collectStaleToolResultArchiveCandidates(events, policy, 4), plainCandidates],
  writer: [
    each('requests', (request) => ledgerfold.archiveToolResultAsTransition(services, request)),
    each('requests', plainWriter),
  ],
  loader: [
    ({ sessionId, runEvents }) =>
      ledgerfold.loadModelProjectionTransitionsFromRunLedger({ readEvents: () => runEvents }, sessionId, ['r']),
    ({ runEvents }) => runEvents.map(({ data }) => data.transition && sizeOf(data.transition.replacement)),
  ],
};

const rows = [];
for (const mix of ['text', 'unicode', 'json']) {
  const { sessionId, events, runEvents } = makeSession({ seed: freshSeed(), mix });
  const session = {
    sessionId,
    events,
    runEvents,
    projections: events.flatMap((event) => event.content?.modelProjection ?? []),
    requests: ledgerfold.collectStaleToolResultArchiveCandidates(events, policy, 4),
  };
  for (const [name, [ours, baseline]] of Object.entries(JOBS)) {
    rows.push({
      name: `${name}, ${mix}`,
      ...(await paired({ prepare: () => session, ours, baseline, rounds: 5 })),
      target: 1,
    });
  }
}
printTable(
  'Exports over 2,000 events',
  rows.sort((left, right) => left.name.localeCompare(right.name)),
);
