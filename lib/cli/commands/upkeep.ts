/** The commands that check, mend, shrink and copy a ledger. */

import type { Finding } from '../../ledger/index.js';
import { outcomeText } from '../describe.js';
import type { Command, Job, Outcome } from '../job.js';
import { checkNotLedger } from '../output.js';
import { counted, table } from '../text.js';

export function findingLine(level: string, { code, sessionId, message }: Finding<string>): string {
  return `${level}  ${code}  ${sessionId === undefined ? '' : `Session ${sessionId}: `}${message}`;
}

async function verify(job: Job): Promise<Outcome> {
  const value = await job.open('read').verify(job.control);
  const { ok, problems, warnings } = value;
  function* lines() {
    for (const problem of problems) yield findingLine('problem', problem);
    for (const warning of warnings) yield findingLine('warning', warning);
    yield `${ok ? 'OK' : 'Failed'}: ${counted(problems.length, 'problem')}, ${counted(warnings.length, 'warning')}.`;
    if (problems.some(({ code }) => code === 'index_mismatch')) yield '"rebuild" mends an index_mismatch.';
  }
  return { value, lines, failed: !ok };
}

async function stats(job: Job): Promise<Outcome> {
  const value = await job.open('read').stats(job.control);
  const rows = value.sessions.map(({ sessionId, damaged, logicalBytes, storedBytes, exclusiveBytes }) => [
    damaged ? `${sessionId} (damaged)` : sessionId,
    logicalBytes,
    storedBytes,
    exclusiveBytes,
  ]);
  const heads = ['SESSION', 'LOGICAL BYTES', 'STORED BYTES', 'UNSHARED BYTES'];
  return {
    value,
    lines: () => [...table(heads, rows, 'No Sessions.'), `The file holds ${counted(value.fileBytes, 'byte')}.`],
  };
}

async function rebuild(job: Job): Promise<Outcome> {
  const value = await (await job.openSession('write')).rebuildInvocationIndex(job.operands.SESSION, job.control);
  const done = `${counted(value.sessions, 'Session')} with ${counted(value.invocations, 'invocation')}`;
  return { value, lines: () => [`Rebuilt the indexes of ${done}.`] };
}

async function recover(job: Job): Promise<Outcome> {
  const { SESSION, INVOCATION } = job.operands;
  const value = await (await job.openSession('write')).recoverInvocation(SESSION, INVOCATION);
  const done = value.recovered ? 'is now ended' : 'had already ended, and is left alone';
  return { value, lines: () => [`Invocation ${INVOCATION} ${done}: ${outcomeText(value)}.`] };
}

async function reclaim(job: Job): Promise<Outcome> {
  const dryRun = job.options['dry-run'];
  const value = await job.open(dryRun ? 'read' : 'write').reclaim({ dryRun }, job.control);
  const parts = `${counted(value.artifacts, 'artifact')} and ${counted(value.bodies, 'body', 'bodies')}`;
  return { value, lines: () => [`${dryRun ? 'Would remove' : 'Removed'} ${parts}, ${counted(value.bytes, 'byte')}.`] };
}

async function backup(job: Job): Promise<Outcome> {
  const [ledger, { FILE }] = [job.open('read'), job.operands];
  checkNotLedger(FILE, job.ledgerPath);
  const value = await ledger.backup(FILE, job.control);
  return { value, lines: () => [`Wrote ${counted(value.bytes, 'byte')} to ${FILE}.`] };
}

export const upkeep: Record<string, Command> = {
  verify: { operands: 'LEDGER', summary: 'Check every row, body and index', examples: ['agent.db'], run: verify },
  stats: { operands: 'LEDGER', summary: 'Print the room that each Session takes', examples: ['agent.db'], run: stats },
  rebuild: {
    operands: 'LEDGER [SESSION]',
    summary: 'Derive the indexes again from the facts',
    examples: ['agent.db', 'agent.db demo'],
    run: rebuild,
  },
  recover: {
    operands: 'LEDGER SESSION INVOCATION',
    summary: 'End an invocation whose process has died, as failed',
    examples: ['agent.db demo run-7'],
    run: recover,
  },
  reclaim: {
    operands: 'LEDGER',
    options: ['dry-run'],
    summary: 'Remove what nothing reaches, and shrink the file',
    examples: ['agent.db --dry-run', 'agent.db'],
    run: reclaim,
  },
  backup: {
    operands: 'LEDGER FILE',
    summary: 'Copy the ledger to a new file, even while it is in use',
    examples: ['agent.db monday.db'],
    run: backup,
  },
};
