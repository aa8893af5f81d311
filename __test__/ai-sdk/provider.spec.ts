import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { openSession } from 'ledgerfold/ai-sdk';
import { expect, onTestFinished, test } from 'vitest';
import { large, open, scratchPath } from '../ledger/support.js';
import { expectEachToExtendTheLast, forEachWay, tool } from './support.js';

const usage = { input_tokens: 1, output_tokens: 1 };

/** The server-sent events that make up a message of the Messages API. */
function eventsOf({ content, stop_reason, ...message }) {
  const blocks = content.flatMap((block, index) => {
    const deltas = {
      text: [{ type: 'text_delta', text: block.text }],
      thinking: [
        { type: 'thinking_delta', thinking: block.thinking },
        { type: 'signature_delta', signature: block.signature },
      ],
      tool_use: [{ type: 'input_json_delta', partial_json: JSON.stringify(block.input) }],
    }[block.type];
    return [
      { type: 'content_block_start', index, content_block: { ...block, text: '', thinking: '', input: {} } },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
  });
  return [
    { type: 'message_start', message },
    ...blocks,
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ];
}

/** A loopback server that answers each request with the content that `reply` gives. */
async function serve(reply) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const content = reply(body, requests.push(body));
    const stop_reason = content.at(-1).type === 'tool_use' ? 'tool_use' : 'end_turn';
    const message = { id: 'msg', type: 'message', role: 'assistant', model: body.model, content, stop_reason, usage };
    response.setHeader('content-type', body.stream ? 'text/event-stream' : 'application/json');
    response.end(
      body.stream
        ? eventsOf(message)
            .map((event) => `data: ${JSON.stringify(event)}\n\n`)
            .join('')
        : JSON.stringify(message),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, baseURL: `http://127.0.0.1:${server.address().port}` };
}

forEachWay(({ version, createAnthropic, turn }) => {
  test("Anthropic's provider sends requests that extend one another, with signatures, images and whole pairs", async () => {
    const use = (id, name, input = {}) => ({ type: 'tool_use', id, name, input });
    const thinking = { type: 'thinking', thinking: 'Let me look.', signature: 'signed' };
    const { requests, baseURL } = await serve(({ messages }, count) => {
      if (count === 1) return [thinking, use('log', 'log', { z: 1, a: 2 }), use('shot', 'shot'), use('cut', 'cut')];
      if (count > 2) return [{ type: 'text', text: 'Found it.' }];
      return [
        use('read', 'read_archive', {
          ref: JSON.parse(messages[2].content[0].content).resourceRef,
          search: 'log line 777',
        }),
      ];
    });
    const anthropic = createAnthropic({ baseURL, apiKey: 'unused' });
    const data = 'iVBORw0KGgoAAA==';
    const image = version === 6 ? { type: 'image-data', data } : { type: 'file', data: { type: 'data', data } };
    const tools = {
      log: tool(() => large('log')),
      shot: tool(() => 0, {
        toModelOutput: () => ({ type: 'content', value: [{ ...image, mediaType: 'image/png' }] }),
      }),
      cut: tool(() => 'half \ud83d'),
    };
    const path = scratchPath();
    for (const modelId of ['claude-sonnet-4-5', 'claude-sonnet-4-5', 'claude-haiku-4-5']) {
      const ledger = open(path);
      const { text } = await turn(openSession(ledger, 's'), { model: anthropic(modelId), tools, prompt: 'Look' });
      expect(text).toBe('Found it.');
      ledger.close();
    }

    const sent = requests.map((request) => request.messages);
    expectEachToExtendTheLast(sent.slice(0, 4));
    expect(new Set(requests.map((request) => JSON.stringify(request.tools))).size).toBe(1);
    expect(requests[0].tools.at(-1)).toMatchObject({ name: 'read_archive', input_schema: { required: ['ref'] } });
    expect(sent[3][1].content[0]).toEqual(thinking);
    expect(sent[3][2].content).toMatchObject([
      { tool_use_id: 'log', content: expect.stringContaining('log line 0') },
      { tool_use_id: 'shot', content: [{ type: 'image', source: { data } }] },
      { tool_use_id: 'cut', content: 'half \ufffd' },
    ]);
    expect(sent[3][4].content[0].content).toContain('log line 777');
    expect(JSON.stringify(sent)).not.toContain('log line 1199');
    expect(JSON.stringify(sent[4])).not.toContain('signed');
  });
});
