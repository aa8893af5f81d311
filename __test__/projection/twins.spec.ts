// Rules that stand both in lib/, for the caller's own objects, and in Rust. fold.spec.ts has the choice of a chain.
import {
  archivedToolResultProjection,
  archiveToolResultAsTransition,
  collectStaleToolResultArchiveCandidates,
  compatibilityToolResultProjection,
  serializedToolResultProjection,
} from 'ledgerfold';
import { expect, test } from 'vitest';
import { call } from '../../dist/bridge/call.js';
import { combinations } from '../invocation/samples.js';
import { seeded } from '../ledger/support.js';
import { json, randomJson, randomString, sha256, text, toolResult } from './samples.js';

const EVERYTHING = { enabled: true, maxResultEstimatedTokens: 0.5, minRecentTurnsFull: 0 };

function randomProjection(random) {
  const words = () => randomString(random, 30);
  const image = (ref) => ({ kind: 'artifact', mediaType: 'image/png', ref: { sessionId: 'session', ...ref } });
  const part = () =>
    random.pick([
      { kind: 'text', text: words() },
      image({ kind: 'session_context', refId: `r${words()}` }),
      image({ kind: 'session_file', relativePath: 'image_1' }),
    ]);
  return random.pick([
    text(words()),
    { ...json(randomJson(random)), isError: true },
    { version: 1, kind: 'content', parts: [part(), part()] },
    { version: 1, kind: 'execution_denied', ...random.pick([{}, { reason: words() }]) },
    compatibilityToolResultProjection({ modelProjection: null }, 'session'),
  ]);
}

test("a projection's body, and the projection that holds a placeholder", async () => {
  const random = seeded(1);
  const events = Array.from({ length: 500 }, (_, index) => toolResult(`e${index}`, randomProjection(random)));
  const candidates = collectStaleToolResultArchiveCandidates(events, EVERYTHING, 1);
  expect(candidates).toHaveLength(events.length);
  const services = {
    sessionId: 'session',
    archiveToolResult: () => ({ ledger: true }),
    recordTransition() {},
    now: () => 1,
  };
  for (const candidate of candidates) {
    const body = serializedToolResultProjection(candidate.sourceProjection);
    expect([candidate.serializedResult, candidate.originalBytes]).toEqual([body, Buffer.byteLength(body)]);
    const { placeholder, transition } = await archiveToolResultAsTransition(services, candidate);
    expect(placeholder.bodySha256).toBe(sha256(body));
    expect(JSON.stringify(transition.replacement)).toBe(JSON.stringify(archivedToolResultProjection(placeholder)));
  }
});

test('which fields of a tool result decide its base', () => {
  const contents = combinations({
    providerExecuted: [undefined, false, true, 1],
    providerOutput: [undefined, null, 'output'],
    modelProjection: [undefined, null, text('stored')],
    isError: [undefined, true],
    name: ['Read', 'Write'],
    result: [undefined, 'raw', { kind: 'file_write', path: 'a', bytes: 1 }],
  });
  const failure = compatibilityToolResultProjection({ modelProjection: null }, 'session');
  for (const content of contents) {
    const whole = call('base', { ...content, sessionId: 'session' });
    const expected = whole === true ? content.modelProjection : whole === null ? failure : whole;
    expect(compatibilityToolResultProjection(content, 'session'), JSON.stringify(content)).toEqual(expected);
  }
});
