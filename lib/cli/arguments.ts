/** Reads the command line, and writes the help. */

import { parseArgs } from 'node:util';
import { inspecting } from './commands/inspect.js';
import { transferring } from './commands/transfer.js';
import { upkeep } from './commands/upkeep.js';
import { type Command, OPTIONS, type Operands, type OptionName, type Options, UsageError } from './job.js';
import { columns, messageOf } from './text.js';

const GROUPS = { 'Look at a ledger': inspecting, 'Move data': transferring, 'Look after a ledger': upkeep };
const COMMANDS = new Map(Object.values(GROUPS).flatMap((group) => Object.entries(group)));

export interface Request {
  name: string;
  command: Command;
  operands: Operands;
  options: Options;
}

const optionsOf = (command: Command): OptionName[] => [...(command.options ?? []), 'json', 'help'];
const example = (name: string, rest: string) => `  ledgerfold ${name} ${rest}`;

function* overview(): Iterable<string> {
  yield 'Usage: ledgerfold COMMAND LEDGER [...] [--json]';
  const rows = columns(Array.from(COMMANDS, ([name, { operands, summary }]) => [`  ${name} ${operands}`, summary]));
  for (const [title, group] of Object.entries(GROUPS)) {
    yield* ['', `${title}:`, ...rows.splice(0, Object.keys(group).length)];
  }
  yield* ['', 'Examples:'];
  for (const [name, { examples }] of COMMANDS) {
    if (['sessions', 'show', 'report', 'import'].includes(name)) yield example(name, examples[0]);
  }
  yield* ['', '"ledgerfold COMMAND --help" gives its options, and "ledgerfold --version" the version.'];
}

function* helpFor(name: string, command: Command): Iterable<string> {
  yield* [`Usage: ledgerfold ${name} ${command.operands} [options]`, '', `${command.summary}.`, '', 'Options:'];
  yield* columns(
    optionsOf(command).map((flag) => {
      const option: { short?: string; value?: string; help: string } = OPTIONS[flag];
      return [`  ${option.short ? `-${option.short},` : '   '} --${flag} ${option.value ?? ''}`, option.help];
    }),
  );
  yield* ['', 'Examples:', ...command.examples.map((rest) => example(name, rest))];
}

function commandNamed(name: string): Command {
  const command = COMMANDS.get(name);
  if (command) return command;
  throw new UsageError(`there is no command "${name}". The commands are ${[...COMMANDS.keys()].join(', ')}`);
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: { ...OPTIONS, version: { type: 'boolean' } }, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error).replaceAll('\n', ' '));
  }
}

/** A subcommand to run, or lines to print. */
export function parseCommandLine(args: string[]): Request | { lines: Iterable<string> } {
  const { values: options, positionals } = parse(args);
  if (options.version) return { lines: [require('../../package.json').version] };
  const wantsHelp = options.help || positionals[0] === 'help';
  const [name, ...given] = positionals.slice(positionals[0] === 'help' ? 1 : 0);
  if (wantsHelp) return { lines: name === undefined ? overview() : helpFor(name, commandNamed(name)) };
  if (name === undefined) throw new UsageError('a command is missing. "ledgerfold --help" lists them');

  const command = commandNamed(name);
  const misuse = (fault: string) => new UsageError(`${fault}. Usage: ledgerfold ${name} ${command.operands}`);
  for (const [flag, value] of Object.entries(options)) {
    if (!optionsOf(command).includes(flag as OptionName)) throw misuse(`${name} does not take --${flag}`);
    if (value === '') throw misuse(`--${flag} is empty`);
  }
  const names = command.operands.split(' ');
  if (given.length > names.length) throw misuse(`"${given[names.length]}" is one argument too many`);
  const operands = names.map((spelled, index) => {
    const operand = spelled.replace(/^\[(.*)]$/, '$1');
    if (given[index] === '' || (given[index] === undefined && operand === spelled))
      throw misuse(`${operand} is missing`);
    return [operand, given[index]];
  });
  return { name, command, operands: Object.fromEntries(operands), options };
}
