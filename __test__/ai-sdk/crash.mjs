// Runs a turn with two parallel tools, and is killed inside the second once the first one's result is durable.
import { Ledger } from 'ledgerfold';
import { openSession } from 'ledgerfold/ai-sdk';
import { z } from 'zod';

const [path, sdkName, way, reply] = process.argv.slice(2);
const ai = await import(sdkName);
const ledger = Ledger.open(path);
const { content, chunks, finish } = JSON.parse(reply);

const model = {
  specificationVersion: 'v3',
  provider: 'mock-provider',
  modelId: 'mock-model-id',
  supportedUrls: {},
  doGenerate: async () => ({ content, ...finish, warnings: [] }),
  doStream: async () => ({ stream: ReadableStream.from(chunks) }),
};

async function die() {
  const hasResult = (events) => events.some((event) => event.content?.kind === 'function_response');
  while (!hasResult(await ledger.readSessionRuntimeEvents('s')));
  process.kill(process.pid, 'SIGKILL');
}

const tools = {
  read: { inputSchema: z.object({}), execute: () => `${'filler\n'.repeat(9000)}SECRET` },
  deploy: { inputSchema: z.object({}), execute: die },
};
// Archiving is off, which leaves what a crash between storing a result and archiving it would.
await openSession(ledger, 's', { maxResultTokens: Infinity }).wrap(ai[way])({ model, tools, prompt: 'ship it' });
