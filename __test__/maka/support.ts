import { buildInvocationOpenedEvent, MODEL_PROJECTION_TRANSITION_EVENT_TYPE } from 'ledgerfold';
import { opening, scratchFolder, transitionFor } from '../ledger/support.js';
import { MakaState } from './state.mjs';

export const newState = (era = 'spine') => new MakaState(scratchFolder(), era);

export const runOf = (runId, sessionId = 's') => ({ sessionId, invocationId: runId, runId, turnId: `turn-${runId}` });

export const eventOf = (run, id, fields) => ({ id, ...run, ts: 1, partial: false, ...fields });

export const openedOf = (run, openedAt = 1) =>
  buildInvocationOpenedEvent({ id: `${run.runId}-opened`, run, openedAt, opening: opening() });

export const chunkOf = (run, id, text = '') =>
  eventOf(run, id, {
    partial: true,
    role: 'model',
    author: 'agent',
    content: { kind: 'text', text },
    refs: { providerEventId: id },
  });

export const runEventOf = ({ sessionId, runId, turnId }, id, data = {}, type = 'trace') => ({
  type,
  id,
  runId,
  sessionId,
  turnId,
  ts: 1,
  data,
});

/** The run event by which `run` archives a result. */
export function archivalOf(run, result) {
  const transition = transitionFor(result, 'archived');
  const data = { runtimeEventId: result.id, part: 'tool_result', transition };
  return runEventOf(run, transition.transitionId, data, MODEL_PROJECTION_TRANSITION_EVENT_TYPE);
}

export const ids = (records) => records.map((record) => record.id);

export const shownText = async (ledger, sessionId = 's') =>
  JSON.stringify((await ledger.readEffectiveHistory(sessionId)).events);
