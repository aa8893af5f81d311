import { expect, test } from 'vitest';
import { Assembly } from '../../dist/ai-sdk/prompt.js';
import { begin, open, seeded, toolCall, toolResult } from '../ledger/support.js';

test('a prompt and the ledger leave the same calls unanswered, whatever ids are reused', async () => {
  const [ledger, { below, pick }] = [open(), seeded(6)];
  const assembly = new Assembly();
  let [calls, unanswered] = [0, 0];
  for (let turn = 0; turn < 60; turn++) {
    const run = await begin(ledger, `t${turn}`);
    async function add(event, role, stepId, type) {
      const { id, content } = await run.append(event);
      const part = { type, toolCallId: content.id, toolName: content.name };
      assembly.add({ eventId: id, turnId: run.turnId, role, stepId, part });
    }
    for (let stepsLeft = below(3); stepsLeft >= 0; stepsLeft--) {
      const [stepId, ids] = [`step${calls}`, Array.from({ length: 1 + below(5) }, () => pick(['a', 'b', 'c']))];
      for (const id of ids) await add(toolCall(id, `tool${calls++}`), 'assistant', stepId, 'tool-call');
      // The SDK takes a further step only when every call has its result.
      for (const left = stepsLeft > 0 ? 0 : below(ids.length + 1); ids.length > left;) {
        await add(toolResult(ids.splice(below(ids.length), 1)[0], 'ok'), 'tool', stepId, 'tool-result');
      }
    }
    await ledger.recoverInvocation('s', run.invocationId);
    const unknown = (await ledger.readRuntimeEvents('s', run.runId)).filter(({ content }) => content?.isError);
    expect(assembly.prompt(run.turnId).waiting.map(({ part }) => part.toolName)).toEqual(
      unknown.map(({ content }) => content.name),
    );
    unanswered += unknown.length;
  }
  expect(unanswered).toBeGreaterThan(30);
});
