// Rules that stand both in lib/, for the drop-in functions, and in Rust, for the store.
import {
  compatibleProviderReasoningReplayEventIds,
  historyCompactSourceDigest,
  isSessionInlineInvocation,
  isTerminalRuntimeEvent,
  runtimeEventInvocationOpening,
} from 'ledgerfold';
import { expect, test } from 'vitest';
import { call } from '../../dist/bridge/call.js';
import { combinations, event } from './samples.js';

function expectAgreement(inputs, inTypeScript, inRust) {
  for (const input of inputs) expect(inRust(input), JSON.stringify(input)).toBe(inTypeScript(input));
  expect(new Set(inputs.map(inTypeScript)).size).toBeGreaterThan(1);
}

test('which events are terminal', () => {
  const events = combinations({
    status: [undefined, null, 'streaming', 'completed', 'failed', 'aborted', 'cancelled', 'paused'],
    actions: [undefined, null, {}, { endInvocation: true }, { endInvocation: false }, { endInvocation: 1 }],
    partial: [true, false],
  });
  expectAgreement(events, isTerminalRuntimeEvent, (input) => call('isTerminal', input));
});

test('which events are openings', () => {
  const events = combinations({ content: [undefined, null, { kind: 'text' }, { kind: 'invocation_opened' }] });
  const isOpening = (input) => runtimeEventInvocationOpening(input) !== undefined;
  expectAgreement(events, isOpening, (input) => call('isOpening', input));
});

test('which invocations are inline', () => {
  const openings = combinations({
    source: combinations({ kind: ['fresh', 'continuation', 'handoff'] }),
    lineage: [undefined, ...combinations({ parentRunId: [undefined, '', 'p'], agentId: [undefined, '', 'a'] })],
  });
  expectAgreement(openings, isSessionInlineInvocation, (input) => call('isInline', input));
});

test('whose reasoning a route may be shown', () => {
  const routes = { providerStateIdentity: [undefined, '', 'one', 'two'], modelId: ['m', 'M'] };
  const pairs = combinations({
    route: combinations({ provenance: ['runtime', 'unknown'], ...routes }),
    target: combinations({ provenance: ['runtime'], ...routes }),
  });
  const isAdmitted = ({ route, target: { providerStateIdentity, modelId } }) => {
    const invocations = [{ runId: 'r', opening: { route } }];
    return compatibleProviderReasoningReplayEventIds([event('e')], invocations, providerStateIdentity, modelId).has(
      'e',
    );
  };
  expectAgreement(pairs, isAdmitted, ({ route, target }) => call('isSameRoute', { route }, { route: target }));
});

test('which body of a tool result is digested', () => {
  const contents = combinations({
    kind: ['function_response', 'text'],
    result: [null, 'raw'],
    modelProjection: [undefined, null, { version: 1, kind: 'text', text: 'shown' }],
    providerOutput: [undefined, null, 'theirs'],
    providerExecuted: [undefined, false, true],
  });
  const histories = contents.map((content) => [event('e', { content })]);
  expectAgreement(histories, historyCompactSourceDigest, (input) => call('sourceDigest', input));
});
