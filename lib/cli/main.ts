#!/usr/bin/env node
/** The `ledgerfold` command: runs one subcommand, and turns how it went into an exit code. */

import { constants } from 'node:os';
import { parseCommandLine } from './arguments.js';
import { Job, UsageError } from './job.js';
import { writeOut } from './output.js';
import { complain, progressLine } from './terminal.js';
import { jsonText, linesText, messageOf } from './text.js';

const stopping = new AbortController();
const { signal } = stopping;

// Once only, so that a second signal ends the process at once. A ledger survives that too.
for (const name of ['SIGINT', 'SIGTERM'] as const) process.once(name, () => stopping.abort(name));
// With nowhere left to complain, the work still goes on.
process.stderr.on('error', () => {});

async function main(): Promise<number> {
  const asked = parseCommandLine(process.argv.slice(2));
  if ('lines' in asked) return writeOut(linesText(asked.lines), signal).then(() => 0);

  const progress = progressLine(asked.name);
  const job = new Job(asked.operands, asked.options, { signal, onProgress: progress.show });
  try {
    const outcome = await asked.command.run(job).finally(progress.clear);
    if (!outcome) return 0;
    await writeOut(job.options.json ? jsonText(outcome.value) : linesText(outcome.lines()), signal);
    return outcome.failed ? 1 : 0;
  } finally {
    job.close();
  }
}

function fail(error: unknown): number {
  if (signal.aborted) {
    complain('stopped. Nothing is half written, and the command can be run again');
    return 128 + constants.signals[signal.reason as NodeJS.Signals];
  }
  const code = (error as NodeJS.ErrnoException).code;
  complain(`${messageOf(error)}${code?.startsWith('LEDGER_') ? ` (${code})` : ''}`);
  return error instanceof UsageError ? 2 : 1;
}

main()
  .catch(fail)
  // Standard input may still be open, or a write may wait for a reader who has stopped reading.
  .then((code) => process.stderr.write('', () => process.exit(code)));
