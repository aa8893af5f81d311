/** What a subcommand is, what it is given, and what it gives back. */

import { resolve } from 'node:path';
import { ledgerError } from '../errors.js';
import type { InvocationRecord } from '../invocation/index.js';
import type { Channel } from '../ledger/channel.js';
import { Ledger, type LongCallOptions } from '../ledger/index.js';

/** The command line is wrong, so nothing was done. */
export class UsageError extends Error {}

export const OPTIONS = {
  json: { type: 'boolean', help: 'Print JSON' },
  raw: { type: 'boolean', help: 'Print the events as they were stored, archived bodies included' },
  out: { type: 'string', short: 'o', value: 'FILE', help: 'Write to FILE, whole or not at all' },
  offset: { type: 'string', value: 'N', help: 'Start N UTF-16 code units into the body' },
  limit: { type: 'string', value: 'N', help: 'Print at most N code units, or N matches' },
  search: { type: 'string', value: 'TEXT', help: 'List the places that hold TEXT' },
  'dry-run': { type: 'boolean', help: 'Count what would go, and change nothing' },
  help: { type: 'boolean', short: 'h', help: 'Print this help' },
} as const;

export type OptionName = keyof typeof OPTIONS;
export type Options = { [Name in OptionName]?: (typeof OPTIONS)[Name]['type'] extends 'string' ? string : boolean };

export interface Outcome {
  /** What `--json` prints. */
  value: object;
  /** What people read. Each line is escaped on its way out. */
  lines(): Iterable<string>;
  failed?: boolean;
}

export interface Command {
  /** Their names in order, with an optional one in brackets. */
  operands: string;
  /** Besides `--json` and `--help`, which every command takes. */
  options?: OptionName[];
  summary: string;
  /** What follows the command's name in each. */
  examples: string[];
  /** Gives nothing if it has written to standard output itself. */
  run(job: Job): Promise<Outcome | undefined>;
}

export type Operands = Record<'LEDGER' | 'SESSION' | 'EVENT' | 'REF' | 'INVOCATION' | 'FILE' | 'STATE_DIR', string>;

const ACCESS = { read: { create: false, readOnly: true }, write: { create: false }, create: { create: true } };

/** The way to the calls that are no part of the public API. */
export function channelOf(ledger: Ledger): Channel {
  // biome-ignore lint/complexity/useLiteralKeys: TypeScript allows a private member to be reached only so
  return ledger['channel'];
}

/** `listSessionInvocations`, for Session ids outside Maka's alphabet too. */
export const invocationsOf = (ledger: Ledger, sessionId: string): Promise<InvocationRecord[]> =>
  channelOf(ledger).list('listAnyInvocations', sessionId);

/** One run of a subcommand. */
export class Job {
  /** Absolute, so that `:memory:` is a file like any other. */
  readonly ledgerPath: string;
  private ledger?: Ledger;

  constructor(
    readonly operands: Operands,
    readonly options: Options,
    readonly control: Required<LongCallOptions>,
  ) {
    this.ledgerPath = resolve(operands.LEDGER);
  }

  open(access: keyof typeof ACCESS): Ledger {
    this.ledger ??= Ledger.open(this.ledgerPath, ACCESS[access]);
    return this.ledger;
  }

  /** As `open`, and refuses a SESSION that the ledger lacks, which its methods would read as empty. */
  async openSession(access: 'read' | 'write'): Promise<Ledger> {
    const [ledger, id] = [this.open(access), this.operands.SESSION];
    if (id === undefined || (await ledger.listRuns(id)).length > 0) return ledger;
    if ((await ledger.listSessions()).some(({ sessionId }) => sessionId === id)) return ledger;
    throw ledgerError('LEDGER_NOT_FOUND', `${this.operands.LEDGER} has no Session ${id}. "sessions" lists them`);
  }

  wholeNumber(name: 'offset' | 'limit'): number | undefined {
    const text = this.options[name];
    if (text === undefined) return undefined;
    if (!/^\d+$/.test(text)) throw new UsageError(`--${name} must be a whole number, not "${text}"`);
    return Number(text);
  }

  close(): void {
    this.ledger?.close();
  }
}
