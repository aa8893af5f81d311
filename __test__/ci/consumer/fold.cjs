const assert = require('node:assert/strict');

/** Replaces one tool result through the given copy of the package, and throws unless the fold shows it. */
exports.foldOnce = ({ buildModelProjectionTransition, reduceEffectiveModelProjections }, label) => {
  const ids = { sessionId: 'session', invocationId: 'invocation', runId: 'run', turnId: 'turn' };
  const text = `${label} `.repeat(2000);
  const sourceProjection = { version: 1, kind: 'text', text };
  const replacement = { version: 1, kind: 'text', text: `shortened ${label}` };
  const content = {
    kind: 'function_response',
    id: 'call',
    name: 'Read',
    result: text,
    modelProjection: sourceProjection,
  };
  const event = { id: 'event', ...ids, ts: 1, partial: false, role: 'tool', author: 'tool', content };
  const transition = buildModelProjectionTransition({
    sessionId: ids.sessionId,
    target: { runtimeEventId: event.id, part: 'tool_result', toolCallId: 'call', toolName: 'Read' },
    sourceProjection,
    replacement,
    now: 2,
  });

  const { events, applied } = reduceEffectiveModelProjections([event], [transition]);
  assert.deepEqual(applied, [transition]);
  assert.deepEqual(events[0].content.modelProjection, replacement);
  return events[0].content.modelProjection.text;
};
