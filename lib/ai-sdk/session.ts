/** The adapter's front door. */

import { call } from '../bridge/call.js';
import { Ledger } from '../ledger/index.js';
import { History } from './history.js';
import { openTurns } from './journal.js';
import { checkSessionOptions, type SessionOptions } from './options.js';
import type { CallOptions } from './sdk.js';
import { runTurn } from './turn.js';

/** One conversation, kept in a ledger. It runs one turn at a time and needs no closing. */
export interface DurableSession {
  /**
   * Gives `generateText` or `streamText` this Session's history, and records each call as a turn. Pass only what is new
   * as `prompt` or `messages`; `messages: []` goes on from the history alone. A wrapped `streamText` must be awaited.
   *
   * A call fails with `LEDGER_CONFLICT` while another turn of the Session is open, in any process.
   */
  wrap<Args extends [options: object], Result>(
    call: (...args: Args) => Result,
  ): (...args: Args) => Promise<Awaited<Result>>;
  /**
   * Ends the turn that a crash left open, telling the model that the outcome of its running tools is unknown. A turn that
   * is in fact alive fails at its next write.
   *
   * Resolves with whether to resume with `messages: []`: there was such a turn, and the model has something to answer.
   */
  recover(): Promise<boolean>;
}

/** Durable history and pruning for the AI SDK. A Session that the ledger does not have starts empty. */
export function openSession(ledger: Ledger, sessionId: string, options: SessionOptions = {}): DurableSession {
  if (!(ledger instanceof Ledger)) throw new TypeError('ledger must be a Ledger');
  // A turn's calls would refuse it too, but only later.
  call('checkSessionId', sessionId);
  checkSessionOptions(options);
  const history = new History(ledger, sessionId, options);
  return {
    wrap(generate: unknown) {
      if (typeof generate !== 'function') throw new TypeError('wrap takes generateText or streamText');
      return (options) =>
        runTurn(history, generate as (options: CallOptions) => unknown, options as CallOptions) as never;
    },
    async recover() {
      const open = await openTurns(ledger, sessionId);
      const ended = await Promise.all(
        open.map(({ invocationId }) => ledger.recoverInvocation(sessionId, invocationId)),
      );
      const last = open.findLast((_, index) => ended[index].recovered);
      return last !== undefined && history.awaitsReply(last.runId);
    },
  };
}
