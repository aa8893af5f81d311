import { openSession } from 'ledgerfold/ai-sdk';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { large } from '../ledger/support.js';
import {
  call,
  endings,
  expectEachToExtendTheLast,
  forEachWay,
  outputsIn,
  partsIn,
  rolesIn,
  storedOf,
  text,
  tool,
} from './support.js';

const answering = (...content) => [{ role: 'tool', content }];

forEachWay(({ way, version, scripted, turn, fresh, nextPrompt }) => {
  test('errors, invalid calls and values that are no JSON reach the model as errors', async () => {
    const { ledger, session } = fresh();
    const tools = {
      throws: tool(() => {
        throw new Error('no disk');
      }),
      big: tool(async () => 1n),
      strict: tool(() => 'ran', { inputSchema: z.object({ n: z.number() }) }),
      nothing: tool(() => {}),
    };
    const calls = [
      call('1', 'throws'),
      call('2', 'big'),
      call('3', 'strict', { n: 'x' }),
      call('4', 'strict', '{oops'),
      call('5', 'absent'),
      call('6', 'nothing'),
    ];
    const model = scripted([calls]);
    await turn(session, { model, tools, prompt: 'go' });
    const errors = [/no disk/, /BigInt/, /Invalid input/, /oops/, /absent/].map((said) => ({
      type: 'error-text',
      value: expect.stringMatching(said),
    }));
    expect(outputsIn(model.prompts[1])).toEqual([...errors, { type: 'json', value: null }]);
    expect(await storedOf(ledger, 'function_response')).toHaveLength(6);
    expect(await endings(ledger)).toEqual(['completed']);
  });

  test('input that is cut off 600 levels down is an invalid call, and a deep option does not cost a text', async () => {
    const deep = JSON.parse(`${'['.repeat(600)}${']'.repeat(600)}`);
    const toModelOutput = () => ({
      type: 'content',
      value: [{ type: 'text', text: 'kept', providerOptions: { a: { deep } } }],
    });
    const model = scripted([[call('1', 'get', `{"a":${'['.repeat(600)}`), call('2', 'get')]]);
    await turn(fresh().session, { model, tools: { get: tool(() => 1, { toModelOutput }) }, prompt: 'go' });
    expect(outputsIn(model.prompts[1])).toMatchObject([
      { type: 'error-text' },
      { type: 'content', value: [{ text: 'kept' }] },
    ]);
  });

  test('a repaired call is recorded as it ran', async () => {
    const { session } = fresh();
    const model = scripted([call('c', 'Echo', '{oops')]);
    const experimental_repairToolCall = async ({ toolCall }) => ({ ...toolCall, toolName: 'echo', input: '{"n":1}' });
    await turn(session, { model, tools: { echo: tool(({ n }) => n) }, prompt: 'go', experimental_repairToolCall });
    expect(partsIn(model.prompts[1], 'tool-call')).toMatchObject([{ toolName: 'echo', input: { n: 1 } }]);
    expect(outputsIn(model.prompts[1])).toEqual([{ type: 'json', value: 1 }]);
  });

  test('the host answers a tool without execute in the next turn, once', async () => {
    const { session } = fresh();
    const [model, tools] = [scripted([call('c', 'ask')]), { ask: tool(undefined) }];
    await turn(session, { model, tools, prompt: 'go' });
    const messages = answering({
      type: 'tool-result',
      toolCallId: 'c',
      toolName: 'ask',
      output: { type: 'text', value: 'yes' },
    });
    await turn(session, { model, tools, messages });
    expect(outputsIn(model.prompts[1])).toEqual([{ type: 'text', value: 'yes' }]);
    await expect(turn(session, { model, tools, messages })).rejects.toThrow(
      /No tool call .* waits for the tool-result "c"/,
    );
  });

  test('a call that the host passes over has no result, even when its id is used again', async () => {
    const { session } = fresh();
    const [model, tools] = [
      scripted([call('c', 'ask'), call('c', 'echo')]),
      { ask: tool(undefined), echo: tool(() => 'later') },
    ];
    for (const prompt of ['go', 'never mind']) await turn(session, { model, tools, prompt });
    expectEachToExtendTheLast(model.prompts);
    expect(outputsIn(model.prompts[2]).map((output) => output.value)).toEqual([
      expect.stringMatching(/No result/),
      'later',
    ]);
  });

  test('every hook that takes messages gets those that were sent', async () => {
    const { session } = fresh();
    await turn(session, { model: scripted(), prompt: 'EARLIER' });
    const seen = {};
    const hook =
      (name, result?) =>
      (...args) => {
        seen[name] = JSON.stringify(args.at(-1).messages);
        return result;
      };
    const names = ['onInputStart', 'onInputDelta', 'onInputAvailable', 'needsApproval', 'execute'];
    const streamed = [
      { type: 'tool-input-start', id: 'b', toolName: 'next' },
      { type: 'tool-input-delta', id: 'b', delta: '{bad' },
    ];
    await turn(session, {
      model: scripted([call('a', 'get'), [...(way === 'streamText' ? streamed : []), call('b', 'next', '{bad')]]),
      tools: {
        get: tool(() => large('SECRET')),
        next: tool(undefined, Object.fromEntries(names.map((name) => [name, hook(name, false)]))),
      },
      prompt: 'go',
      experimental_repairToolCall: hook('repair', call('b', 'next')),
      experimental_onToolCallStart: hook('start'),
      experimental_onToolCallFinish: hook('finish'),
    });
    const called = names.filter((name) => way === 'streamText' || name !== 'onInputDelta');
    for (const name of [...called, 'repair', 'start', 'finish']) {
      expect(seen[name], name).toMatch(/EARLIER.*archived_tool_result/);
      expect(seen[name], name).not.toContain('SECRET line 1199');
    }
  });

  test('tool values do not pass through the built-in parser, which can return a wrong key', async () => {
    const { ledger, session } = fresh();
    const [input, output] = ['{"in\\n":"\ud800"}', { 'out\n': 1 }];
    const parse = JSON.parse;
    const faulty = vi.spyOn(JSON, 'parse').mockImplementation((json, reviver) => {
      return parse(json.replace(/^{"(in|out)\\n"/, '{"wrong"'), reviver);
    });
    onTestFinished(() => faulty.mockRestore());
    await turn(session, {
      model: scripted([call('c', 'get', input)]),
      tools: { get: tool(() => output) },
      prompt: 'go',
    });
    expect((await storedOf(ledger, 'function_call'))[0].args).toEqual({ 'in\n': '\ud800' });
    expect((await storedOf(ledger, 'function_response'))[0].result).toEqual(output);
  });

  test("a provider's call that an earlier turn left unanswered is sent only if the host answers that turn", async () => {
    const { ledger, session } = fresh();
    const tools = { ask: tool(undefined) };
    const reply = [call('p', 'web', {}, { providerExecuted: true, dynamic: true }), call('c', 'ask')];
    await turn(session, { model: scripted([reply]), tools, prompt: 'go' });
    await ledger.copySession('s', { sessionId: 'copy' });
    const callsIn = (prompt) => partsIn(prompt, 'tool-call').map((part) => part.toolCallId);

    const resumed = scripted([call('d', 'get')]);
    await turn(openSession(ledger, 'copy'), { model: resumed, tools: { get: tool(() => 1) }, messages: [] });
    expect(resumed.prompts.map(callsIn)).toEqual([['c'], ['c', 'd']]);
    expectEachToExtendTheLast([...resumed.prompts, await nextPrompt(openSession(ledger, 'copy'))]);

    const answered = scripted();
    const result = { type: 'tool-result', toolCallId: 'c', toolName: 'ask', output: { type: 'text', value: 'yes' } };
    await turn(session, { model: answered, tools, messages: answering(result) });
    expect(callsIn(answered.prompts[0])).toEqual(['p', 'c']);
  });

  test('approvals outlive a restart, and run a tool once', async () => {
    const { ledger, session } = fresh();
    const execute = vi.fn(({ file }) => `removed ${file}`);
    const inputSchema = z.object({
      file: z.string().transform((file) => `/${file}`),
      force: z.boolean().default(false),
    });
    const model = scripted([['a', 'b', 'c'].map((file) => call(file, 'remove', { file }))]);
    const options = {
      model,
      tools: { remove: tool(execute, { inputSchema, needsApproval: true }) },
      experimental_toolApprovalSecret: 'secret',
    };
    const { content } = await turn(session, { ...options, prompt: 'tidy up' });
    const [yes, no] = content.filter((part) => part.type === 'tool-approval-request');
    expect(execute).not.toHaveBeenCalled();

    const answers = answering(
      { type: 'tool-approval-response', approvalId: yes.approvalId, approved: true },
      { type: 'tool-approval-response', approvalId: no.approvalId, approved: false, reason: 'keep it' },
    );
    await turn(openSession(ledger, 's'), {
      ...options,
      messages: [...answers, { role: 'user', content: 'carefully' }],
    });
    expect(rolesIn(model.prompts[1])).toEqual(['user', 'assistant', 'tool', 'user']);
    expect(outputsIn(model.prompts[1])).toEqual([
      { type: 'text', value: 'removed /a' },
      { type: 'execution-denied', reason: 'keep it' },
      { type: 'execution-denied' },
    ]);
    await expect(turn(session, { ...options, messages: answers })).rejects.toThrow(/No tool call/);
    expect(execute).toHaveBeenCalledTimes(1);
    expectEachToExtendTheLast([...model.prompts, await nextPrompt(session)]);
  });

  test.runIf(version === 7)('automatic approvals and denials are recorded by their outcome', async () => {
    const { session } = fresh();
    const model = scripted([[call('a', 'safe'), call('b', 'risky')]]);
    const tools = { safe: tool(() => 'ran'), risky: tool(() => 'ran') };
    await turn(session, {
      model,
      tools,
      prompt: 'go',
      toolApproval: { safe: 'approved', risky: { type: 'denied', reason: 'no' } },
    });
    expect(outputsIn(model.prompts[1])).toEqual([
      { type: 'text', value: 'ran' },
      { type: 'execution-denied', reason: 'no' },
    ]);
  });

  test("a provider's own tool is replayed whole inside the model's message", async () => {
    const { session } = fresh();
    const result = { pages: ['x'.repeat(20_000)] };
    const own = { providerExecuted: true, dynamic: true };
    const reply = [
      call('p', 'web', { q: 1 }, own),
      { type: 'tool-result', toolCallId: 'p', toolName: 'web', result, ...own },
      text('found'),
    ];
    await turn(session, { model: scripted([reply]), prompt: 'search' });
    expect((await nextPrompt(session))[1].content).toEqual([
      { type: 'tool-call', toolCallId: 'p', toolName: 'web', input: { q: 1 }, providerExecuted: true },
      { type: 'tool-result', toolCallId: 'p', toolName: 'web', output: { type: 'json', value: result } },
      text('found'),
    ]);
  });

  test("an approval of a provider's own tool goes back to the provider", async () => {
    const { session } = fresh();
    const model = scripted([
      [
        call('p', 'mcp', {}, { providerExecuted: true, dynamic: true }),
        { type: 'tool-approval-request', approvalId: 'ask', toolCallId: 'p' },
      ],
    ]);
    await turn(session, { model, prompt: 'go' });
    const response = { type: 'tool-approval-response', approvalId: 'ask', approved: true };
    await turn(session, { model, messages: answering(response) });
    expect(model.prompts[1].slice(1)).toMatchObject([
      { content: [{ toolCallId: 'p' }] },
      { role: 'tool', content: [response] },
    ]);
  });

  test('toModelOutput runs once and decides what is stored, while the host gets the output itself', async () => {
    const { ledger, session } = fresh();
    const toModelOutput = vi.fn(({ output }) => ({ type: 'text', value: output.name }));
    const model = scripted([call('c', 'user')]);
    const { steps } = await turn(session, {
      model,
      tools: { user: tool(() => ({ name: 'Ada', id: 7n }), { toModelOutput }) },
      prompt: 'go',
    });
    expect(steps[0].toolResults[0].output).toEqual({ name: 'Ada', id: 7n });
    expect(outputsIn(model.prompts[1])).toEqual([{ type: 'text', value: 'Ada' }]);
    expect(await storedOf(ledger, 'function_response')).toMatchObject([{ result: 'Ada' }]);
    expect(toModelOutput).toHaveBeenCalledTimes(1);
  });

  test('a streaming tool keeps its progress, and its last value or its error is the result', async () => {
    const { session } = fresh();
    async function* work({ fails }) {
      yield 'started';
      if (fails) throw new Error('broke');
      yield 'finished';
    }
    const model = scripted([call('a', 'work'), call('b', 'work', { fails: true })]);
    const { parts } = await turn(session, { model, tools: { work: tool((input) => work(input)) }, prompt: 'go' });
    expect(outputsIn(model.prompts[2])).toEqual([
      { type: 'text', value: 'finished' },
      { type: 'error-text', value: 'broke' },
    ]);
    if (way === 'streamText')
      expect(parts.filter((part) => part.preliminary).map((part) => part.output)).toEqual([
        'started',
        'finished',
        'started',
      ]);
  });

  test('a call that no model made is recorded before it runs, and stays out of prompts', async () => {
    const { ledger, session } = fresh();
    let given = {};
    const tools = {
      inner: tool(async () => (await storedOf(ledger, 'function_call')).length),
      outer: tool((_, options) => given.inner.execute({}, { ...options, toolCallId: 'nested' })),
    };
    const model = scripted([call('c', 'outer')]);
    await turn(session, {
      model,
      tools,
      prompt: 'go',
      experimental_onStart: (event) => {
        given = event.tools;
      },
    });
    expect(outputsIn(model.prompts[1])).toEqual([{ type: 'json', value: 2 }]);
    expect((await storedOf(ledger, 'function_response')).map((content) => content.id)).toEqual(['nested', 'c']);
  });
});
