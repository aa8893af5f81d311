// The workload as an agent lives it: turns of steps, each a reply that ends in a tool call, and that tool's output.
import { makeSession } from './workload.mjs';

/** `count` steps of `{prompt?, said, call, output}`. A step with a `prompt` begins a turn. */
export function makeSteps(seed, count) {
  const steps = [];
  let step = { said: [] };
  for (const { role, content } of makeSession({ seed, events: count * 5 }).events) {
    if (role === 'user') step = { prompt: content.text, said: [] };
    else if (content?.kind === 'function_call') step.call = content;
    else if (role === 'model') step.said.push(content);
    else if (role === 'tool') {
      steps.push({ ...step, output: content.modelProjection.value ?? content.result.text });
      step = { said: [] };
    }
  }
  return steps.slice(0, count);
}
