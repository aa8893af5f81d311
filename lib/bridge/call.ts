import { native } from './native.js';
import { ReplyReader } from './reply.js';
import { type Tape, withTape } from './tape.js';
import type { Scrutiny } from './walk.js';

/** Runs a pure rule of `src/calls/`. Where its result reuses a part of `args`, that part is the caller's own object. */
export function call<Result>(name: string, ...args: unknown[]): Result {
  return withTape(args, (tape) => run(name, tape));
}

/** {@link call} for a rule that must refuse what JSON would silently drop, and whose result holds no part of `value`. */
export function callStrictly<Result>(scrutiny: Scrutiny, name: string, value: unknown): Result {
  const ask = (tape: Tape) => {
    tape.append(value);
    return run<Result>(name, tape);
  };
  return withTape([], ask, scrutiny);
}

/** Runs a rule on the arguments that `tape` holds. */
export function run<Result>(name: string, tape: Tape): Result {
  const answer = native.call(name, tape.words, tape.length, tape.attachments);
  if (typeof answer !== 'object') return answer as Result;
  const reader = new ReplyReader(false, tape);
  reader.read(answer);
  return reader.items[0] as Result;
}

/** `JSON.parse` for stored records: the built-in can return a wrong key on Node 24, which would change a digest. */
export function parseJson(text: string): unknown {
  return call('parse', text);
}
