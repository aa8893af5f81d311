/** Records a turn's messages as they come: the input, each reply before its tools run, and each result. */

import { randomUUID } from 'node:crypto';
import { type Content, contentOf, eventOf, type Fields } from './events.js';
import type { History } from './history.js';
import type { Input } from './input.js';
import type { Journal } from './journal.js';
import { toJson } from './json.js';
import { replyParts } from './reply.js';
import { outputToJson, resultContent } from './results.js';
import { type Message, type Part, partsOf, type ToolCall, type ToolOutput } from './sdk.js';

/** Records the output of a call that has been let through. The output must be JSON. */
export type Answer = (output: ToolOutput) => Promise<void>;

const NESTED = { origin: 'code_mode', modelVisibility: 'hidden' } as const;

export class Recorder {
  /** What has been said and is not yet queued for the ledger. */
  private readonly input: Message[];
  private reply: Part[] = [];
  private committing: Promise<void> | undefined;
  private stepId: string | undefined;
  /** Calls that are durable and have not been started. */
  private unstarted: ToolCall[] = [];
  private readonly decided: ToolCall[];
  /** The ledger pairs equal ids in order, so their results must be written in that order. */
  private readonly lastAnswerById = new Map<string, Promise<void>>();

  constructor(
    private readonly history: History,
    private readonly journal: Journal,
    input: Input,
  ) {
    this.input = [...input.messages];
    this.decided = input.decided;
  }

  /** Takes the model's reply, in place of any attempt before it. */
  hear(reply: Part[]): void {
    this.reply = reply;
    this.committing = undefined;
    this.lastAnswerById.clear();
  }

  repair(broken: Part, repaired: Part): void {
    const index = this.reply.findIndex((part) => part.type === 'tool-call' && part.toolCallId === broken.toolCallId);
    if (index >= 0) this.reply[index] = { ...this.reply[index], ...repaired };
  }

  /** Makes durable whatever has been said. Every tool of a step waits for the same commit. */
  commit(): Promise<void> {
    this.committing ??= this.journal.require(async () => {
      const events: Fields[] = [];
      for (const message of this.input.splice(0)) events.push(...(await this.inputEvents(message)));
      const parts = replyParts(this.reply);
      this.stepId = parts.length > 0 ? randomUUID() : undefined;
      await this.append([...events, ...parts.map((part) => this.replyEvent(part, parts))]);
      const calls = parts.filter((part) => part.type === 'tool-call') as Part[] & ToolCall[];
      this.unstarted = [...this.decided.splice(0), ...calls];
    });
    return this.committing;
  }

  /** Lets a call through if it is durable. */
  start({ toolCallId, toolName }: ToolCall): Answer | undefined {
    this.journal.check();
    const call = this.take(toolCallId, toolName);
    return call && this.answerFor(call, { stepId: this.stepId });
  }

  /** For a call that another tool makes. It is recorded like any other, and no model sees it. */
  async startNested(call: ToolCall): Promise<Answer> {
    const event = eventOf('assistant', contentOf({ type: 'tool-call', ...call }, []));
    await this.journal.require(() => this.append([{ ...event, ...NESTED }]));
    return this.answerFor(call, { marks: NESTED });
  }

  /** Records what the SDK made of the calls that it did not run: errors, denials and requests for approval. */
  async settle(messages: readonly Message[]): Promise<void> {
    await this.commit();
    if (this.unstarted.length === 0) return;
    const start = messages.findLastIndex((message) => message.role === 'assistant');
    const asked = partsOf(messages[start]);
    const requests = asked.filter((part) => part.type === 'tool-approval-request' && !part.isAutomatic);
    const events = this.stepId ? requests.map((part) => eventOf('assistant', contentOf(part, asked), this.stepId)) : [];
    const results = messages
      .slice(start + 1)
      .flatMap(partsOf)
      .filter((part) => part.type === 'tool-result');
    await this.journal.require(async () => {
      for (const part of results) {
        if (this.take(part.toolCallId, part.toolName))
          events.push(eventOf('tool', await this.resultOf(part), this.stepId));
      }
      this.unstarted = [];
      await this.append(events);
    });
  }

  private append(events: Fields[]): Promise<unknown> {
    const { history, journal } = this;
    const appended = journal.append(events);
    if (!events.some(({ role }) => role === 'tool')) return appended;
    return Promise.all([appended, ...history.archiveOversized(journal.run.runId)]);
  }

  private take(toolCallId?: string, toolName?: string): ToolCall | undefined {
    const index = this.unstarted.findIndex((call) => call.toolCallId === toolCallId && call.toolName === toolName);
    return index < 0 ? undefined : this.unstarted.splice(index, 1)[0];
  }

  private answerFor(call: ToolCall, { stepId, marks }: { stepId?: string; marks?: typeof NESTED }): Answer {
    const { history, journal } = this;
    const earlier = this.lastAnswerById.get(call.toolCallId);
    const { promise: recorded, resolve: done } = Promise.withResolvers<void>();
    if (!marks) this.lastAnswerById.set(call.toolCallId, recorded);
    return (output) =>
      journal
        .require(async () => {
          const content = await resultContent(history.ledger, journal.run, call, output);
          if (!marks) await earlier;
          await this.append([{ ...eventOf('tool', content, stepId), ...marks }]);
        })
        .finally(done);
  }

  private replyEvent(part: Part, parts: Part[]): Fields {
    const content = contentOf(part, parts);
    const isModelState = content.providerOptions && !part.providerExecuted && ['text', 'tool-call'].includes(part.type);
    if (isModelState) content.writtenBy = this.journal.opened.routeName;
    return eventOf('assistant', content, this.stepId);
  }

  private async inputEvents(message: Message): Promise<Fields[]> {
    const [parts, stepId] = [partsOf(message), randomUUID()];
    const contents: Content[] = [];
    for (const part of parts) {
      const isResult = message.role === 'tool' && part.type === 'tool-result';
      contents.push(isResult ? await this.resultOf(part) : contentOf(part, parts));
    }
    if (message.providerOptions && contents[0]) contents[0].messageOptions = toJson(message.providerOptions);
    return contents.map((content) => eventOf(message.role, content, stepId));
  }

  private resultOf(part: Part): Promise<Content> {
    const { history, journal } = this;
    return resultContent(history.ledger, journal.run, part as Part & ToolCall, outputToJson(part.output as ToolOutput));
  }
}
