import { expect, test } from 'vitest';
import { begin, open } from '../ledger/support.js';

test("a text content reads back with kind and text first, as Maka's does", async () => {
  const ledger = open();
  const run = await begin(ledger, 't');
  const content = { steering: true, text: 'go on', displayText: 'Go on', kind: 'text' };
  await run.append({ role: 'user', author: 'user', content });
  const [, event] = await ledger.readRuntimeEvents('s', run.runId);
  expect(Object.keys(event.content)).toEqual(['kind', 'text', 'displayText', 'steering']);
});
