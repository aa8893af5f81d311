import { openSession } from 'ledgerfold/ai-sdk';
import { expect, test, vi } from 'vitest';
import { large, recordData } from '../ledger/support.js';
import {
  call,
  endings,
  expectEachToExtendTheLast,
  forEachWay,
  outputsIn,
  rolesIn,
  text,
  thought,
  tool,
} from './support.js';

const isArchived = (output) => JSON.stringify(output).includes('maka.archived_tool_result');

forEachWay(({ way, scripted, turn, fresh, nextPrompt }) => {
  /** A turn whose one tool gives `output`. Gives what the model is shown of it. */
  async function shownOf(session, output, name = 'get') {
    const model = scripted([call('c', name)]);
    await turn(session, { model, tools: { [name]: tool(() => output) }, prompt: 'get it' });
    return outputsIn(model.prompts[1]).at(-1);
  }

  /** Has the model call the read tool, following `nextOffset` to the end. Gives the replies. */
  async function readOn(session, request) {
    const step = ({ prompt }) => {
      const offset = prompt.at(-1).role === 'tool' ? outputsIn(prompt).at(-1).value.nextOffset : null;
      return prompt.at(-1).role === 'tool' && !offset
        ? text('done')
        : call('r', 'read_archive', { ...request, offset });
    };
    const model = scripted(Array(99).fill(step));
    await turn(session, { model, prompt: 'read it' });
    return outputsIn(model.prompts.at(-1).slice(model.prompts[0].length));
  }

  test('pages and matches are whole, bounded after escaping, and never archived', async () => {
    const { session } = fresh({
      maxResultTokens: 100,
      prune: [{ mode: 'active', maxCurrentResultEstimatedTokens: 10 }],
    });
    const body = `${'"\\\u0001😀'.repeat(60)}needle`.repeat(45);
    const {
      value: { resourceRef: ref, preview },
    } = await shownOf(session, body);
    expect(JSON.stringify(body).startsWith(preview)).toBe(true);
    const pages = await readOn(session, { ref, limit: 1e9 });
    expect(JSON.parse(pages.map((page) => page.value.text).join(''))).toBe(body);
    const found = await readOn(session, { ref, search: 'needle' });
    expect(new Set(found.flatMap((reply) => reply.value.matches.map((match) => match.offset))).size).toBe(45);
    for (const { value } of [...pages, ...found]) expect(JSON.stringify(value).length).toBeLessThanOrEqual(8000);
  });

  test("the read tool names a wrong request, and cannot reach another Session's archive", async () => {
    const { ledger, session } = fresh();
    const ref = (await shownOf(session, large('mine'))).value.resourceRef;
    expect(await readOn(session, { ref, limit: -1 })).toMatchObject([
      { type: 'error-text', value: expect.stringMatching(/limit/) },
    ]);
    expect(await readOn(openSession(ledger, 'other'), { ref })).toMatchObject([{ type: 'error-text' }]);
  });

  test('the read tool is offered beside any active tool, and not to a plain chat', async () => {
    const tools = { a: tool(() => 1), b: tool(() => 1) };
    const model = scripted();
    for (const options of [{}, { tools }, { tools, activeTools: ['b'] }, { tools, activeTools: [] }]) {
      await turn(fresh().session, { model, prompt: 'hi', ...options });
    }
    const calls = way === 'streamText' ? model.doStreamCalls : model.doGenerateCalls;
    expect(calls.map((options) => (options.tools ?? []).map(({ name }) => name).join())).toEqual([
      '',
      'a,b,read_archive',
      'b,read_archive',
      '',
    ]);
  });

  test('JSON past the limits of a projection is kept as text', async () => {
    const { session } = fresh();
    for (const levels of [300, 1500]) {
      const deep = `${'['.repeat(levels)}${']'.repeat(levels)}`;
      expect(await shownOf(session, JSON.parse(deep))).toEqual({ type: 'text', value: deep });
    }
    const { value } = await shownOf(session, [...Array(30_000).keys(), 'needle']);
    expect((await readOn(session, { ref: value.resourceRef, search: 'needle' }))[0].value.matches).toHaveLength(1);
  });

  test.runIf(way === 'generateText')('past 16 MiB the model gets the start, and the ledger all of it', async () => {
    const { ledger, session } = fresh();
    const body = 'start '.padEnd(17 * 2 ** 20, 'x');
    const { preview } = (await shownOf(session, body)).value;
    const [artifact] = await ledger.listArtifacts('s');
    expect(preview).toMatch(new RegExp(`${artifact.id}.*start xxx`));
    expect(artifact.sizeBytes).toBe(body.length);
  });

  test('lowering the limit archives older results, and raising it brings none back', async () => {
    const { ledger, session } = fresh({ exceptTools: ['spared'] });
    await shownOf(session, 'x'.repeat(6000));
    await shownOf(session, large('spared'), 'spared');
    const archivedAt = async (maxResultTokens) =>
      outputsIn(await nextPrompt(openSession(ledger, 's', { maxResultTokens, exceptTools: ['spared'] }))).map(
        isArchived,
      );
    expect([await archivedAt(2048), await archivedAt(500), await archivedAt(Infinity)]).toEqual([
      [false, false],
      [true, false],
      [true, false],
    ]);
  });

  test('no prompt is sent when archiving fails', async () => {
    const { ledger, session } = fresh({ maxResultTokens: Infinity });
    await shownOf(session, large('whole'));
    ledger.prune = () => Promise.reject(new Error('disk full'));
    const model = scripted();
    await expect(turn(openSession(ledger, 's'), { model, prompt: 'hi' })).rejects.toThrow('disk full');
    expect(model.prompts).toEqual([]);
  });

  test('an oversized error for an invalid call is archived before it is sent', async () => {
    const model = scripted([call('c', 'get', `{${large('not JSON')}`)]);
    await turn(fresh().session, { model, tools: { get: tool(() => 1) }, prompt: 'go' });
    expect(outputsIn(model.prompts[1]).map(isArchived)).toEqual([true]);
  });

  test('a stale policy shows a result in its own turn, and archives it in the next', async () => {
    const { session } = fresh({ maxResultTokens: Infinity, prune: [{ mode: 'stale' }] });
    expect((await shownOf(session, large('old'))).value).toBe(large('old'));
    expect(JSON.stringify(outputsIn(await nextPrompt(session)))).toMatch(/read_archive/);
  });

  test('compaction keeps a long turn small and its pairs whole, and its summary outlives a restart', async () => {
    const summarize = vi.fn(async () => `summary ${summarize.mock.calls.length}`);
    const { ledger, session } = fresh({ compact: { aboveTokens: 1000, summarize } });
    const model = scripted(
      Array.from({ length: 20 }, (_, step) => [call('a', 'get', { step }), call('b', 'get', { step })]),
    );
    await turn(session, {
      model,
      tools: { get: tool(({ step }) => `step ${step} `.padEnd(300, '.')) },
      prompt: 'the task',
    });
    const transcripts = summarize.mock.calls.map(([transcript]) => transcript);
    expect(transcripts).toHaveLength(3);
    expect(transcripts[0]).toMatch(/^user: the task.*get gave step 0 /s);
    expect(transcripts[1]).toMatch(/summary 1/);
    expect(Math.max(...model.prompts.map((prompt) => outputsIn(prompt).length))).toBeLessThan(14);
    const prompt = await nextPrompt(openSession(ledger, 's'));
    expect(prompt[0].content[0].text).toContain('summary 3');
    expectEachToExtendTheLast([model.prompts.at(-1), prompt]);
    for (let step = 0; step < 20; step++)
      expect(transcripts.join() + JSON.stringify(prompt)).toContain(`step ${step} `);
  });

  const image = { type: 'image-data', mediaType: 'image/png', data: 'AAAA' };
  test.each([
    ['text', [text('x'.repeat(8000))], { type: 'text', value: 'ok' }],
    ['reasoning', [thought('x'.repeat(8000), 'sig')], { type: 'text', value: 'ok' }],
    ['images', [], { type: 'content', value: [image] }],
    ['escapes', [], { type: 'text', value: '\x01'.repeat(1333) }],
  ])('steps of 2,000 tokens of %s are compacted equally often', async (_, said, output) => {
    const summarize = vi.fn(() => 'summary');
    const { session } = fresh({ compact: { aboveTokens: 9000, summarize } });
    const model = scripted(Array(13).fill([...said, call('c', 'get')]));
    await turn(session, { model, tools: { get: tool(() => 1, { toModelOutput: () => output }) }, prompt: 'go' });
    expect(summarize).toHaveBeenCalledTimes(3);
  });

  test.each([
    ['archived', (ledger, { runId }, runtimeEventId) => ledger.archive('s', { runId, runtimeEventId })],
    ['withheld', (ledger, run, runtimeEventId) => recordData(ledger, run, { runtimeEventId, part: 'tool_result' })],
  ])('a summary is dropped if a result that it covers was %s meanwhile, and the next is kept', async (_, hide) => {
    const { ledger, session } = fresh();
    await shownOf(session, large('SECRET', 100));
    await turn(session, { model: scripted([text('x'.repeat(4000))]), prompt: 'more' });
    const result = (await ledger.readSessionRuntimeEvents('s')).find(({ role }) => role === 'tool');
    const summarize = vi.fn(async (transcript) => {
      if (!transcript.includes('SECRET')) return 'clean summary';
      await hide(ledger, (await ledger.listOpenInvocations('s'))[0], result.id);
      return 'it said SECRET';
    });
    const compacting = openSession(ledger, 's', { compact: { aboveTokens: 500, summarize } });
    expect(JSON.stringify(await nextPrompt(compacting))).not.toMatch(/SECRET|clean summary/);
    expect(summarize).toHaveBeenCalledTimes(1);
    expect(JSON.stringify(await nextPrompt(compacting))).toContain('clean summary');
  });

  test('a summariser that fails fails the turn, and loses nothing', async () => {
    const { ledger, session } = fresh({
      compact: { aboveTokens: 10, summarize: () => Promise.reject(new Error('no summary')) },
    });
    await turn(session, { model: scripted(), prompt: 'a long question '.repeat(10) });
    await expect(nextPrompt(session)).rejects.toThrow('no summary');
    expect(await endings(ledger)).toEqual(['completed', 'failed']);
    expect(rolesIn(await nextPrompt(openSession(ledger, 's')))).toEqual(['user', 'assistant', 'user', 'user']);
  });
});
