// Generated from lib/ by "npm run build:types".
/// <reference lib="esnext.disposable" />
import { ActivePruneOptions, Ledger, StalePruneOptions } from './index.js';
/** The options of `Ledger.prune`, less the run. */
type PrunePolicy = Omit<StalePruneOptions, 'runId'> | Omit<ActivePruneOptions, 'runId'>;
/** When and how the older part of a history gives way to a summary. */
interface CompactionOptions {
  /** Compacts before a step whose context is estimated above this. About a quarter of it is kept as it is. */
  aboveTokens: number;
  /** Gives the text that stands for `transcript`, which begins with the previous summary if there is one. */
  summarize(
    transcript: string,
    options: {
      abortSignal?: AbortSignal;
    },
  ): string | PromiseLike<string>;
}
/** Tokens are estimated at 4 characters each. */
interface SessionOptions {
  /** A larger tool result is archived before it is first sent. Default 2048; `Infinity` archives none. */
  maxResultTokens?: number;
  /** How much of such a result the model sees without asking, 8,000 at most. Default: about a quarter of the limit. */
  previewChars?: number;
  /** Tools whose results are never archived. */
  exceptTools?: readonly string[];
  /** Policies that run before every step. They rewrite what the model has seen, which costs the provider's cache. */
  prune?: readonly PrunePolicy[];
  /** Off by default. */
  compact?: CompactionOptions;
}
/** One conversation, kept in a ledger. It runs one turn at a time and needs no closing. */
interface DurableSession {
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
export declare function openSession(ledger: Ledger, sessionId: string, options?: SessionOptions): DurableSession;
export type { CompactionOptions, DurableSession, PrunePolicy, SessionOptions };
