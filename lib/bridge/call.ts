import { native } from './native.js';
import { onlyValue } from './reply.js';
import { type Tape, withTape } from './tape.js';
import { Scrutiny } from './walk.js';

/** Runs a pure rule of `src/calls/`. Where its result reuses a part of `args`, that part is the caller's own object. */
export function call<Result>(name: string, ...args: unknown[]): Result {
  return callSharing(Scrutiny.None, name, args);
}

/** {@link call} for a rule that must refuse what JSON would silently drop. */
export function callSharing<Result>(scrutiny: Scrutiny, name: string, args: readonly unknown[]): Result {
  return withTape((tape) => {
    tape.keepOrigins();
    for (const value of args) tape.append(value);
    return run(name, tape);
  }, scrutiny);
}

/** The same, more cheaply, for a rule whose result holds no part of `value`. */
export function callOn<Result>(scrutiny: Scrutiny, name: string, value: unknown): Result {
  return withTape((tape) => {
    tape.append(value);
    return run(name, tape);
  }, scrutiny);
}

/** Runs a rule on the arguments that `tape` holds. */
export function run<Result>(name: string, tape: Tape): Result {
  const answer = native.call(name, ...tape.seal());
  return typeof answer === 'object' ? onlyValue(answer, tape) : (answer as Result);
}

/** `JSON.parse` for stored records: the built-in can return a wrong key on Node 24, which would change a digest. */
export function parseJson(text: string): unknown {
  return call('parse', text);
}
