/** How a Session keeps its prompts small. */

import type { ActivePruneOptions, StalePruneOptions } from '../ledger/index.js';
import { checkOptions } from '../ledger/options.js';

/** The options of `Ledger.prune`, less the run. */
export type PrunePolicy = Omit<StalePruneOptions, 'runId'> | Omit<ActivePruneOptions, 'runId'>;

/** When and how the older part of a history gives way to a summary. */
export interface CompactionOptions {
  /** Compacts before a step whose context is estimated above this. About a quarter of it is kept as it is. */
  aboveTokens: number;
  /** Gives the text that stands for `transcript`, which begins with the previous summary if there is one. */
  summarize(transcript: string, options: { abortSignal?: AbortSignal }): string | PromiseLike<string>;
}

/** Tokens are estimated at 4 characters each. */
export interface SessionOptions {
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

export function checkSessionOptions(options: SessionOptions): void {
  checkOptions(options, {
    maxResultTokens: 'number',
    previewChars: 'number',
    exceptTools: 'object',
    prune: 'object',
    compact: 'object',
  });
  const { maxResultTokens = 1, previewChars = 0, exceptTools = [], prune = [], compact } = options;
  if (!(maxResultTokens > 0)) throw new RangeError('options.maxResultTokens must be above 0');
  if (!Number.isInteger(previewChars) || previewChars < 0)
    throw new RangeError('options.previewChars must be a whole number, 0 or more');
  if (!Array.isArray(exceptTools) || exceptTools.some((name) => typeof name !== 'string'))
    throw new TypeError('options.exceptTools must be an array of names');
  if (!Array.isArray(prune)) throw new TypeError('options.prune must be an array');
  const odd = prune.findIndex((policy) => policy?.mode !== 'stale' && policy?.mode !== 'active');
  if (odd >= 0) throw new TypeError(`options.prune[${odd}].mode must be "stale" or "active"`);
  if (compact === undefined) return;
  checkOptions(compact, { aboveTokens: 'number', summarize: 'function' });
  if (!(compact.aboveTokens > 0)) throw new RangeError('options.compact.aboveTokens must be above 0');
  if (typeof compact.summarize !== 'function') throw new TypeError('options.compact.summarize must be a function');
}
