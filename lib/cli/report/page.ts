/** The report: one page with no script, which fetches nothing. */

import { type InvocationRecord, runtimeInvocationOutcome } from '../../invocation/index.js';
import { outcomeText, placeholderIn, REFUSALS, routeText, WITHHELD } from '../describe.js';
import { counted, grouped, timeText } from '../text.js';
import { chart } from './chart.js';
import type { Facts, Result, ResultState, Weight } from './facts.js';
import { type Html, html, numberCell } from './html.js';
import { STYLE } from './style.js';

/** Later rows are folded away in groups of this many, which a browser need not lay out until they are opened. */
const ROWS_SHOWN = 100;

type Column = [title: string, percent: number, kind?: 'number'];
type Totals = Pick<Weight, 'raw' | 'effective'>;

const TOKEN_COLUMNS: Column[] = [
  ['Raw', 9, 'number'],
  ['Effective', 9, 'number'],
];
const INVOCATION_COLUMNS: Column[] = [
  ['Invocation', 27],
  ['Opened', 19],
  ['Route', 19],
  ['Outcome', 17],
  ...TOKEN_COLUMNS,
];
const RESULT_COLUMNS: Column[] = [['Tool and event', 27], ['State', 10], ['Transitions', 45], ...TOKEN_COLUMNS];

const NOTES: Partial<Record<ResultState, string>> = {
  withheld: WITHHELD,
  missing: 'A transition names this event, but the Session does not hold it.',
};

function tables(columns: Column[], rows: Html[]): Html[] {
  if (rows.length === 0) return [html`<p>None.</p>`];
  const heads = columns.map(
    ([title, percent, kind]) => html`<th class="${kind}" style="width:${percent}%">${title}</th>`,
  );
  return Array.from({ length: Math.ceil(rows.length / ROWS_SHOWN) }, (_, group) => {
    const [start, end] = [group * ROWS_SHOWN, Math.min((group + 1) * ROWS_SHOWN, rows.length)];
    const table = html`<div class="scroll"><table><thead><tr>${heads}</tr></thead>
<tbody>${rows.slice(start, end)}</tbody></table></div>`;
    const range = `${grouped(start + 1)} to ${grouped(end)} of ${grouped(rows.length)}`;
    return group === 0 ? table : html`<details><summary>${range}</summary>${table}</details>`;
  });
}

function invocationRow(invocation: InvocationRecord, tokens?: Totals): Html {
  const outcome = invocation.terminalEvent ? runtimeInvocationOutcome(invocation) : 'open';
  return html`<tr><td><code>${invocation.invocationId}</code></td><td>${timeText(invocation.openedAt)}</td>
<td>${routeText(invocation)}</td><td class="${outcome}">${outcomeText(invocation)}</td>
${numberCell(tokens?.raw)}${numberCell(tokens?.effective)}</tr>`;
}

function resultRow({ id, toolName, state, applied, rejected, weight }: Result, { transitions }: Facts): Html {
  const step = (verdict: string, transitionId: string, why?: string) =>
    html`<li><span class="${verdict}">${verdict}</span> <code>${transitionId}</code><small>${why}</small></li>`;
  const steps = [
    ...applied.map((each) => step('applied', each, placeholderIn(transitions.get(each)?.replacement)?.reason)),
    ...rejected.map(({ transitionId, reason }) => step('refused', transitionId, `${reason}: ${REFUSALS[reason]}`)),
  ];
  const chain = html`<ul>${steps}</ul>`;
  return html`<tr><td>${toolName} <code>${id}</code></td><td class="${state}">${state}</td><td>${NOTES[state]}
${steps.length > 10 ? html`<details><summary>${counted(steps.length, 'transition')}</summary>${chain}</details>` : chain}</td>
${numberCell(weight?.raw)}${numberCell(weight?.effective)}</tr>`;
}

function sum(totals: Totals = { raw: 0, effective: 0 }, weight: Totals): Totals {
  return { raw: totals.raw + weight.raw, effective: totals.effective + weight.effective };
}

function tokenSection({ weights, results, unscopedUnreadable }: Facts): Html {
  if (unscopedUnreadable > 0) {
    return html`<p role="alert">This Session cannot be replayed. It has
${counted(unscopedUnreadable, 'unreadable transition record')} with no target, so any result may have been archived.
<code>ledgerfold verify</code> lists them.</p>`;
  }
  const { raw, effective } = weights.reduce<Totals>(sum, { raw: 0, effective: 0 });
  const inState = (state: ResultState) => grouped(results.filter((result) => result.state === state).length);
  const figures = {
    'Raw tokens': grouped(raw),
    'Effective tokens': grouped(effective),
    Saved: `${raw > 0 ? Math.round(100 - (100 * effective) / raw) : 0}%`,
    'Archived results': inState('archived'),
    'Withheld results': inState('withheld'),
    'Refused transitions': grouped(results.reduce((count, result) => count + result.rejected.length, 0)),
  };
  return html`<dl>${Object.entries(figures).map(([name, figure]) => html`<div><dt>${name}</dt><dd>${figure}</dd></div>`)}</dl>
<h2>Tokens along the Session</h2>
<p>Running totals of the history <b class="raw">as stored (raw)</b> and <b class="effective">after its transitions
(effective)</b>, at 4 characters a token and before any checkpoint.</p>
${weights.length > 0 ? chart(weights) : html`<p>The history is empty.</p>`}`;
}

export function page(facts: Facts): string {
  const { sessionId, invocations, weights, results } = facts;
  const byRun = new Map<string, Totals>();
  for (const weight of weights) byRun.set(weight.runId, sum(byRun.get(weight.runId), weight));
  const invocationRows = invocations.map((invocation) => invocationRow(invocation, byRun.get(invocation.runId)));
  const resultRows = results.map((result) => resultRow(result, facts));
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${sessionId} · ledgerfold</title>
<style>${STYLE}</style>
</head>
<body>
<p>What the model sees of Session</p>
<h1>${sessionId}</h1>
${tokenSection(facts)}
<section id="invocations"><h2>Invocations</h2>${tables(INVOCATION_COLUMNS, invocationRows)}</section>
${facts.unscopedUnreadable === 0 && html`<section id="results"><h2>Archived and withheld results</h2>${tables(RESULT_COLUMNS, resultRows)}</section>`}
</body>
</html>
`.text;
}
