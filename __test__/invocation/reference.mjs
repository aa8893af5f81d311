// The rules in plain JavaScript: what the tests compare with, and the benchmarks' baseline.
import { createHash } from 'node:crypto';

const collator = new Intl.Collator('en');
const FINAL = new Set(['completed', 'failed', 'aborted', 'cancelled']);

export function inventory(sessionId, events) {
  const records = new Map();
  for (const event of events) {
    if (event.sessionId !== sessionId || event.partial || event.content?.kind !== 'invocation_opened') continue;
    const { invocationId, runId, turnId, ts, content } = event;
    records.set(invocationId, { sessionId, invocationId, runId, turnId, openedAt: ts, opening: content });
  }
  for (const event of events) {
    if (event.sessionId !== sessionId || event.partial) continue;
    if (!FINAL.has(event.status) && event.actions?.endInvocation !== true) continue;
    const record = records.get(event.invocationId);
    if (record) record.terminalEvent ??= event;
  }
  return [...records.values()].sort(
    (a, b) => a.openedAt - b.openedAt || collator.compare(a.invocationId, b.invocationId),
  );
}

function normalized(value, key) {
  if (value === undefined) return '[undefined]';
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) {
    const items = Array.from(value, (item) => normalized(item));
    if (key !== 'required' && key !== 'enum') return items;
    return items.sort((a, b) => collator.compare(JSON.stringify(a), JSON.stringify(b)));
  }
  const sorted = {};
  for (const own of Object.keys(value).sort()) if (own !== '__proto__') sorted[own] = normalized(value[own], own);
  return sorted;
}

function withOneBody(event) {
  if (event.content?.kind !== 'function_response') return event;
  const { providerOutput, modelProjection, result, ...content } = event.content;
  if (content.providerExecuted === true && providerOutput !== undefined) content.providerOutput = providerOutput;
  else if (modelProjection !== undefined) content.modelProjection = modelProjection;
  else content.result = result;
  return { ...event, content };
}

export function sourceDigest(events) {
  const hash = createHash('sha256');
  for (const event of events) {
    const text = JSON.stringify(normalized(withOneBody(event)));
    hash.update(`${Buffer.byteLength(text)}:`);
    hash.update(text);
    hash.update(';');
  }
  return `sha256:${hash.digest('hex')}`;
}

/** The match of a valid pre-turn checkpoint with no source, or `undefined`. */
export function matchPrefix({ sessionId, coverage }, events) {
  const covered = events.slice(0, coverage.eventCount);
  const last = covered[coverage.eventCount - 1];
  const { runId, turnId, runtimeEventId } = coverage.through;
  if (last?.id !== runtimeEventId || last.runId !== runId || last.turnId !== turnId) return undefined;
  if (covered.some((event) => event.sessionId !== sessionId)) return undefined;
  if (sourceDigest(covered) !== coverage.sourceDigest) return undefined;
  const successorRuntimeEvents = events.slice(covered.length);
  return { coveredEventCount: covered.length, coveredRuntimeEvents: covered, successorRuntimeEvents };
}

/** A text checkpoint that covers all of `events`. */
export function checkpointOver(events) {
  const { sessionId, runId, turnId, id, ts } = events.at(-1);
  return {
    kind: 'maka.history_compact_checkpoint',
    version: 2,
    checkpointId: `checkpoint-${id}`,
    sessionId,
    createdAt: ts,
    highWaterName: 'high-water',
    highWaterSeq: events.length,
    coverage: {
      eventCount: events.length,
      turnCount: new Set(events.map((event) => event.turnId)).size,
      through: { runId, turnId, runtimeEventId: id },
      sourceDigest: sourceDigest(events),
    },
    limitations: [],
    estimatedTokens: 3,
    summary: 'What happened.',
    summaryFormat: 'sections_v1',
  };
}
