// Records with fixed ids, for programs that run outside the test runner.
import { createHash } from 'node:crypto';
import { buildInvocationOpenedEvent } from 'ledgerfold';

/** Every body that is archived holds this, and nothing else does. */
export const SECRET = 'archived-secret';

export const OPENING = {
  kind: 'invocation_opened',
  protocol: 'invocation_opened_v1',
  route: { provenance: 'unknown', backendKind: 'ai-sdk', llmConnectionSlug: 'local', modelId: 'model-1' },
  configuration: {
    cwd: '/',
    permissionMode: 'ask',
    collaborationMode: 'agent',
    orchestrationMode: 'default',
    orchestrationSource: 'session',
    toolMode: 'direct',
  },
  root: { kind: 'user' },
  source: { kind: 'fresh' },
};

/** Text that compresses to about half. */
export const prose = (word, lines) =>
  Array.from({ length: lines }, (_, line) => {
    const noise = createHash('sha1').update(`${word}${line}`).digest('base64');
    return `${word} says, on its line number ${line}: ${noise}`;
  }).join('\n');

/** Makes the events of one run. Each is named within it. */
export function runOf(sessionId, name, ts = 1) {
  const runId = `${sessionId}-${name}`;
  const ids = { sessionId, invocationId: runId, runId, turnId: `turn-${name}` };
  const idOf = (name) => `${runId}-${name}`;
  const event = (name, role, content, rest) => {
    const author = role === 'model' ? 'agent' : role;
    return { id: idOf(name), ...ids, ts, partial: false, role, author, content, ...rest };
  };
  return {
    ids,
    idOf,
    event,
    opened: (opening = OPENING) => buildInvocationOpenedEvent({ id: idOf('opened'), run: ids, openedAt: ts, opening }),
    said: (name, text) => event(name, 'user', { kind: 'text', text }),
    called: (id) => event(`${id}-call`, 'model', { kind: 'function_call', id, name: 'Read', args: { path: id } }),
    answered: (id, text, changes) => {
      const [result, modelProjection] = [{}, { version: 1 }].map((own) => ({ ...own, kind: 'text', text }));
      return event(id, 'tool', { kind: 'function_response', id, name: 'Read', result, modelProjection, ...changes });
    },
    ended: () => event('ended', 'system', undefined, { status: 'completed', actions: { endInvocation: true } }),
    noted: (id, type, data) => ({ type, id, runId, sessionId, turnId: ids.turnId, ts, data }),
    append: (ledger, ...events) => Promise.all(events.map((one) => ledger.appendRuntimeEvent(sessionId, runId, one))),
    archive: (ledger, runtimeEventId) => ledger.archive(sessionId, { runId, runtimeEventId }),
  };
}
