// What the adapter adds to a step of a 2,000-event Session: beside the SDK alone on the very same prompts.
import { generateText, isStepCount, jsonSchema, streamText } from 'ai';
import { Ledger } from 'ledgerfold';
import { openSession } from 'ledgerfold/ai-sdk';
import { freshSeed, median } from '../measure.mjs';
import { makeSteps } from '../steps.mjs';
import { scratchPath } from '../stored.mjs';

const [EVENTS, STEPS_A_TURN, ROUNDS, TARGET_MS] = [2000, 10, 12, 1];
const finish = { finishReason: { unified: 'tool-calls' }, usage: { inputTokens: {}, outputTokens: {} } };

/** Plays `steps` as one turn, and gives the times from each model call to the next, by `now`. */
async function play(call, steps, input, now = () => performance.now()) {
  const calledAt = [];
  function reply() {
    const { said, call } = steps[calledAt.push(now()) - 1];
    const parts = said.map(({ kind, text }) => ({ type: kind === 'thinking' ? 'reasoning' : 'text', text }));
    return [...parts, { type: 'tool-call', toolCallId: call.id, toolName: 'run', input: JSON.stringify(call.args) }];
  }
  const chunksOf = ({ type, text, ...rest }, id) =>
    text === undefined
      ? { type, ...rest }
      : ['start', 'delta', 'end'].map((phase) => ({
          type: `${type}-${phase}`,
          id,
          ...(phase === 'delta' && { delta: text }),
        }));
  const model = {
    specificationVersion: 'v4',
    provider: 'bench',
    modelId: 'bench',
    supportedUrls: {},
    doGenerate: async () => ({ content: reply(), warnings: [], ...finish }),
    doStream: async () => ({
      stream: ReadableStream.from([...reply().flatMap(chunksOf), { type: 'finish', ...finish }]),
    }),
  };
  const tools = { run: { inputSchema: jsonSchema({}), execute: () => steps[calledAt.length - 1].output } };
  await (await call({ model, tools, stopWhen: isStepCount(steps.length), ...input })).text;
  return calledAt.slice(1).map((time, index) => time - calledAt[index]);
}

/** Adds up the time during which a write is outstanding: an append, or the archiving that shares its commit. */
function timeWrites(ledger) {
  const clock = { ms: 0 };
  let [outstanding, since] = [0, 0];
  const [beginInvocation, prune] = [ledger.beginInvocation.bind(ledger), ledger.prune.bind(ledger)];
  async function timed(write) {
    if (outstanding++ === 0) since = performance.now();
    await write();
    if (--outstanding === 0) clock.ms += performance.now() - since;
  }
  ledger.prune = (...args) => timed(() => prune(...args));
  ledger.beginInvocation = async (options) => {
    const run = await beginInvocation(options);
    return { ...run, append: (event) => timed(() => run.append(event)) };
  };
  return clock;
}

async function measure(call) {
  const steps = makeSteps(freshSeed(), 1000);
  const ledger = Ledger.open(scratchPath());
  const durable = openSession(ledger, 's').wrap(call);
  while ((await ledger.readSessionRuntimeEvents('s')).length < EVENTS)
    await play(durable, steps.splice(0, 20), { prompt: 'go' });

  const writes = timeWrites(ledger);
  const samples = { alone: [], adapted: [], writes: [] };
  let history;
  const keepingHistory = (options) =>
    call({
      ...options,
      prepareStep: async (step) => {
        const settings = await options.prepareStep(step);
        if (step.stepNumber === 0) history = settings.messages;
        return settings;
      },
    });
  const adapted = openSession(ledger, 's').wrap(keepingHistory);
  for (let round = 0; round < ROUNDS; round++) {
    const [turn, before] = [steps.splice(0, STEPS_A_TURN), writes.ms];
    samples.adapted.push(...(await play(adapted, turn, { prompt: 'go' }, () => performance.now() - writes.ms)));
    samples.writes.push((writes.ms - before) / STEPS_A_TURN);
    samples.alone.push(...(await play(call, turn, { messages: history })));
  }
  ledger.close();
  const added = median(samples.adapted.map((time, index) => time - samples.alone[index]));
  const rounded = (ms) => Number(ms.toFixed(2));
  return {
    'SDK alone': rounded(median(samples.alone)),
    'durable writes': rounded(median(samples.writes)),
    'added beyond them': rounded(added),
    [`under ${TARGET_MS} ms`]: added < TARGET_MS ? 'met' : 'MISSED',
  };
}

console.log(`\nMedian ms a step of a Session of ${EVENTS} events`);
console.table({ generateText: await measure(generateText), streamText: await measure(streamText) });
