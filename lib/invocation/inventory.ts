import type { RuntimeEventEnvelope } from '../types.js';
import { isTerminalRuntimeEvent } from './ending.js';
import { runtimeEventInvocationOpening } from './opening.js';
import type { InvocationRecord } from './types.js';

/** Made at the first tie, because loading ICU's tables takes milliseconds. */
let collator: Intl.Collator | undefined;

/**
 * A Session's invocations, from its events alone: oldest first, and ties in English collation order of `invocationId`
 * whatever the machine's locale. The last opening and the first terminal event of each count; partial events do not.
 */
export function runtimeInvocationsFromSessionEvents<Event extends RuntimeEventEnvelope>(
  sessionId: string,
  events: readonly Event[],
): InvocationRecord<Event>[] {
  const records = new Map<string, InvocationRecord<Event>>();
  const terminals = new Map<string, Event>();
  for (const event of events) {
    const opening = runtimeEventInvocationOpening(event);
    const isTerminal = isTerminalRuntimeEvent(event);
    // Comparing Session ids is the dearest test, so only the few events that matter get that far.
    if (!(opening || isTerminal) || event.partial === true || event.sessionId !== sessionId) continue;
    const { invocationId } = event;
    if (opening) {
      const { runId, turnId, ts } = event;
      records.set(invocationId, { sessionId, invocationId, runId, turnId, openedAt: ts, opening });
    }
    if (isTerminal && !terminals.has(invocationId)) terminals.set(invocationId, event);
  }
  const inventory = [...records.values()];
  for (const record of inventory) {
    const terminal = terminals.get(record.invocationId);
    if (terminal) record.terminalEvent = terminal;
  }
  return inventory.sort((a, b) => a.openedAt - b.openedAt || collate(a.invocationId, b.invocationId));
}

function collate(left: string, right: string): number {
  collator ??= new Intl.Collator('en');
  return collator.compare(left, right);
}
