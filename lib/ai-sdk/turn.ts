/** One call of `generateText` or `streamText`, from its opening to its terminal event. */

import type { Audience, History } from './history.js';
import { type Input, newMessages, readInput } from './input.js';
import { Journal } from './journal.js';
import { deepCopy } from './json.js';
import { READ_TOOL, readTool } from './read-tool.js';
import { Recorder } from './recorder.js';
import { overhear } from './reply.js';
import { routeName, routeOf } from './route.js';
import {
  type CallOptions,
  type Message,
  type Model,
  type StepInput,
  type StepSettings,
  withoutReasoning,
} from './sdk.js';
import { drain, endWithStream, type StreamResult } from './stream.js';
import { type AsSent, recorded } from './tools.js';

export async function runTurn(history: History, call: (options: CallOptions) => unknown, options: CallOptions) {
  checkCall(options);
  const messages = newMessages(options);
  const journal = await Journal.begin(history.ledger, history.sessionId, routeOf(options.model));
  try {
    const input = await readInput(
      messages,
      async () => (await history.read(audience(journal, options.model))).prompt.waiting,
    );
    const turn = new Turn(history, journal, options, input);
    const result = await call(turn.sdkOptions());
    if (isStream(result)) drain(result, journal);
    else await turn.finish();
    return result;
  } catch (error) {
    const isAbort = options.abortSignal?.aborted || ['AbortError', 'TimeoutError'].includes((error as Error)?.name);
    await journal.end(isAbort ? 'cancelled' : 'failed', error);
    throw error;
  }
}

function checkCall(options: CallOptions): void {
  if (typeof options !== 'object' || options === null) throw new TypeError('options must be an object');
  if (options.tools?.[READ_TOOL])
    throw new TypeError(`tools.${READ_TOOL} is the adapter's own. Give yours another name`);
  if (options.experimental_steering)
    throw new TypeError('experimental_steering is not supported: its messages would not be recorded');
}

function isStream(result: unknown): result is StreamResult {
  return typeof result === 'object' && result !== null && 'consumeStream' in result;
}

function audience({ opened }: Journal, model: Model | string): Audience {
  const takesFiles = typeof model === 'string' || !['v2', 'v3'].includes(model.specificationVersion);
  return { context: opened.context, turnId: opened.run.turnId, routeName: opened.routeName, takesFiles };
}

class Turn {
  private readonly recorder: Recorder;
  /** The messages of the current step. */
  private sent?: Message[];
  private lastFinishReason?: string;

  constructor(
    private readonly history: History,
    private readonly journal: Journal,
    private readonly options: CallOptions,
    private readonly input: Input,
  ) {
    this.recorder = new Recorder(history, journal, input);
  }

  /** The host's options, with our hooks in front of its own. Each version of the SDK ignores the other's names. */
  sdkOptions(): CallOptions {
    const { options, recorder, history } = this;
    const tools = Object.entries({ ...options.tools, [READ_TOOL]: readTool(history.ledger, history.sessionId) });
    const asSent: AsSent = (input) => (this.sent ? { ...input, messages: this.sent } : input);
    const repair = options.repairToolCall ?? options.experimental_repairToolCall;
    const repairToolCall: typeof repair =
      repair &&
      (async (failed) => {
        const repaired = await repair(asSent(failed));
        if (repaired) recorder.repair(failed.toolCall, repaired);
        return repaired;
      });
    const onToolExecutionStart: CallOptions['onToolExecutionStart'] = async (event) => {
      await recorder.commit();
      await (options.onToolExecutionStart ?? options.experimental_onToolCallStart)?.(asSent(event));
    };
    const onStepEnd: CallOptions['onStepEnd'] = async (step) => {
      this.lastFinishReason = step.finishReason;
      // What a provider sent before it broke off may be half a signed block.
      if (step.finishReason !== 'error') await recorder.settle(step.response.messages);
      await (options.onStepEnd ?? options.onStepFinish)?.(step);
    };
    return {
      ...options,
      prompt: undefined,
      messages: this.input.forSdk,
      // The SDK judges the input's system messages. The history's were allowed when they came.
      allowSystemInMessages: this.input.messages.some(({ role }) => role === 'system')
        ? options.allowSystemInMessages
        : true,
      tools: Object.fromEntries(tools.map(([name, tool]) => [name, recorded(name, tool, recorder, asSent)])),
      prepareStep: (step) => this.prepareStep(step),
      repairToolCall,
      experimental_repairToolCall: repairToolCall,
      onToolExecutionStart,
      experimental_onToolCallStart: onToolExecutionStart,
      experimental_onToolCallFinish: (event) => options.experimental_onToolCallFinish?.(asSent(event)),
      onStepEnd,
      onStepFinish: onStepEnd,
      experimental_transform: [options.experimental_transform ?? [], () => endWithStream(this.journal, options)].flat(),
    };
  }

  async finish(): Promise<void> {
    if (!this.sent) throw new TypeError('the wrapped function must pass all its options to generateText or streamText');
    await this.journal.end(this.lastFinishReason === 'error' ? 'failed' : 'completed', 'the reply ended with an error');
  }

  private async prepareStep(step: StepInput): Promise<StepSettings> {
    const { options, journal } = this;
    if (step.stepNumber === 0) await this.recorder.settle(step.messages);
    let messages = await this.messagesFor(step.model);
    const prepare = options.prepareStep ?? options.experimental_prepareStep;
    // Parts are shared between steps, and hosts like to edit them in place.
    if (prepare) messages = deepCopy(messages);
    const settings = (await prepare?.({ ...step, messages })) ?? {};

    const isOwnModel = [undefined, step.model, options.model].includes(settings.model);
    const model = isOwnModel ? step.model : settings.model;
    if (typeof model !== 'object')
      throw new TypeError('prepareStep must return a model object, such as gateway(id), not an id');
    const route = routeOf(isOwnModel ? options.model : model);
    this.sent = settings.messages ?? messages;
    if (routeName(route) !== journal.opened.routeName) {
      await journal.reroute(route);
      this.sent = settings.messages?.map(withoutReasoning) ?? (await this.messagesFor(step.model));
    }
    return {
      ...settings,
      model: overhear(model, (reply) => this.recorder.hear(reply)),
      messages: this.sent,
      activeTools: this.activeTools(settings, this.sent),
    };
  }

  private async messagesFor(model: Model): Promise<Message[]> {
    this.journal.check();
    const { messages } = await this.history.promptFor(audience(this.journal, model), this.options.abortSignal);
    if (messages.length === 0) throw new TypeError('messages must not be empty, since the Session is');
    return messages;
  }

  /** The read tool goes with any other tool or result from the first step on, so that the list of tools stays cached. */
  private activeTools(settings: StepSettings, messages: Message[]): readonly string[] | undefined {
    const { tools = {}, activeTools, experimental_activeTools } = this.options;
    const chosen = settings.activeTools ?? activeTools ?? experimental_activeTools;
    if (chosen) return chosen.length > 0 ? [...chosen, READ_TOOL] : chosen;
    return Object.keys(tools).length > 0 || messages.some(({ role }) => role === 'tool') ? undefined : [];
  }
}
