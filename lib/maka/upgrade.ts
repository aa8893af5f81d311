/** What Maka's own upgrade makes of a run header. */

import { parseJson } from '../bridge/call.js';
import { buildSyntheticTerminalRuntimeEvent } from '../invocation/ending.js';
import type { LegacyOpening } from '../invocation/index.js';
import { buildInvocationOpenedEvent, decodeRuntimeInvocationOpened } from '../invocation/opening.js';
import { decodePersistedLegacyRunHeader, invocationOpeningFromLegacyRunHeader } from './legacy-header.js';

/**
 * A header's legacy opening, which keeps its text, and the events that stand for it in a run that has none.
 * `eventsInvocationId` is that of the run's first event. Throws if the header gives no valid opening for this run.
 */
export function upgradeHeader(
  text: string,
  sessionId: string,
  runId: string,
  eventsInvocationId: string | null,
): { events: object[]; legacyOpening: LegacyOpening } {
  const header = decodePersistedLegacyRunHeader(parseJson(text));
  if (header.sessionId !== sessionId || header.runId !== runId) throw new TypeError('the header is of another run');
  const opening = decodeRuntimeInvocationOpened(invocationOpeningFromLegacyRunHeader(header));
  const { turnId, createdAt: openedAt, status } = header;
  const run = { sessionId, invocationId: eventsInvocationId ?? header.invocationId ?? runId, runId, turnId };
  const events: object[] = [];
  if (eventsInvocationId === null) {
    events.push(buildInvocationOpenedEvent({ id: `invocation_opened:${runId}`, run, openedAt, opening }));
    if (status === 'completed' || status === 'failed' || status === 'cancelled') {
      events.push(
        buildSyntheticTerminalRuntimeEvent({
          id: `invocation_terminal:${runId}`,
          invocationId: run.invocationId,
          run,
          status,
          ts: header.completedAt ?? header.updatedAt,
          failureClass: header.failureClass,
          abortSource: header.abortSource,
          message: header.failureMessage,
        }),
      );
    }
  }
  return { events, legacyOpening: { ...run, openedAt, opening, header: text } };
}
