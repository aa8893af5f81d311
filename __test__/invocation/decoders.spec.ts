import {
  decodeAgentRunEvent,
  decodePersistedLegacyRunHeader,
  decodeRuntimeInvocationOpened,
  invocationOpeningFromLegacyRunHeader,
} from 'ledgerfold';
import { expect, test } from 'vitest';

const header = {
  runId: 'r',
  sessionId: 's',
  turnId: 't',
  status: 'running',
  backendKind: 'ai-sdk',
  llmConnectionId: 'c',
  llmConnectionSlug: 'slug',
  modelId: 'm',
  cwd: '/',
  permissionMode: 'ask',
  createdAt: 1,
  updatedAt: 2,
};
const opening = invocationOpeningFromLegacyRunHeader(header);
const runEvent = { type: 'note', id: 'e', runId: 'r', sessionId: 's', turnId: 't', ts: 1 };

test.each([
  [decodeRuntimeInvocationOpened, { ...opening, route: { ...opening.route, modelId: '' } }, 'opening.route.modelId'],
  [decodeRuntimeInvocationOpened, { ...opening, root: { kind: 'goal' } }, 'opening.root.goalId is missing'],
  [decodeRuntimeInvocationOpened, { ...opening, lineage: {} }, 'opening.lineage'],
  [decodeAgentRunEvent, { ...runEvent, data: [] }, 'runEvent.data must be an object'],
  [decodeAgentRunEvent, { ...runEvent, data: {}, invocationId: undefined }, 'unknown key "invocationId"'],
  [decodePersistedLegacyRunHeader, { ...header, continuationSource: {} }, 'header.continuationSource.source'],
  [decodePersistedLegacyRunHeader, { ...header, goalId: '', automationId: 'a' }, 'at most one of'],
])('a refusal names its cause (%#)', (decode, value, cause) => {
  expect(() => decode(value)).toThrow(TypeError);
  expect(() => decode(value)).toThrow(cause);
});

test('what a decoder does not check, it does not read', () => {
  const opaque = {
    get anything() {
      throw new Error('read');
    },
  };
  expect(decodeAgentRunEvent({ ...runEvent, data: opaque }).data === opaque).toBe(true);
  expect(decodePersistedLegacyRunHeader({ ...header, runComposition: opaque }).runComposition === opaque).toBe(true);
});

test('an opening that holds itself is refused', () => {
  const cyclic = { ...opening };
  cyclic.lineage = cyclic;
  expect(() => decodeRuntimeInvocationOpened(cyclic)).toThrow('opening.lineage');
});
