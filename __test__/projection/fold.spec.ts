import { durableToolResultProjectionDigest, reduceEffectiveModelProjections as fold, nextInChain } from 'ledgerfold';
import { expect, test } from 'vitest';
import { MIXES, makeSession } from '../../bench/workload.mjs';
import { seeded } from '../ledger/support.js';
import { hide, json, replace, shuffled, text, toolResult } from './samples.js';

const ids = (transitions) => transitions.map((transition) => transition.transitionId);

/** Chains with rivals, orphans and misses, over a few projections so that digests recur. */
function tangle(random, id) {
  const projections = [text('a'), text('b'), json({ c: [1] })];
  const transitions = [];
  for (let count = random.below(12); count > 0; count--) {
    const previous = random.pick([undefined, ...transitions]);
    const source = random.below(5) === 0 ? random.pick(projections) : (previous?.replacement ?? projections[0]);
    transitions.push(replace(id, source, random.pick(projections), previous));
  }
  return { event: toolResult(id, projections[0]), transitions };
}

test('any order and duplication of the transitions gives the same events', () => {
  const random = seeded(1);
  for (let round = 0; round < 200; round++) {
    const tangles = ['x', 'y', 'z'].map((id) => tangle(random, id));
    const events = tangles.map(({ event }) => event);
    const transitions = tangles.flatMap((each) => each.transitions);
    const repeats = transitions.filter(() => random.below(2) === 0).map((same) => random.pick([same, { ...same }]));
    const [inOrder, jumbled] = [
      fold(events, transitions),
      fold(events, shuffled(random, [...transitions, ...repeats])),
    ];
    expect(jumbled.events).toEqual(inOrder.events);
    expect(ids(jumbled.applied)).toEqual(ids(inOrder.applied));
  }
});

test('the fold, in Rust, takes the chain that nextInChain, in TypeScript, takes', () => {
  const random = seeded(2);
  const oddIds = ['a', 'b', 'a\n', 'a!', '\uffff', '🚀', '\ud83d', 'a\\', 'a"', 'a\x1b', 'a\x01'];
  for (let round = 0; round < 400; round++) {
    const { event, transitions } = tangle(random, 'x');
    const renamed = new Map(ids(transitions).map((id) => [id, random.pick([id, ...oddIds])]));
    for (const each of transitions) {
      each.transitionId = renamed.get(each.transitionId);
      each.previousTransitionId = renamed.get(each.previousTransitionId);
      if (random.below(10) === 0) each.target.toolName = 'Other';
    }
    const [unused, chain] = [new Set(transitions), []];
    for (;;) {
      const shown = chain.at(-1)?.replacement ?? event.content.modelProjection;
      const next = nextInChain(
        unused,
        chain.at(-1)?.transitionId,
        durableToolResultProjectionDigest(shown),
        event.content,
      );
      if (!next) break;
      unused.delete(next);
      chain.push(next);
    }
    const { applied, rejected } = fold([event], transitions);
    const places = (list) => list.map((each) => transitions.indexOf(each));
    expect([places(applied), places(rejected)]).toEqual([places(chain), places([...unused])]);
  }
});

test.each(MIXES)('a %s Session of many batches folds as it was built to, twice', (mix) => {
  const { events, transitions, expected } = makeSession({ seed: 7, events: 600, mix });
  for (const reread of [events, structuredClone(events)]) {
    const { applied, rejected } = fold(reread, transitions);
    expect({ applied: ids(applied), rejected: ids(rejected) }).toEqual(expected);
  }
});

test('a rival does not bring back a body that one transition hides, even where the call has no id', () => {
  const event = toolResult('nameless', text('body'));
  const rivals = ['gone', 'away'].map((shown) => replace('nameless', text('body'), text(shown)));
  event.content.id = null;
  for (const rival of rivals) delete rival.target.toolCallId;
  expect([fold([event], rivals.slice(1)).applied.length, fold([event], rivals).applied.length]).toEqual([1, 1]);
});

test('one object passed twice counts once in a walk, and twice where the group is rejected whole', () => {
  const event = toolResult('twice', text('body'));
  const transition = hide(event);
  expect(fold([event], [transition, transition])).toMatchObject({ applied: [transition], rejected: [] });
  expect(fold([event], [transition, transition], new Set(['twice::tool_result'])).rejected).toHaveLength(2);
});

test('a chain of 20,000 links is walked to its end, as are 20,000 copies of a link that follows itself', () => {
  const event = toolResult('long', text('body'));
  const root = replace('long', text('body'), text('body'));
  const link = (transitionId, previousTransitionId) => ({ ...root, transitionId, previousTransitionId });
  const chain = Array.from({ length: 20_000 }, (_, index) => link(`${index + 1}`, index ? `${index}` : undefined));
  expect(fold([event], chain.toReversed()).applied.at(-1)).toBe(chain.at(-1));
  const loop = chain.map(() => link(root.transitionId, root.transitionId));
  expect(fold([event], [...loop, root]).applied).toHaveLength(20_001);
});

test('a replacement with no canonical JSON fails the fold only if it applies, in whichever batch', () => {
  const events = Array.from({ length: 20 }, (_, index) => toolResult(`e${index}`, text(`${index}`.repeat(60_000))));
  const transitions = events.map(hide);
  const broken = { ...transitions[11], replacement: { ...text('x'), isError: undefined } };
  expect(fold(events, [...transitions, { ...broken, transitionId: 'z' }]).rejected).toHaveLength(1);
  expect(() => fold(events, [...transitions, { ...broken, transitionId: 'a' }])).toThrow(/cannot hold undefined/);
});

test.each([
  ['undefined', { value: undefined }],
  ['NaN', { value: Number.NaN }],
  ['a class instance', { value: new Date(0) }],
  ['a bigint', { value: { deep: 1n } }],
  ['a cycle', ((cycle) => Object.assign(cycle, { cycle }))({})],
])('a last replacement that holds %s is refused, though it is never hashed', (_, flaw) => {
  const event = toolResult('flawed', text('body'));
  const sound = replace('flawed', text('body'), text('short'));
  expect(fold([event], [sound]).applied).toEqual([sound]);
  expect(() => fold([event], [{ ...sound, replacement: json(flaw) }])).toThrow(TypeError);
});
