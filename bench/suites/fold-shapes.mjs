// The fold on first sight, at other sizes and on histories that are nothing like the usual one.
import { createHash, randomUUID } from 'node:crypto';
import { buildModelProjectionTransition, reduceEffectiveModelProjections } from 'ledgerfold';
import { baselineFold } from '../baseline.mjs';
import { freshSeed, MAKA_FACTORS, paired, printTable } from '../measure.mjs';
import { MIXES, makeSession } from '../workload.mjs';

const ours = ({ events, transitions }) => reduceEffectiveModelProjections(events, transitions);
const baseline = ({ events, transitions }) => baselineFold(events, transitions);
const text = (content) => ({ version: 1, kind: 'text', text: content });

/** The same history under new event ids, read anew, so that the memo has not seen it. */
function unseen({ events, transitions }) {
  const stored = JSON.stringify({ events, transitions });
  return () => {
    const session = JSON.parse(stored);
    const ids = new Map(session.events.map((event) => [event.id, JSON.stringify(randomUUID())]));
    for (const event of session.events) event.id = JSON.parse(ids.get(event.id));
    for (const { target } of session.transitions) target.runtimeEventId = JSON.parse(ids.get(target.runtimeEventId));
    return session;
  };
}

function toolResult(id, modelProjection) {
  return { id, sessionId: 's', turnId: 't', content: { kind: 'function_response', id, name: 'Read', modelProjection } };
}

function replace(id, sourceProjection, replacement, previousTransitionId) {
  const target = { runtimeEventId: id, part: 'tool_result', toolCallId: id, toolName: 'Read' };
  return buildModelProjectionTransition({
    sessionId: 's',
    target,
    sourceProjection,
    replacement,
    previousTransitionId,
    now: 1,
  });
}

const sizes = [];
for (const [events, rounds] of [
  [200, 41],
  [20_000, 3],
]) {
  for (const mix of MIXES) {
    const make = () => makeSession({ seed: freshSeed(), events, mix });
    // Short Sessions differ severalfold in what they archive, so each round draws its own.
    const prepare = events < 2000 ? make : unseen(make());
    const timing = await paired({ prepare, ours, baseline, rounds, warmups: 1 });
    sizes.push({ name: `${events} events, ${mix}`, ...timing, factor: MAKA_FACTORS.fold[mix], target: 5 });
  }
}
printTable('Other sizes, by the factors of 2,000', sizes);

const digest = (projection) => `sha256:${createHash('sha256').update(JSON.stringify(projection)).digest('hex')}`;

/**
 * Where bodies are tiny, hashing is the lesser part of a fold, so this also walks the chains and rewrites the events.
 * It still neither validates nor sorts keys, and so it takes each link on trust.
 */
function plainFold({ events, transitions }) {
  const groups = new Map();
  for (const transition of transitions) {
    const { runtimeEventId } = transition.target;
    if (!groups.has(runtimeEventId)) groups.set(runtimeEventId, new Map());
    const [winners, previous] = [groups.get(runtimeEventId), transition.previousTransitionId];
    if (!(winners.get(previous)?.transitionId < transition.transitionId)) winners.set(previous, transition);
  }
  return events.map((event) => {
    const winners = groups.get(event.id);
    if (!winners) return event;
    let shown = event.content.modelProjection ?? event.content.result;
    const digests = [digest(shown)];
    for (let link = winners.get(undefined); link; link = winners.get(link.transitionId)) {
      shown = link.replacement;
      digests.push(digest(shown));
    }
    return { ...event, content: { ...event.content, result: digests, modelProjection: shown } };
  });
}

const shapes = [];
async function add(name, prepare, { target = 1, ...sides } = {}) {
  shapes.push({
    name,
    ...(await paired({ prepare, ours, baseline: plainFold, rounds: 5, warmups: 1, ...sides })),
    target,
  });
}

const huge = text('const line = "of code";\n'.repeat(620_000));
await add(
  'one 16 MiB result',
  unseen({ events: [toolResult('e', huge)], transitions: [replace('e', huge, text('gone'))] }),
);

const links = Array.from({ length: 10_000 }, (_, link) => text(`version ${link}`));
const chain = [];
for (const link of links)
  chain.push(replace('e', chain.at(-1)?.replacement ?? text('root'), link, chain.at(-1)?.transitionId));
const root = [toolResult('e', text('root'))];
await add('a chain of 10,000', unseen({ events: root, transitions: chain.reverse() }));
await add(
  '10,000 rivals',
  unseen({ events: root, transitions: links.map((link) => replace('e', text('root'), link)) }),
);

const tiny = Array.from({ length: 100_000 }, (_, index) => toolResult(`e${index}`, text(`ok ${index}`)));
const hide = ({ id, content }) => replace(id, content.modelProjection, text('gone'));
await add(
  '100,000 tiny, 1% targeted',
  unseen({ events: tiny, transitions: tiny.filter((_, index) => index % 100 === 0).map(hide) }),
);
await add('100,000 tiny, all targeted', unseen({ events: tiny, transitions: tiny.map(hide) }), { rounds: 3 });
await add('no transitions, against a copy', () => ({ events: tiny, transitions: [] }), {
  baseline: ({ events }) => [...events],
  rounds: 101,
  // Both sides do the same, so this allows for noise.
  target: 0.95,
});
await add('unsorted keys', unseen(makeSession({ seed: freshSeed(), sortedKeys: false })));

const legacy = makeSession({ seed: freshSeed(), mix: 'json' });
for (const { content } of legacy.events.filter((event) => event.content?.modelProjection)) {
  content.result = content.modelProjection.value;
  delete content.modelProjection;
}
await add('legacy events', unseen(legacy));
printTable('Unusual histories, against a plain fold', shapes);
