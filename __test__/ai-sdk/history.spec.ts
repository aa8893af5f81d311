import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { openSession } from 'ledgerfold/ai-sdk';
import { expect, test } from 'vitest';
import { begin, large, open, recordData, say, scratchPath, toolCall, toolResult } from '../ledger/support.js';
import {
  call,
  chunksOf,
  endings,
  expectEachToExtendTheLast,
  finishOf,
  forEachWay,
  outputsIn,
  partsIn,
  rolesIn,
  storedOf,
  text,
  thought,
  tool,
} from './support.js';

forEachWay(({ name, way, version, scripted, turn, fresh, nextPrompt }) => {
  test('over 50 steps with a restart midway, each prompt extends the last and holds no archived body', async () => {
    const path = scratchPath();
    const tools = {
      read: tool(({ step }) =>
        step % 3 ? { zebra: step, at: new Date(0), gone: undefined } : `${large(step)} SECRET`,
      ),
    };
    const half = (from) => [
      ...Array.from({ length: 24 }, (_, index) => [
        thought('hm', `sig${from + index}`),
        call('c', 'read', { step: from + index, a: 1 }),
      ]),
      text('pausing'),
    ];
    const model = scripted([...half(0), ...half(24)]);
    for (const prompt of ['start', 'go on']) {
      const ledger = open(path);
      expect((await turn(openSession(ledger, 's'), { model, tools, prompt, system: 'Be brief' })).text).toBe('pausing');
      ledger.close();
    }
    expect(model.prompts).toHaveLength(50);
    expectEachToExtendTheLast(model.prompts);
    const last = model.prompts[49];
    expect(JSON.stringify(last)).not.toContain('SECRET');
    expect(partsIn(last, 'reasoning')).toHaveLength(48);
    expect(outputsIn(last)[0].value.preview).toContain('0 line 0');
    expect(outputsIn(last)[1]).toEqual({ type: 'json', value: { at: '1970-01-01T00:00:00.000Z', zebra: 1 } });
    const ledger = open(path);
    expect(await endings(ledger)).toEqual(['completed', 'completed']);
    expect(await ledger.verify()).toMatchObject({ ok: true });
  });

  test('a turn killed inside a tool is recovered on request, and its unarchived result is not sent', async () => {
    const path = scratchPath();
    const content = [thought('plan', 'sig'), call('a', 'read'), call('b', 'deploy')];
    const reply = JSON.stringify({ content, chunks: chunksOf(content), finish: finishOf(content) });
    const child = spawnSync(process.execPath, [join(import.meta.dirname, 'crash.mjs'), path, name, way, reply]);
    expect(child.signal, String(child.stderr)).toBe('SIGKILL');

    const ledger = open(path);
    const [session, model] = [openSession(ledger, 's'), scripted()];
    await expect(turn(session, { model, prompt: 'too soon' })).rejects.toMatchObject({ code: 'LEDGER_CONFLICT' });
    expect([await session.recover(), await session.recover()]).toEqual([true, false]);
    await turn(session, { model, messages: [] });
    const [prompt] = model.prompts;
    expect(rolesIn(prompt)).toEqual(['user', 'assistant', 'tool']);
    expect(prompt[1].content[0]).toEqual({
      type: 'reasoning',
      text: 'plan',
      providerOptions: { mock: { signature: 'sig' } },
    });
    expect(outputsIn(prompt)).toMatchObject([
      { value: { kind: 'maka.archived_tool_result' } },
      { type: 'error-text', value: expect.stringMatching(/unknown/i) },
    ]);
    expect(JSON.stringify(prompt)).not.toContain('SECRET');
    expect(await endings(ledger)).toEqual(['failed', 'aborted', 'completed']);
  });

  test('the opening and the input are durable before the provider is called, and the reply before its tool runs', async () => {
    const path = scratchPath();
    const [ledger, witness, seen] = [open(path), open(path, { readOnly: true }), []];
    const look = async () =>
      seen.push((await witness.readSessionRuntimeEvents('s')).map((event) => event.content.kind).join());
    const model = scripted([() => look().then(() => [text('on it'), call('c', 'look')])]);
    await turn(openSession(ledger, 's'), { model, tools: { look: tool(look) }, prompt: 'hi' });
    expect(seen).toEqual(['invocation_opened,text', 'invocation_opened,text,text,function_call']);
  });

  test('results follow the order of their calls, whichever ends first and however ids are reused', async () => {
    const { session } = fresh();
    const wait = tool(({ ms }) => new Promise((resolve) => setTimeout(resolve, ms, `waited ${ms}`)));
    const batch = (...calls) => calls.map(([id, ms]) => call(id, 'wait', { ms }));
    const model = scripted([batch(['a', 20], ['b', 0]), batch(['a', 21], ['a', 1], ['b', 2])]);
    await turn(session, { model, tools: { wait }, prompt: 'go' });
    const prompt = await nextPrompt(session);
    expect(partsIn(prompt, 'tool-call').map((part) => part.input.ms)).toEqual([20, 0, 21, 1, 2]);
    expect(outputsIn(prompt).map((output) => output.value)).toEqual([20, 0, 21, 1, 2].map((ms) => `waited ${ms}`));
  });

  test('reasoning and the state that names it go only to the provider and model that wrote them', async () => {
    const { session } = fresh();
    const own = { provider: 'one', modelId: 'large' };
    const reply = [thought('private', 'sig'), text('public', { providerMetadata: { mock: { itemId: 'item' } } })];
    await turn(session, { model: scripted([reply], own), prompt: 'think' });
    for (const other of [
      { ...own, modelId: 'small' },
      { ...own, provider: 'two' },
    ]) {
      expect((await nextPrompt(session, other))[1].content).toEqual([{ type: 'text', text: 'public' }]);
    }
    expect((await nextPrompt(session, own))[1].content).toEqual([
      { type: 'reasoning', text: 'private', providerOptions: { mock: { signature: 'sig' } } },
      { type: 'text', text: 'public', providerOptions: { mock: { itemId: 'item' } } },
    ]);
  });

  test.each([false, true])(
    'a model that prepareStep picks gets only its own reasoning (with messages: %s)',
    async (givesMessages) => {
      const { ledger, session } = fresh();
      const first = scripted([[thought('first', 's1'), call('a', 'noop')]], { modelId: 'first' });
      const second = scripted([[thought('second', 's2'), call('b', 'noop')]], { modelId: 'second' });
      const prepareStep = ({ stepNumber, messages }) =>
        stepNumber === 1 ? { model: second, messages: givesMessages ? messages : undefined } : undefined;
      await turn(session, { model: first, tools: { noop: tool(() => 1) }, prompt: 'go', prepareStep });
      const thoughts = (prompt) => partsIn(prompt, 'reasoning').map((part) => part.text);
      expect(
        [second.prompts[0], first.prompts[1], await nextPrompt(session, { modelId: 'second' })].map(thoughts),
      ).toEqual([[], ['first'], ['second']]);
      const runs = (await ledger.listSessionInvocations('s')).slice(0, 3);
      expect(runs.map((run) => run.opening.route.modelId)).toEqual(['first', 'second', 'first']);
      expect(new Set(runs.map((run) => run.turnId)).size).toBe(1);
    },
  );

  test('images and files of users and tools come back after a restart', async () => {
    const { ledger, session } = fresh();
    const png = Buffer.from('89504e470d0a1a0a0000', 'hex');
    const data = png.toString('base64');
    const item = (mediaType, type) =>
      version === 6 ? { type, mediaType, data } : { type: 'file', mediaType, data: { type: 'data', data } };
    const contents = {
      common: [text('a shot'), item('image/png', 'image-data')],
      rare: [item('image/tiff', 'image-data'), text('and'), item('application/pdf', 'file-data')],
    };
    const shoot = tool(({ kind }) => kind, {
      toModelOutput: ({ output }) => ({ type: 'content', value: contents[output] }),
    });
    const url = new URL('https://example.invalid/a.pdf');
    const content = [
      text('see'),
      { type: 'file', data: png, mediaType: 'image/png' },
      { type: 'file', data: url, mediaType: 'application/pdf' },
    ];
    const model = scripted([[call('a', 'shoot', { kind: 'common' }), call('b', 'shoot', { kind: 'rare' })]]);
    await turn(session, { model, tools: { shoot }, messages: [{ role: 'user', content }] });

    const prompt = await nextPrompt(openSession(ledger, 's'));
    expectEachToExtendTheLast([...model.prompts, prompt]);
    expect(partsIn(prompt, 'file').map((part) => part.data)).toEqual(
      version === 6
        ? [data, url]
        : [
            { type: 'data', data },
            { type: 'url', url },
          ],
    );
    const [common, rare] = outputsIn(prompt).map((output) => output.value);
    expect(common).toEqual(contents.common);
    expect(rare.map((part) => part.text ?? part.data.data ?? part.data)).toEqual([data, 'and', data]);
    expect(await ledger.listArtifacts('s')).toMatchObject([{ kind: 'image', sizeBytes: png.length }]);
  });

  test('large text beside an image is archived before it is sent, and the image is still shown', async () => {
    const data = '89504e470d0a1a0a';
    const image =
      version === 6
        ? { type: 'image-data', mediaType: 'image/png', data }
        : { type: 'file', mediaType: 'image/png', data: { type: 'data', data } };
    const shoot = tool(() => 'shot', {
      toModelOutput: () => ({ type: 'content', value: [text(`${large('tree')} the end`), image] }),
    });
    const model = scripted([[call('a', 'shoot')]]);
    await turn(fresh().session, { model, tools: { shoot }, prompt: 'look' });
    const [placeholder, shown] = outputsIn(model.prompts[1])[0].value;
    expect([JSON.parse(placeholder.text).preview, shown]).toEqual([expect.stringContaining('tree'), image]);
    expect(placeholder.text).not.toContain('the end');
  });

  test("a withheld result of the provider's is not sent", async () => {
    const { ledger, session } = fresh();
    const run = await begin(ledger, 't');
    const ran = { providerExecuted: true };
    await run.append({ ...toolCall('c'), content: { ...toolCall('c').content, ...ran } });
    const { id } = await run.append({
      ...toolResult('c', '', 'Read', { ...ran, providerOutput: 'secret', modelProjection: undefined }),
      role: 'model',
    });
    await run.end('completed');
    expect(JSON.stringify(await nextPrompt(session))).toContain('secret');
    await recordData(ledger, run, { runtimeEventId: id, part: 'tool_result', transition: {} });
    expect(JSON.stringify(await nextPrompt(session))).not.toContain('secret');
  });

  test('a lone surrogate is stored exactly and sent well-formed', async () => {
    const { ledger, session } = fresh();
    const outputs = ['cut \ud83d', { 'key \udc00': ['\ud800'] }, `\ud83d${large('big')}`];
    const model = scripted([outputs.map((_, index) => call(`c${index}`, 'get', { index }))]);
    await turn(session, { model, tools: { get: tool(({ index }) => outputs[index]) }, prompt: 'half \ud83d' });
    expect((await storedOf(ledger, 'function_response')).map((content) => content.result)).toEqual(outputs);
    expect(
      outputsIn(model.prompts[1])
        .slice(0, 2)
        .map((output) => output.value),
    ).toEqual(['cut \ufffd', { 'key \ufffd': ['\ufffd'] }]);
    expect(JSON.stringify(model.prompts[1])).not.toMatch(/(?<!\\)\\ud[89a-f]/);
  });

  test('a history given as messages keeps its messages apart, with their options', async () => {
    const { session } = fresh();
    const providerOptions = { mock: { cache: true } };
    const messages = [
      { role: 'system', content: 'rules' },
      { role: 'user', content: [text('one'), text('two')], providerOptions },
      { role: 'user', content: [text('three')] },
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'c', toolName: 'old', input: { a: 1 } }] },
      {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId: 'c', toolName: 'old', output: { type: 'text', value: 'ok' } }],
      },
    ];
    await turn(session, { model: scripted(), messages, allowSystemInMessages: true });
    expect((await nextPrompt(session)).slice(0, 5)).toEqual(messages);
  });

  test("another writer's half pairs are mended or left out", async () => {
    const { ledger, session } = fresh();
    const run = await begin(ledger, 'old');
    const search = { role: 'model', author: 'agent', content: { ...toolCall('p').content, providerExecuted: true } };
    for (const event of [say('hi'), toolResult('orphan', 'lost'), search, toolCall('never')]) await run.append(event);
    await run.end('failed');
    const prompt = await nextPrompt(session);
    expect(rolesIn(prompt)).toEqual(['user', 'assistant', 'tool', 'user']);
    expect(partsIn(prompt, 'tool-call').map((part) => part.toolCallId)).toEqual(['never']);
  });
});
