// An agent whose history survives a restart, and whose 20,000-line tool result never floods its prompt.
// Run it with `node examples/agent.mjs`. It needs `ai` and `zod`, and no API key.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateText, isStepCount, tool } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { Ledger } from 'ledgerfold';
import { openSession } from 'ledgerfold/ai-sdk';
import { z } from 'zod';

// For a real model, change this line: `const model = anthropic('claude-sonnet-4-5')`, from @ai-sdk/anthropic.
const model = scriptedModel();

const log = Array.from({ length: 20_000 }, (_, line) =>
  line === 13_370 ? 'ERROR disk full on /var/cache' : `step ${line} ok`,
).join('\n');
const tools = {
  read_log: tool({ description: 'Reads the build log', inputSchema: z.object({}), execute: async () => log }),
};

/** Each question opens the ledger anew, as a restarted process would. */
async function ask(path, prompt) {
  console.log(`\n> ${prompt}`);
  const ledger = Ledger.open(path);
  const generate = openSession(ledger, 'build-42').wrap(generateText);
  const { text } = await generate({ model, tools, prompt, stopWhen: isStepCount(10) });
  ledger.close();
  console.log(text);
}

const folder = mkdtempSync(join(tmpdir(), 'ledgerfold-agent-'));
console.log(`The build log has ${log.length} characters.`);
await ask(join(folder, 'agent.db'), 'Why did the build fail?');
await ask(join(folder, 'agent.db'), 'What did I ask you before the restart?');
rmSync(folder, { recursive: true });

/** Stands in for a model. Like one, it knows only what its prompt holds. */
function scriptedModel() {
  const say = (text) => ({ type: 'text', text });
  const call = (toolName, input) => ({
    type: 'tool-call',
    toolCallId: toolName,
    toolName,
    input: JSON.stringify(input),
  });

  function replyTo(prompt) {
    const { toolName, output } = prompt.at(-1).content[0];
    if (prompt.length === 1) return call('read_log', {});
    if (toolName === 'read_log') return call('read_archive', { ref: output.value.resourceRef, search: 'ERROR' });
    if (toolName === 'read_archive')
      return say(`The log says: ${output.value.matches[0].excerpt.match(/ERROR[^\\]*/)}`);
    return say(`You asked: ${prompt[0].content[0].text}`);
  }

  return new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const part = replyTo(prompt);
      console.log(
        `  [a prompt of ${JSON.stringify(prompt).length} characters, answered with ${part.toolName ?? 'text'}]`,
      );
      const finishReason = { unified: part.toolName ? 'tool-calls' : 'stop' };
      return { content: [part], finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
    },
  });
}
