import { createHash } from 'node:crypto';
import { collectStaleToolResultArchiveCandidates } from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { begin, large, open, toolCall, toolResult, useTool } from './support.js';

const MEDIUM = large('m', 300);
const IMAGE = {
  modelProjection: {
    version: 1,
    kind: 'content',
    parts: [
      { kind: 'artifact', mediaType: 'image/png', ref: { kind: 'session_file', sessionId: 's', relativePath: 'a' } },
    ],
  },
};

async function twoTurns() {
  const ledger = open();
  const first = await begin(ledger, 't1');
  const old = {
    large: await useTool(first, 'a', large('a')),
    medium: await useTool(first, 'b', MEDIUM),
    image: await useTool(first, 'c', '', { content: IMAGE }),
    shell: await useTool(first, 'd', large('d'), { name: 'Bash' }),
  };
  await first.append({ ...toolResult('e', large('e')), modelVisibility: 'hidden' });
  const run = await begin(ledger, 't2');
  return {
    ledger,
    old,
    recent: await useTool(run, 'f', large('f')),
    prune: (options) => ledger.prune('s', { runId: run.runId, ...options }),
  };
}

test.each([{}, { minRecentTurnsFull: 0 }, { maxResultEstimatedTokens: 500 }, { minRecentTurnsFull: 2 }])(
  "a stale prune takes what Maka's collector would: %o",
  async (policy) => {
    const { ledger, prune } = await twoTurns();
    const { events } = await ledger.readEffectiveHistory('s');
    const expected = collectStaleToolResultArchiveCandidates(events, { enabled: true, ...policy }, 4).map(
      (found) => found.runtimeEventId,
    );
    const tokens = async () => (await ledger.readModelContext('s')).estimatedTokens;
    const tokensBefore = await tokens();
    const pruned = await prune({ mode: 'stale', enabled: true, ...policy });
    expect(pruned).toEqual({
      archived: expected,
      tokensBefore,
      tokensAfter: await tokens(),
      firstChangedEventId: expected[0],
    });
    expect((await prune({ mode: 'stale', ...policy })).archived).toEqual([]);
  },
);

test('placeholders are left alone at any threshold, and so are excepted tools', async () => {
  const { old, prune } = await twoTurns();
  const options = { mode: 'stale', maxResultEstimatedTokens: 1, exceptTools: ['Bash'] };
  expect((await prune(options)).archived).toEqual([old.large.id, old.medium.id, old.image.id]);
  expect((await prune(options)).archived).toEqual([]);
});

test('an oversized prune takes every Turn but spares images', async () => {
  const { old, recent, prune } = await twoTurns();
  expect((await prune({ mode: 'oversized' })).archived).toEqual([old.large.id, old.shell.id, recent.id]);
  await expect(prune({ mode: 'oversized', minStepNumber: 1 })).rejects.toThrow(/unknown key "minStepNumber"/);
  await expect(prune({ mode: 'all' })).rejects.toThrow(/options\.mode must be "stale" or/);
});

test('an oversized prune weighs only the text beside images, and keeps them in the placeholder', async () => {
  const ledger = open();
  const run = await begin(ledger, 't');
  const [image] = IMAGE.modelProjection.parts;
  const use = (text) =>
    useTool(run, 'c', '', {
      content: { modelProjection: { ...IMAGE.modelProjection, parts: [{ kind: 'text', text }, image, image] } },
    });
  const [, long] = [await use(MEDIUM), await use(large('long'))];
  const { archived, tokensAfter } = await ledger.prune('s', { runId: run.runId, mode: 'oversized' });
  expect([archived, tokensAfter > 4 * 2000]).toEqual([[long.id], true]);
  expect((await ledger.explain('s', long.id)).projection.value.images).toEqual([image, image]);
});

describe('an active prune', () => {
  const read = (args) => ({ name: 'Read', args });
  const bash = (command, more) => ({ name: 'Bash', args: { command, ...more } });
  const failed = (use) => ({ ...use, content: { isError: true } });

  test.each([
    ['exact_duplicate', { name: 'Any', args: { a: 1, b: 2 } }, { name: 'Any', args: { b: 2, a: 1 }, text: MEDIUM }],
    [undefined, { name: 'Any' }, { name: 'Any' }],
    ['newer_read_covers_range', read({ path: './a', offset: 10, limit: 5 }), read({ path: 'a', offset: 5, limit: 10 })],
    ['newer_read_covers_range', read({ path: 'a', offset: 10 }), read({ path: 'a' })],
    [undefined, read({ path: 'a' }), read({ path: 'a', limit: 9000 })],
    [undefined, read({ path: 'a' }), failed(read({ path: 'a' }))],
    ['newer_snapshot', { name: 'Glob', args: { pattern: '*' } }, { name: 'Glob', args: { pattern: '*' } }],
    [undefined, { name: 'Grep', args: { pattern: 'x', glob: '*.ts' } }, { name: 'Grep', args: { pattern: 'x' } }],
    ['newer_snapshot', bash('git status'), bash('git status')],
    [undefined, bash('git status; ls'), bash('git status; ls')],
    [undefined, bash('git commit'), bash('git commit')],
    [undefined, bash('git log', { pty: true }), bash('git log', { pty: true })],
    ['failure_resolved', failed(read({ path: 'a' })), read({ path: 'a' })],
  ])('finds %s for %j then %j', async (reason, earlier, later) => {
    const ledger = open();
    const run = await begin(ledger, 't');
    const first = await useTool(run, 'first', MEDIUM, earlier);
    await useTool(run, 'second', later.text ?? 'changed', later);
    await ledger.prune('s', { runId: run.runId, mode: 'active' });
    const failureBodySha256 =
      reason === 'failure_resolved' ? createHash('sha256').update(JSON.stringify(MEDIUM)).digest('hex') : undefined;
    const { projection } = await ledger.explain('s', first.id);
    expect(projection.value?.supersession).toEqual(
      reason && { reason, supersededByToolCallId: 'second', failureBodySha256 },
    );
  });

  test('takes parallel calls, or calls with one stepId, for one step', async () => {
    const ledger = open();
    const run = await begin(ledger, 't');
    const prune = async (options) =>
      (await ledger.prune('s', { runId: run.runId, mode: 'active', ...options })).archived;
    const inStep = (fields) => run.append({ ...fields, refs: { stepId: 'step' } });
    await Promise.all([toolCall('a'), toolCall('b'), toolResult('a', MEDIUM), toolResult('b', MEDIUM)].map(run.append));
    expect(await prune({ includeNewestStep: true })).toEqual([]);
    const [, big] = await Promise.all(
      [toolCall('c'), toolResult('c', large('c')), toolCall('d'), toolResult('d', 'small')].map(inStep),
    );
    expect([await prune(), await prune({ includeNewestStep: true, minStepNumber: 3 })]).toEqual([[], []]);
    expect(await prune({ includeNewestStep: true })).toEqual([big.id]);
  });

  test('leaves earlier Turns alone', async () => {
    const { recent, prune } = await twoTurns();
    expect((await prune({ mode: 'active', includeNewestStep: true })).archived).toEqual([recent.id]);
  });
});
