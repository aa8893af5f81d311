/** Wraps a tool so that it runs only once its call is durable, and returns only once its result is. */

import type { Answer, Recorder } from './recorder.js';
import { outputToJson } from './results.js';
import { defaultOutput, errorText, type HookInput, type Tool, type ToolOutput } from './sdk.js';

const isStreamed = (value: unknown): value is AsyncIterable<unknown> =>
  typeof (value as AsyncIterable<unknown> | undefined)?.[Symbol.asyncIterator] === 'function';

/** Puts the messages that the model was sent in place of the SDK's own list, which holds archived bodies whole. */
export type AsSent = <Input extends HookInput>(input: Input) => Input;

/** The tool's hooks that take messages, `execute` apart. */
function hooksOf(tool: Tool, asSent: AsSent): Tool {
  const { needsApproval } = tool;
  const hooks: Tool = {};
  if (typeof needsApproval === 'function')
    hooks.needsApproval = (input, options) => needsApproval.call(tool, input, asSent(options));
  for (const name of ['onInputStart', 'onInputDelta', 'onInputAvailable'] as const) {
    if (tool[name]) hooks[name] = (options) => tool[name]?.(asSent(options));
  }
  return hooks;
}

export function recorded(toolName: string, tool: Tool, recorder: Recorder, asSent: AsSent): Tool {
  const { execute, toModelOutput } = tool;
  const hooked = { ...tool, ...hooksOf(tool, asSent) };
  if (!execute) return hooked;
  /** The SDK asks again for what has been recorded, and the host's function may be costly or not repeatable. */
  const shown = new Map<string, ToolOutput>();

  const wrapper: Tool['execute'] = (input, options) => {
    const call = { toolCallId: options.toolCallId, toolName, input };

    async function finish(answer: Answer, running: () => unknown): Promise<unknown> {
      let output: unknown;
      let json: ToolOutput;
      try {
        output = await running();
        const forModel = await toModelOutput?.call(tool, { toolCallId: call.toolCallId, input, output });
        if (forModel) shown.set(call.toolCallId, forModel);
        json = outputToJson(forModel ?? defaultOutput(output));
      } catch (error) {
        await answer({ type: 'error-text', value: errorText(error) });
        throw error;
      }
      await answer(json);
      return output;
    }

    async function* relay(answer: Answer, outputs: AsyncIterable<unknown>) {
      let last: unknown;
      try {
        for await (last of outputs) yield last;
      } catch (error) {
        await finish(answer, () => Promise.reject(error));
      }
      await finish(answer, () => last);
    }

    function run(answer: Answer): unknown {
      try {
        const running = execute?.call(tool, input, asSent(options));
        return isStreamed(running) ? relay(answer, running) : finish(answer, () => running);
      } catch (error) {
        return finish(answer, () => Promise.reject(error));
      }
    }

    // The SDK tells a streaming tool by what `execute` returns at once, so the commit is awaited in a hook before it.
    const answer = recorder.start(call);
    if (answer) return run(answer);
    return recorder.commit().then(async () => lastOf(run(recorder.start(call) ?? (await recorder.startNested(call)))));
  };

  if (!toModelOutput) return { ...hooked, execute: wrapper };
  return {
    ...hooked,
    execute: wrapper,
    toModelOutput: (result) => shown.get(result.toolCallId) ?? toModelOutput.call(tool, result),
  };
}

async function lastOf(running: unknown): Promise<unknown> {
  if (!isStreamed(running)) return running;
  let last: unknown;
  for await (const output of running) last = output;
  return last;
}
