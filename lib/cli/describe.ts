/** Events, invocations and the fold's verdicts in words, for the terminal and the report alike. */

import { type InvocationRecord, runtimeInvocationOutcome } from '../invocation/index.js';
import type { RejectionReason } from '../ledger/index.js';
import {
  type ArchivedToolResultPlaceholder,
  baseToolResultProjection,
  DURABLE_TOOL_RESULT_PROJECTION_FAILURE,
  type DurableToolResultProjection,
  isArchivedToolResultPlaceholder,
  serializedToolResultProjection,
  withToolResultArchiveResourceRef,
} from '../projection/index.js';
import type { RuntimeEvent } from '../types.js';
import { timeText } from './text.js';

export const REFUSALS: Record<RejectionReason, string> = {
  target_withheld: 'another record for this result cannot be read',
  no_base_projection: 'the event has no projection to replace',
  tool_call_mismatch: 'it names another tool call',
  predecessor_not_applied: 'the transition that it follows was not applied',
  lost_to_rival: 'a rival with a smaller id won',
  source_digest_mismatch: 'it was made for other content',
};

export const WITHHELD = 'A record that names this result cannot be read, so the model sees a failure in its place.';

/** A ledger checks only an event's envelope, so any field inside can be missing or of any type. */
const fieldText = (field: unknown): string => (typeof field === 'string' ? field : (JSON.stringify(field) ?? ''));

export function routeText({ opening }: InvocationRecord): string {
  return [opening.route?.llmConnectionSlug, opening.route?.modelId].map(fieldText).filter(Boolean).join('/');
}

export function outcomeText(invocation: InvocationRecord): string {
  const outcome = runtimeInvocationOutcome(invocation) ?? (invocation.terminalEvent ? 'ended' : 'open');
  const cause = fieldText(invocation.terminalEvent?.actions?.stateDelta?.failureClass);
  return outcome === 'failed' && cause ? `failed (${cause})` : outcome;
}

export function placeholderIn(projection?: DurableToolResultProjection): ArchivedToolResultPlaceholder | undefined {
  const value: unknown = projection?.kind === 'json' && projection.value;
  return isArchivedToolResultPlaceholder(value) ? withToolResultArchiveResourceRef(value) : undefined;
}

export const projectionText = (projection: DurableToolResultProjection): string =>
  projection.kind === 'text' ? projection.text : serializedToolResultProjection(projection);

/** Indented, so that stored text cannot pass for a heading. */
export const indented = (text: string): string[] => (text ? text.split(/\r?\n/).map((line) => `    ${line}`) : []);

function contentOf(event: RuntimeEvent, isRaw: boolean): [title: string, body: string] {
  const { content, status, actions } = event;
  if (!content) return [status ?? 'actions', fieldText(actions)];
  const { kind, ...fields } = content;
  if (kind === 'text' || kind === 'thinking') return [kind, fieldText(content.text)];
  if (kind === 'function_call') return [`call ${fieldText(content.name)}`, fieldText(content.args)];
  if (kind !== 'function_response') return [kind, fieldText(fields)];
  const title = `result ${fieldText(content.name)}`;
  // Withholding a result leaves the provider's own output in place, and no model is sent that.
  const isFailure = (content.modelProjection as DurableToolResultProjection | null)?.kind === 'failure';
  const projection = isFailure ? DURABLE_TOOL_RESULT_PROJECTION_FAILURE : baseToolResultProjection(event);
  // A projection that cannot be decoded reads as a failure, and would hide what is stored.
  if (!projection || (isRaw && projection.kind === 'failure')) return [title, fieldText(fields)];
  return [placeholderIn(projection) ? `${title} (archived)` : title, projectionText(projection)];
}

export function* eventLines(events: RuntimeEvent[], isRaw: boolean): Iterable<string> {
  for (const event of events) {
    const [title, body] = contentOf(event, isRaw);
    const marks = `${event.partial ? ' (partial)' : ''}${event.modelVisibility === 'hidden' ? ' (hidden)' : ''}`;
    yield `${timeText(event.ts)}  ${event.role} ${title}${marks}  ${event.id}`;
    yield* indented(body);
  }
}
