/** What the model sees of one Session, kept small and made into prompts. */

import { hasCode } from '../errors.js';
import type { Ledger, LedgerView, ModelContextOptions, PruneOptions } from '../ledger/index.js';
import { RESULT_TOKENS_DEFAULT } from '../projection/constants.js';
import type { RuntimeEvent } from '../types.js';
import { olderPart } from './compact.js';
import type { CompactionOptions, SessionOptions } from './options.js';
import { Pieces, type Reader } from './parts.js';
import { Assembly, type Prompt } from './prompt.js';
import { READ_TOOL } from './read-tool.js';

const PREVIEW_CHARS_DEFAULT = 2000;
/** For results that the model has seen already. Only a placeholder with a preview names the read tool. */
const REMINDER_CHARS = 200;

type Policy = PruneOptions extends infer Each ? (Each extends unknown ? Omit<Each, 'runId'> : never) : never;

/** The invocation that a prompt is for. */
export interface Audience extends Reader {
  context: ModelContextOptions & { runId: string };
  turnId?: string;
}

export class History {
  private readonly view: LedgerView<RuntimeEvent>;
  private readonly oversized: Policy[];
  private readonly policies: Policy[];
  private readonly compaction?: CompactionOptions;
  private sweptRunId?: string;
  private pieces?: Pieces;
  /** The last context, and the prompt that it made. */
  private last?: { pieces: Pieces; events: RuntimeEvent[]; assembly: Assembly };

  constructor(
    readonly ledger: Ledger,
    readonly sessionId: string,
    options: SessionOptions,
  ) {
    const { maxResultTokens = RESULT_TOKENS_DEFAULT, exceptTools = [], prune = [] } = options;
    const { previewChars = Math.floor(Math.min(maxResultTokens, PREVIEW_CHARS_DEFAULT)) } = options;
    const complete = (policy: Policy): Policy => ({
      ...policy,
      previewChars: policy.previewChars ?? REMINDER_CHARS,
      exceptTools: [READ_TOOL, ...exceptTools, ...(policy.exceptTools ?? [])],
    });
    const oversized = complete({ mode: 'oversized', maxResultEstimatedTokens: maxResultTokens, previewChars });
    this.oversized = Number.isFinite(maxResultTokens) ? [oversized] : [];
    this.policies = prune.map(complete);
    this.compaction = options.compact;
    this.view = ledger.openView(sessionId);
  }

  /** Must follow every write of results. Queued right behind one, it shares its commit. */
  archiveOversized(runId: string): Promise<unknown>[] {
    return this.prune(this.oversized, runId);
  }

  /** The prompt for the next step. A run's first also archives what a crash or a higher limit left whole. */
  async promptFor(audience: Audience, abortSignal?: AbortSignal): Promise<Prompt> {
    const { runId } = audience.context;
    const pruned = this.prune(this.sweptRunId === runId ? this.policies : [...this.oversized, ...this.policies], runId);
    const [{ prompt, estimatedTokens }] = await Promise.all([this.read(audience), ...pruned]);
    this.sweptRunId = runId;
    if (!this.compaction || estimatedTokens <= this.compaction.aboveTokens) return prompt;
    await this.compact(audience, this.compaction, abortSignal);
    return (await this.read(audience)).prompt;
  }

  /** Whether the history, as that run left it, ends with something for a model to answer. */
  async awaitsReply(runId: string): Promise<boolean> {
    const { prompt } = await this.read({ context: { runId }, routeName: '', takesFiles: false });
    return prompt.messages.length > 0 && prompt.messages.at(-1)?.role !== 'assistant';
  }

  async read({ context, turnId, routeName, takesFiles }: Audience) {
    if (this.pieces?.reader.routeName !== routeName || this.pieces.reader.takesFiles !== takesFiles) {
      this.pieces = new Pieces(this.ledger, { routeName, takesFiles });
    }
    const { pieces } = this;
    const { events, ...rest } = await this.view.modelContext(context);
    const last = this.last?.pieces === pieces && startsWith(events, this.last.events) ? this.last : undefined;
    // An aborted turn may still be reading, and two readers must not add to one assembly.
    this.last = undefined;
    const assembly = last?.assembly ?? new Assembly();
    for (const piece of await pieces.of(events.slice(last?.events.length))) assembly.add(piece);
    this.last = { pieces, events, assembly };
    return { prompt: assembly.prompt(turnId), ...rest };
  }

  private async compact(audience: Audience, compaction: CompactionOptions, abortSignal?: AbortSignal): Promise<void> {
    // The lists are read first, so that they name nothing that the transcript still shows whole.
    const { applied, withheld } = await this.view.read();
    const { prompt, checkpointId } = await this.read(audience);
    // At 4 characters a token, that many characters are a quarter of the limit.
    const older = olderPart(prompt, compaction.aboveTokens, checkpointId !== undefined);
    if (!older) return;
    const summary = await compaction.summarize(older.transcript, { abortSignal });
    const checkpoint = { runId: audience.context.runId, throughEventId: older.throughEventId, summary };
    try {
      await this.ledger.recordCheckpoint(this.sessionId, { ...checkpoint, ifApplied: [...applied, ...withheld] });
    } catch (error) {
      // The summary may quote a result that was archived meanwhile. The next step makes another.
      if (!hasCode(error, 'LEDGER_CONFLICT')) throw error;
    }
  }

  private prune(policies: Policy[], runId: string): Promise<unknown>[] {
    return policies.map((policy) => this.ledger.prune(this.sessionId, { ...policy, runId }));
  }
}

function startsWith(events: readonly RuntimeEvent[], prefix: readonly RuntimeEvent[]): boolean {
  return prefix.every((event, index) => event === events[index]);
}
