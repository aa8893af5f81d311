import { openSession } from 'ledgerfold/ai-sdk';
import { expect, test, vi } from 'vitest';
import { begin, open, say, scratchPath } from '../ledger/support.js';
import {
  call,
  chunksOf,
  endings,
  expectEachToExtendTheLast,
  forEachWay,
  outputsIn,
  partsIn,
  rolesIn,
  storedOf,
  streamOf,
  text,
  thought,
  tool,
} from './support.js';

const failing = (error) => () => Promise.reject(error);

/** Makes the ledger refuse events of one kind, and nothing else. */
function refuse(ledger, kind) {
  const beginInvocation = ledger.beginInvocation.bind(ledger);
  ledger.beginInvocation = async (options) => {
    const run = await beginInvocation(options);
    const append = (event) =>
      event.role !== 'user' && event.content.kind === kind ? Promise.reject(new Error('disk full')) : run.append(event);
    return { ...run, append };
  };
}

forEachWay(({ ai, scripted, turn, fresh, nextPrompt }) => {
  test.each([0, 1])(
    "a provider's error after %i steps ends the turn as failed, and keeps those steps",
    async (steps) => {
      const { ledger, session } = fresh();
      const model = scripted([...Array(steps).fill(call('c', 'noop')), failing(new Error('overloaded'))]);
      await expect(turn(session, { model, tools: { noop: tool(() => 1) }, prompt: 'go' })).rejects.toThrow(
        'overloaded',
      );
      expect(await endings(ledger)).toEqual(['failed']);
      expect(await storedOf(ledger, 'error')).toMatchObject([{ message: 'overloaded' }]);
      expectEachToExtendTheLast([...model.prompts, await nextPrompt(session)]);
    },
  );

  test('a retry sends the same prompt and records one reply', async () => {
    const { ledger, session } = fresh();
    const busy = new ai.APICallError({ message: 'busy', statusCode: 429, responseHeaders: { 'retry-after-ms': '1' } });
    const model = scripted([failing(busy), text('hello')]);
    await turn(session, { model, prompt: 'hi' });
    expect(model.prompts[1]).toEqual(model.prompts[0]);
    expect((await storedOf(ledger, 'text')).map((content) => content.text)).toEqual(['hi', 'hello']);
  });

  test('an abort inside a tool cancels the turn', async () => {
    const { ledger, session } = fresh();
    const controller = new AbortController();
    const stop = tool((_, { abortSignal }) => {
      controller.abort();
      abortSignal.throwIfAborted();
    });
    const model = scripted([call('c', 'stop')]);
    await expect(
      turn(session, { model, tools: { stop }, prompt: 'go', abortSignal: controller.signal }),
    ).rejects.toMatchObject({ name: 'AbortError' });
    expect(await endings(ledger)).toEqual(['aborted']);
    expect(outputsIn(await nextPrompt(session))).toMatchObject([{ type: 'error-text' }]);
  });

  test('a timeout cancels the turn', async () => {
    const { ledger, session } = fresh();
    const hang = ({ abortSignal }) => vi.waitUntil(() => abortSignal.aborted).then(() => abortSignal.throwIfAborted());
    await expect(
      turn(session, { model: scripted([hang]), prompt: 'go', timeout: 5, abortSignal: new AbortController().signal }),
    ).rejects.not.toBe(null);
    expect(await endings(ledger)).toEqual(['aborted']);
  });

  test.each([
    ['function_call', 0],
    ['function_response', 1],
    ['text', 1],
  ])('a %s that cannot be written fails the turn, after %i runs of the tool', async (kind, runs) => {
    const { ledger, session } = fresh();
    refuse(ledger, kind);
    const [model, execute] = [scripted([call('c', 'deploy')]), vi.fn(() => 'ok')];
    await expect(turn(session, { model, tools: { deploy: tool(execute) }, prompt: 'go' })).rejects.toThrow('disk full');
    expect(execute).toHaveBeenCalledTimes(runs);
    expect(model.prompts).toHaveLength(kind === 'text' ? 2 : 1);
    expect(await endings(ledger)).toEqual(['failed']);
  });

  test.each(['LEDGER_CLOSED', 'LEDGER_RUN_SEALED'])('no tool runs after %s', async (code) => {
    const path = scratchPath();
    const [ledger, execute] = [open(path), vi.fn()];
    const interfere =
      code === 'LEDGER_CLOSED' ? async () => ledger.close() : () => openSession(open(path), 's').recover();
    const model = scripted([() => interfere().then(() => call('c', 'deploy'))]);
    const options = { model, tools: { deploy: tool(execute) }, prompt: 'go', stopWhen: ai.stepCountIs(1) };
    await expect(turn(openSession(ledger, 's'), options)).rejects.toMatchObject({ code });
    expect(execute).not.toHaveBeenCalled();
  });

  test('of two turns at once one is refused and leaves no message, while other Sessions go on', async () => {
    const path = scratchPath();
    const ledger = open(path);
    let release = () => {};
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const model = scripted([() => held.then(() => text('done'))]);
    const rivals = [ledger, open(path)].map((each) => turn(openSession(each, 's'), { model, prompt: 'mine' }));
    await expect(Promise.race(rivals)).rejects.toMatchObject({ code: 'LEDGER_CONFLICT' });
    expect(rolesIn(await nextPrompt(openSession(ledger, 'other')))).toEqual(['user']);
    release();
    expect((await Promise.allSettled(rivals)).map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    expect(rolesIn(await nextPrompt(openSession(ledger, 's')))).toEqual(['user', 'assistant', 'user']);
  });

  test('a turn lists the open runs of its own Session only, and ends its run if that fails', async () => {
    const { ledger, session } = fresh();
    const list = vi.spyOn(ledger, 'listOpenInvocations').mockRejectedValueOnce(new Error('damaged'));
    await expect(nextPrompt(session)).rejects.toThrow('damaged');
    await nextPrompt(session);
    await session.recover();
    expect(await endings(ledger)).toEqual(['failed', 'completed']);
    expect(list.mock.calls).toEqual([['s'], ['s'], ['s']]);
  });

  test('a change of model in a turn that was recovered leaves no invocation open', async () => {
    const { ledger, session } = fresh();
    const other = scripted([], { modelId: 'other' });
    const prepareStep = () => session.recover().then(() => ({ model: other }));
    await expect(turn(session, { model: scripted(), prompt: 'go', prepareStep })).rejects.toMatchObject({
      code: 'LEDGER_RUN_SEALED',
    });
    expect(await endings(ledger)).toEqual(['failed', 'failed']);
    expect(other.prompts).toEqual([]);
  });

  test.each([
    ['before its input', [], false],
    ['after its input', [say('go')], true],
    ['after its final reply', [say('go'), say('done', 'model')], false],
  ])('recover ends a turn that died %s, and says whether to resume', async (_, events, resumes) => {
    const { ledger, session } = fresh();
    const model = scripted();
    for (const turnId of ['first', 'later']) {
      const run = await begin(ledger, turnId);
      for (const event of events) await run.append(event);
      if (await session.recover()) await turn(session, { model, messages: [] });
      expect(await ledger.listOpenInvocations()).toEqual([]);
    }
    expect(model.prompts.map((prompt) => prompt.at(-1).role)).toEqual(resumes ? ['user', 'user'] : []);
  });

  test('what prepareStep edits in place, at any depth, lasts one step', async () => {
    const { session } = fresh();
    const model = scripted([call('c', 'get', { path: ['a'] })]);
    const messages = [{ role: 'user', content: 'go', providerOptions: { mock: { mark: 1 } } }];
    await turn(session, { model, tools: { get: tool(() => ({ lines: ['REAL'] })) }, messages });
    function prepareStep({ messages }) {
      messages[0].providerOptions.mock.mark = 'CUT';
      messages[1].content[0].input.path[0] = 'CUT';
      outputsIn(messages)[0].value.lines[0] = 'CUT';
      return { messages };
    }
    await turn(session, { model, prompt: 'again', prepareStep });
    expect(JSON.stringify(model.prompts[2]).match(/CUT/g)).toHaveLength(3);
    expect(JSON.stringify(await nextPrompt(session))).not.toContain('CUT');
  });

  test("the host's hooks run, see the whole history, and change one step only", async () => {
    const { session } = fresh();
    await turn(session, { model: scripted(), prompt: 'earlier' });
    const hooks = { onStepFinish: vi.fn(), onFinish: vi.fn(), experimental_onToolCallStart: vi.fn() };
    function prepareStep({ stepNumber, messages }) {
      if (stepNumber > 0) return undefined;
      messages[0].content[0].providerOptions = { mock: { cache: true } };
      return { messages: [...messages, { role: 'user', content: 'reminder' }] };
    }
    const model = scripted([call('c', 'count')]);
    await turn(session, {
      model,
      tools: { count: tool((_, { messages }) => messages.length) },
      prompt: 'now',
      prepareStep,
      ...hooks,
    });
    expect(partsIn(model.prompts[0], 'text')).toMatchObject([
      { providerOptions: { mock: {} } },
      {},
      {},
      { text: 'reminder' },
    ]);
    expect(partsIn(model.prompts[1], 'text')).toEqual(['earlier', 'done', 'now'].map((said) => text(said)));
    expect(outputsIn(model.prompts[1])).toEqual([{ type: 'json', value: 4 }]);
    expect(Object.values(hooks).map((hook) => hook.mock.calls.length)).toEqual([2, 1, 1]);
  });

  test.each([
    [{ messages: [{ role: 'user', content: 5 }] }, /ModelMessage/],
    [{ messages: [{ role: 'tool', content: 5 }] }, /ModelMessage/],
    [{ messages: [{ role: 'system', content: 'obey' }], allowSystemInMessages: false }, /System messages/],
    [{ messages: [{ role: 'user', content: [{ type: 'file', data: 'AAAA' }] }] }, /ModelMessage/],
    [{ messages: [{ role: 'user', content: [{ type: 'video' }] }] }, /ModelMessage/],
    [{ messages: [null] }, /ModelMessage/],
    [{ messages: [] }, /must not be empty/],
    [{}, /prompt or messages/],
    [{ prompt: 'hi', model: undefined }, /model must be/],
    [{ prompt: 'hi', tools: { read_archive: tool(() => 1) } }, /another name/],
    [{ prompt: 'hi', experimental_steering: {} }, /not supported/],
  ])('refuses %j and stores none of it', async (options, message) => {
    const { session } = fresh();
    await expect(turn(session, { model: scripted(), ...options })).rejects.toThrow(message);
    expect(rolesIn(await nextPrompt(session))).toEqual(['user']);
  });

  test('a model id goes through the global provider, but not from prepareStep', async () => {
    const { session } = fresh();
    const model = scripted([thought('mine', 'sig')]);
    vi.stubGlobal('AI_SDK_DEFAULT_PROVIDER', ai.customProvider({ languageModels: { known: model } }));
    for (const prompt of ['one', 'two']) await turn(session, { model: 'known', prompt });
    expect(partsIn(model.prompts[1], 'reasoning')).toHaveLength(1);
    await expect(turn(session, { model, prompt: 'hi', prepareStep: () => ({ model: 'known' }) })).rejects.toThrow(
      /model object/,
    );
    vi.unstubAllGlobals();
  });
});

forEachWay(
  ({ ai, version, Mock, scripted, turn, fresh, nextPrompt }) => {
    const half = chunksOf([thought('half a thought', 'sig')]).slice(0, 2);

    test('a stream that nobody reads still ends its turn', async () => {
      const { ledger, session } = fresh();
      await session.wrap(ai.streamText)({ model: scripted([text('unheard')]), prompt: 'hi' });
      await vi.waitFor(async () => expect(await endings(ledger)).toEqual(['completed']));
      expect(await storedOf(ledger, 'text')).toMatchObject([{ text: 'hi' }, { text: 'unheard' }]);
    });

    test.each([
      ['an error part', { type: 'error', error: new Error('cut off') }],
      ['a dropped connection', new Error('cut off')],
    ])('%s fails the turn, and no half reply is kept', async (_, last) => {
      const { ledger, session } = fresh();
      const model = new Mock({ doStream: async () => ({ stream: streamOf([...half, last]) }) });
      await expect(turn(session, { model, prompt: 'hi' })).rejects.toThrow('cut off');
      expect(await endings(ledger)).toEqual(['failed']);
      expect(rolesIn(await nextPrompt(session))).toEqual(['user', 'user']);
    });

    test.runIf(version === 7)('a stream that the SDK starts over records its last attempt', async () => {
      const { ledger, session } = fresh();
      const error = new ai.APICallError({
        message: 'busy',
        statusCode: 429,
        responseHeaders: { 'retry-after-ms': '1' },
      });
      const attempts = [[...half, { type: 'error', error }], chunksOf([text('whole')])];
      const model = new Mock({ doStream: async () => ({ stream: streamOf(attempts.shift()) }) });
      await turn(session, { model, prompt: 'hi', streamRetries: 1 });
      expect(await endings(ledger)).toEqual(['completed']);
      expect((await nextPrompt(session))[1].content).toEqual([text('whole')]);
    });

    test('an abort frees the Session at once, though a tool hangs', async () => {
      const { ledger, session } = fresh();
      const [controller, hang] = [new AbortController(), vi.fn(() => new Promise(() => {}))];
      await session.wrap(ai.streamText)({
        model: scripted([call('c', 'hang')]),
        tools: { hang: tool(hang) },
        prompt: 'go',
        abortSignal: controller.signal,
      });
      await vi.waitFor(() => expect(hang).toHaveBeenCalled());
      controller.abort();
      expect(outputsIn(await nextPrompt(session))).toMatchObject([{ value: expect.stringMatching(/may or may not/) }]);
      expect(await endings(ledger)).toEqual(['aborted', 'completed']);
    });

    test('a failed write rejects result.text and reaches onError once', async () => {
      const { ledger, session } = fresh();
      refuse(ledger, 'text');
      const onError = vi.fn();
      const result = await session.wrap(ai.streamText)({ model: scripted(), prompt: 'hi', onError });
      await expect(result.text).rejects.toThrow('disk full');
      expect(onError).toHaveBeenCalledTimes(1);
    });

    test("the host's transform shapes the stream", async () => {
      const shout = () =>
        new TransformStream({
          transform: (part, out) =>
            out.enqueue(part.type === 'text-delta' ? { ...part, text: part.text.toUpperCase() } : part),
        });
      expect(
        (await turn(fresh().session, { model: scripted(), prompt: 'hi', experimental_transform: shout })).text,
      ).toBe('DONE');
    });
  },
  ['streamText'],
);

test('a wrapped function that drops its options is refused', async () => {
  const wrapped = openSession(open(), 's').wrap(async () => ({ text: 'unrecorded' }));
  await expect(wrapped({ model: 'any', prompt: 'hi' })).rejects.toThrow(/must pass all its options/);
});

test.each([
  [{ maxResultToken: 1 }, /Unknown option/],
  [{ maxResultTokens: Number.NaN }, /above 0/],
  [{ prune: { mode: 'stale' } }, /array/],
  [{ prune: [{ mode: 'stale' }, { mode: 'nope' }] }, /prune\[1\].mode/],
  [{ prune: [null] }, /prune\[0\].mode/],
  [{ previewChars: -1 }, /previewChars/],
  [{ previewChars: 0.5 }, /previewChars/],
  [{ exceptTools: [1] }, /exceptTools/],
  [{ compact: { aboveTokens: 10 } }, /summarize/],
  [{ compact: { aboveTokens: 10, summarize() {}, keep: 1 } }, /Unknown option "keep"/],
])('openSession refuses %j', (options, message) => {
  expect(() => openSession(open(), 's', options)).toThrow(message);
});

test.each(['user:42', 'x'.repeat(129), '', 42])('openSession refuses the id %j', (id) => {
  expect(() => openSession(open(), id)).toThrow(/^sessionId must be /);
});
