import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  baseToolResultProjection,
  buildModelProjectionTransition,
  isSessionInlineInvocation,
  Ledger,
  loadModelProjectionTransitionsFromRunLedger,
  MODEL_PROJECTION_TRANSITION_EVENT_TYPE,
  reduceEffectiveModelProjections,
} from 'ledgerfold';
import { onTestFinished } from 'vitest';
import { OPENING } from '../endurance/records.mjs';

export const IDENTITY = `sha256:${'a'.repeat(64)}`;

export const opening = (changes = {}) => ({
  ...structuredClone(OPENING),
  route: {
    provenance: 'runtime',
    backendKind: 'ai-sdk',
    llmConnectionId: 'c',
    llmConnectionSlug: 'c',
    modelId: 'model-1',
    providerStateIdentity: IDENTITY,
  },
  ...changes,
});

/** A folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'ledgerfold-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const scratchPath = () => join(scratchFolder(), 'ledger.db');

/** A ledger that is closed when the test ends. */
export function open(path = ':memory:', options = {}) {
  const ledger = Ledger.open(path, options);
  onTestFinished(() => ledger.close());
  return ledger;
}

export const begin = (ledger, turnId, { sessionId = 's', invocationId, ...changes } = {}) =>
  ledger.beginInvocation({ sessionId, turnId, invocationId, opening: opening(changes) });

export const say = (text, role = 'user') => ({
  role,
  author: role === 'user' ? 'user' : 'agent',
  content: { kind: 'text', text },
});

export const toolCall = (id, name = 'Read', args = {}) => ({
  role: 'model',
  author: 'agent',
  content: { kind: 'function_call', id, name, args },
  refs: { toolCallId: id },
});

export const toolResult = (id, text, name = 'Read', content = {}) => ({
  role: 'tool',
  author: 'tool',
  content: {
    kind: 'function_response',
    id,
    name,
    result: { kind: 'text', text },
    modelProjection: { version: 1, kind: 'text', text },
    ...content,
  },
  refs: { toolCallId: id },
});

/** A call and its result. Gives the result's event. */
export async function useTool(run, id, text, { name = 'Read', args = {}, content = {} } = {}) {
  await run.append(toolCall(id, name, args));
  return run.append(toolResult(id, text, name, content));
}

export const large = (marker, lines = 1200) =>
  Array.from({ length: lines }, (_, line) => `${marker} line ${line}`).join('\n');

export const transitionFor = (event, text, previous) =>
  buildModelProjectionTransition({
    sessionId: event.sessionId,
    target: {
      runtimeEventId: event.id,
      part: 'tool_result',
      toolCallId: event.content.id,
      toolName: event.content.name,
    },
    sourceProjection: previous?.replacement ?? baseToolResultProjection(event),
    replacement: { version: 1, kind: 'text', text },
    previousTransitionId: previous?.transitionId,
    now: 1,
  });

/** Appends a transition record with any `data`, as another writer might. */
export const recordData = (ledger, { sessionId, runId, turnId }, data) =>
  ledger.appendEvent(sessionId, runId, {
    type: MODEL_PROJECTION_TRANSITION_EVENT_TYPE,
    id: data.transition?.transitionId ?? 'row',
    runId,
    sessionId,
    turnId,
    ts: 1,
    data,
  });

export const record = (ledger, run, transition) =>
  recordData(ledger, run, { runtimeEventId: transition.target.runtimeEventId, part: 'tool_result', transition });

/** The effective history as a host would compute it from the raw reads, with the pure functions. */
export async function foldRawReads(ledger, sessionId) {
  const invocations = await ledger.listSessionInvocations(sessionId);
  const inline = invocations.filter((invocation) => isSessionInlineInvocation(invocation.opening));
  const raw = (await Promise.all(inline.map(({ runId }) => ledger.readRuntimeEvents(sessionId, runId)))).flat();
  const loaded = await loadModelProjectionTransitionsFromRunLedger(
    ledger,
    sessionId,
    invocations.map(({ runId }) => runId),
  );
  const folded = reduceEffectiveModelProjections(raw, loaded.transitions, loaded.unreadableTargets);
  const ids = (transitions) => transitions.map((transition) => transition.transitionId);
  const isWithheld = (event) =>
    event.content?.kind === 'function_response' && loaded.unreadableTargets.has(`${event.id}::tool_result`);
  const history = {
    events: folded.events,
    applied: ids(folded.applied),
    rejected: ids(folded.rejected),
    withheld: raw.filter(isWithheld).map((event) => event.id),
  };
  return { loaded, history };
}

/** A seeded source of whole numbers below a bound. */
export function seeded(seed) {
  let state = seed;
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  return { below, pick: (items) => items[below(items.length)] };
}
