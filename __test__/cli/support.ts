import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { buildSyntheticTerminalRuntimeEvent, Ledger } from 'ledgerfold';
import { expect } from 'vitest';
import {
  begin,
  large,
  opening,
  record,
  recordData,
  say,
  scratchFolder,
  toolResult,
  transitionFor,
  useTool,
} from '../ledger/support.js';
import { eventOf, openedOf } from '../maka/support.js';

export const MAIN = join(import.meta.dirname, '../../dist/cli/main.js');

/** Would retitle a terminal, clear it, reverse its text and run in a page. */
export const HOSTILE = '\x1b]0;x\x07\x9b2J\x7f\r\u202e\u2066</title></code><img src=x onerror=alert(1)><script>';
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what must not be printed
export const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/;

/** Runs the command in `folder`. `ok` and `json` also require that it succeeds. */
export function commandIn(folder, main = MAIN) {
  const run = (args, input?) =>
    spawnSync(process.execPath, [main, ...args], { cwd: folder, input, encoding: 'utf8', maxBuffer: 2 ** 28 });
  const ok = (...args) => {
    const { status, stdout, stderr } = run(args);
    expect(status, stderr).toBe(0);
    return stdout;
  };
  return { run, ok, json: (...args) => JSON.parse(ok(...args, '--json')), at: (name) => join(folder, name), folder };
}

/** A folder whose `a.db` is what `fill` made of it. */
export async function withLedger(fill) {
  const cli = commandIn(scratchFolder());
  const ledger = Ledger.open(cli.at('a.db'));
  try {
    return { ...cli, ...(await fill(ledger)) };
  } finally {
    ledger.close();
  }
}

/** An ended Turn with three results, and an open one that archives the first, withholds one and misses one. */
export async function sample(ledger) {
  const first = await begin(ledger, 't1', { invocationId: 'first' });
  await first.append(say('Find the bug'));
  const archived = await useTool(first, 'c1', large('SECRET'));
  const withheld = await useTool(first, 'c2', 'SECRET too');
  const kept = await useTool(first, 'c3', 'plain result');
  await first.end('completed');
  const second = await begin(ledger, 't2', { invocationId: 'second' });
  const { placeholder, transition } = await ledger.archive('s', { runId: 'second', runtimeEventId: archived.id });
  await recordData(ledger, second, { runtimeEventId: withheld.id, part: 'tool_result', transition: { version: 9 } });
  const other = { ...kept.content, modelProjection: { version: 1, kind: 'text', text: 'other' } };
  await record(ledger, second, transitionFor({ ...kept, content: other }, 'never shown'));
  return { archived, withheld, kept, placeholder, transition };
}

/** A Session with `HOSTILE` in every place that a command prints. */
export async function hostile(ledger) {
  const route = { provenance: 'unknown', backendKind: 'ai-sdk', llmConnectionSlug: HOSTILE, modelId: HOSTILE };
  const run = { sessionId: HOSTILE, invocationId: HOSTILE, runId: HOSTILE, turnId: HOSTILE };
  const result = eventOf(run, `result${HOSTILE}`, toolResult(HOSTILE, large(HOSTILE), HOSTILE));
  const ending = { id: 'ended', invocationId: HOSTILE, run, status: 'failed', ts: 1, failureClass: HOSTILE };
  // Only an ingest takes such ids.
  await ledger.ingest(HOSTILE, {
    runtimeEvents: [
      { ...openedOf(run), content: opening({ route }) },
      eventOf(run, 'said', say(HOSTILE)),
      result,
      buildSyntheticTerminalRuntimeEvent(ending),
    ],
  });
  await ledger.archive(HOSTILE, { runId: HOSTILE, runtimeEventId: result.id });
  return { result };
}
