import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { reduceEffectiveModelProjections as fold } from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { hide, json, toolResult } from './samples.js';

const body = () => ({ list: [1, 'two', { three: null }], long: 'x'.repeat(500), empty: {}, last: [] });

// Each makes the transition miss.
const CHANGES = {
  'a number': ({ value }) => value.list.splice(0, 1, 2),
  'a number into its string': ({ value }) => value.list.splice(0, 1, '1'),
  'the end of a long string': ({ value }) => Object.assign(value, { long: `${'x'.repeat(499)}y` }),
  'a longer array': ({ value }) => value.list.push(undefined),
  'a shorter array': ({ value }) => value.list.pop(),
  'an item moved out of its array': ({ value }) => value.last.push(value.list.pop()),
  'a renamed key': ({ value }) => value.list.splice(2, 1, { four: null }),
  'an added key': ({ value }) => Object.assign(value.empty, { added: 1 }),
  'a deleted key': ({ value }) => delete value.last,
  'an object into an array': ({ value }) => Object.assign(value, { empty: [] }),
  'an array into an object': ({ value }) => Object.assign(value, { last: {} }),
  'an object into a date': ({ value }) => Object.assign(value, { empty: new Date(0) }),
  'a prototype': ({ value }) => Object.setPrototypeOf(value.empty, {}),
  'a cycle': ({ value }) => Object.assign(value, { empty: value }),
  'the error flag': ({ content }) => Object.assign(content.modelProjection, { isError: true }),
  'the tool name': ({ content }) => Object.assign(content, { name: 'Other' }),
  'the call id': ({ content }) => Object.assign(content, { id: 'other' }),
  'a provider output': ({ content }) => Object.assign(content, { providerExecuted: true, providerOutput: null }),
  'a legacy result': ({ content }) => delete content.modelProjection,
  "the transition's digest": ({ transition }) => Object.assign(transition, { sourceProjectionDigest: 'sha256:0' }),
  "the transition's predecessor": ({ transition }) => Object.assign(transition, { previousTransitionId: 'p' }),
  "the transition's call": ({ transition }) => Object.assign(transition.target, { toolCallId: 'other' }),
};

test.each(Object.entries(CHANGES))('a change in place is seen: %s', (_, change) => {
  const value = body();
  const event = toolResult('event', json(value));
  const transition = hide(event);
  expect(fold([event], [transition]).applied).toHaveLength(1);
  change({ value, content: event.content, transition });
  expect(fold([event], [transition]).applied).toHaveLength(0);
});

test('a value that changes between two reads cannot leave a wrong answer behind', () => {
  const [archived, other] = ['archived body', 'another body'].map((value) => toolResult('flip', json({ value })));
  const transitions = [hide(archived)];
  for (let honestReads = 0; honestReads < 4; honestReads++) {
    for (const order of [
      ['archived body', 'another body'],
      ['another body', 'archived body'],
    ]) {
      for (const [event, applied] of [
        [archived, 1],
        [other, 0],
      ]) {
        let reads = 0;
        const shifty = Object.defineProperty({}, 'value', {
          enumerable: true,
          get: () => order[+(reads++ >= honestReads)],
        });
        fold([toolResult('flip', json(shifty))], transitions);
        expect(fold([event], transitions).applied).toHaveLength(applied);
      }
    }
  }
});

test('changing an answer does not change the next', () => {
  const event = toolResult('answer', json(body()));
  const transitions = [hide(event)];
  const first = fold([event], transitions);
  const expected = structuredClone(first);
  first.applied.pop();
  first.events[0].content.result = 'changed';
  expect(fold([event], transitions)).toEqual(expected);
});

describe('in a process of its own', () => {
  const script = fileURLToPath(new URL('memo-probe.mjs', import.meta.url));
  const probe = (name) =>
    JSON.parse(execFileSync(process.execPath, ['--expose-gc', script, name], { encoding: 'utf8' }));

  test.each(['longTexts', 'smallValues', 'manyKeys'])('it stays under 64 MiB of %s', (name) => {
    const { mebibytes } = probe(name);
    expect(mebibytes).toBeGreaterThan(8);
    expect(mebibytes).toBeLessThan(64);
  });

  test('it lets go of the strings that results were cut from', () => {
    const { whileBusy, onceIdle } = probe('slices');
    expect(whileBusy).toBeLessThan(4);
    expect(onceIdle).toBeLessThan(4);
  });

  test('a re-fold hashes nothing, after a collection and after a pause', () => {
    expect(probe('refold')).toEqual({ first: 1, afterCollection: 0, afterPause: 0 });
  });

  test('a history larger than the memo keeps hitting on part of itself', () => {
    const { shares } = probe('oversized');
    expect(shares[0]).toBe(1);
    for (const share of shares.slice(1)) expect(share).toBeLessThan(0.6);
  });
});
