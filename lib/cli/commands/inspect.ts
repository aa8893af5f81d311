/** The commands that only look. */

import { ledgerError } from '../../errors.js';
import { isSessionInlineInvocation } from '../../invocation/index.js';
import type { Explanation, Ledger } from '../../ledger/index.js';
import { parseToolResultArchiveResourceRef } from '../../projection/index.js';
import type { RuntimeEvent } from '../../types.js';
import {
  eventLines,
  indented,
  outcomeText,
  placeholderIn,
  projectionText,
  REFUSALS,
  routeText,
  WITHHELD,
} from '../describe.js';
import { type Command, invocationsOf, type Job, type Outcome, UsageError } from '../job.js';
import { writeFile, writeOut } from '../output.js';
import { gather } from '../report/facts.js';
import { page } from '../report/page.js';
import { counted, table, timeText } from '../text.js';

/** The most that `readArchive` takes, which is more than any body holds. */
const WHOLE_BODY = 2 ** 32 - 1;

async function sessions(job: Job): Promise<Outcome> {
  const value = await job.open('read').listSessions();
  const rows = value.map((each) => [each.sessionId, each.runs, each.events, each.runEvents, each.artifacts]);
  return { value, lines: () => table(['SESSION', 'RUNS', 'EVENTS', 'RUN EVENTS', 'ARTIFACTS'], rows, 'No Sessions.') };
}

async function show(job: Job): Promise<Outcome> {
  const [ledger, { SESSION }] = [await job.openSession('read'), job.operands];
  if (job.options.raw) {
    const events = await ledger.readSessionRuntimeEvents(SESSION);
    return { value: { events }, lines: () => (events.length > 0 ? eventLines(events, true) : ['No events.']) };
  }
  const invocations = await invocationsOf(ledger, SESSION);
  const latest = invocations.findLast(({ opening }) => isSessionInlineInvocation(opening));
  const { modelId, providerStateIdentity } = { ...latest?.opening.route } as Record<string, unknown>;
  const hasRoute = typeof modelId === 'string' && typeof providerStateIdentity === 'string';
  const route = hasRoute ? { modelId, providerStateIdentity } : undefined;
  const value = await ledger.readModelContext(SESSION, { runId: latest?.runId, route });
  return {
    value,
    *lines() {
      yield* eventLines(value.events as RuntimeEvent[], false);
      const under = value.checkpointId ? `, under checkpoint ${value.checkpointId}` : '';
      yield `${counted(value.events.length, 'event')}, about ${counted(value.estimatedTokens, 'token')}${under}.`;
    },
  };
}

async function invocations(job: Job): Promise<Outcome> {
  const value = await invocationsOf(await job.openSession('read'), job.operands.SESSION);
  const rows = () =>
    value.map((each) => [each.invocationId, each.turnId, timeText(each.openedAt), routeText(each), outcomeText(each)]);
  return { value, lines: () => table(['INVOCATION', 'TURN', 'OPENED', 'ROUTE', 'OUTCOME'], rows(), 'No invocations.') };
}

function* explanationLines({ projection, withheld, applied, rejected }: Explanation): Iterable<string> {
  if (withheld) yield WITHHELD;
  for (const id of applied) yield `applied  ${id}`;
  for (const { transitionId, reason } of rejected) yield `refused  ${transitionId}  ${reason}: ${REFUSALS[reason]}`;
  if (!withheld && applied.length + rejected.length === 0) yield 'No transition names this event.';
  if (!projection) return yield 'It is no tool result with a projection, so it stays as it was stored.';
  yield 'The model sees:';
  yield* indented(projectionText(projection));
}

async function explain(job: Job): Promise<Outcome> {
  const value = await (await job.openSession('read')).explain(job.operands.SESSION, job.operands.EVENT);
  return { value, lines: () => explanationLines(value) };
}

/** An address is hundreds of characters long, so the id of the archived event will do too. */
async function addressOf(ledger: Ledger, sessionId: string, ref: string): Promise<string> {
  if (parseToolResultArchiveResourceRef(ref)) return ref;
  const address = placeholderIn((await ledger.explain(sessionId, ref)).projection)?.resourceRef;
  if (address) return address;
  throw ledgerError('LEDGER_NOT_FOUND', `event ${ref} is not archived. "explain" prints what the model sees of it`);
}

async function read(job: Job): Promise<Outcome> {
  const [offset, limit, { SESSION, REF }] = [job.wholeNumber('offset'), job.wholeNumber('limit'), job.operands];
  const { search } = job.options;
  if (search !== undefined && offset !== undefined) throw new UsageError('--search does not go with --offset');
  const ledger = await job.openSession('read');
  const ref = await addressOf(ledger, SESSION, REF);
  if (search === undefined) {
    const value = await ledger.readArchive(SESSION, ref, { offset, limit: limit ?? WHOLE_BODY });
    return { value, lines: () => [value.text] };
  }
  const value = await ledger.searchArchive(SESSION, ref, search, { limit });
  const rows = value.map((match) => [match.offset, match.excerpt]);
  return { value, lines: () => table(['OFFSET', 'EXCERPT'], rows, 'No matches.') };
}

async function report(job: Job): Promise<Outcome | undefined> {
  const [{ out = '-' }, { signal }] = [job.options, job.control];
  if (out === '-' && job.options.json) throw new UsageError('report takes --json only with --out');
  const html = page(await gather(await job.openSession('read'), job.operands.SESSION));
  if (out === '-') return writeOut([html], signal).then(() => undefined);
  await writeFile(out, job.ledgerPath, [html], signal);
  return { value: { file: out }, lines: () => [`Wrote ${out}.`] };
}

export const inspecting: Record<string, Command> = {
  sessions: { operands: 'LEDGER', summary: 'List the Sessions', examples: ['agent.db'], run: sessions },
  show: {
    operands: 'LEDGER SESSION',
    options: ['raw'],
    summary: 'Print what the model sees',
    examples: ['agent.db demo', 'agent.db demo --raw --json'],
    run: show,
  },
  invocations: {
    operands: 'LEDGER SESSION',
    summary: 'List the invocations, with route and outcome',
    examples: ['agent.db demo'],
    run: invocations,
  },
  explain: {
    operands: 'LEDGER SESSION EVENT',
    summary: 'Say why the model sees a tool result as it does',
    examples: ['agent.db demo event-42'],
    run: explain,
  },
  read: {
    operands: 'LEDGER SESSION REF',
    options: ['offset', 'limit', 'search'],
    summary: "Print an archived body, by its resourceRef or its event's id",
    examples: ['agent.db demo event-42 --limit 2000', 'agent.db demo event-42 --search TODO'],
    run: read,
  },
  report: {
    operands: 'LEDGER SESSION',
    options: ['out'],
    summary: 'Write an HTML page on tokens, invocations and archives',
    examples: ['agent.db demo --out report.html'],
    run: report,
  },
};
