// The invocation and checkpoint functions beside plain JavaScript that does the same.
import {
  historyCompactSourceDigest,
  matchHistoryCompactCheckpointPrefix,
  runtimeInvocationsFromSessionEvents,
} from 'ledgerfold';
import { checkpointOver, inventory, matchPrefix, sourceDigest } from '../../__test__/invocation/reference.mjs';
import { freshSeed, paired, printTable } from '../measure.mjs';
import { MIXES, makeSession } from '../workload.mjs';

const rows = [];

/** Repeats each side `calls` times, so that a small input takes long enough to time, and reports one call. */
async function compare(name, calls, [ours, baseline], ...args) {
  const repeated = (work) => () => {
    for (let call = 0; call < calls; call++) work(...args);
  };
  const { oursMs, baselineMs, ratio } = await paired({ ours: repeated(ours), baseline: repeated(baseline) });
  rows.push({ name, oursMs: oursMs / calls, baselineMs: baselineMs / calls, ratio, target: 1 });
}

for (const count of [20, 2000, 20_000]) {
  const { sessionId, events } = makeSession({ seed: freshSeed(), events: count });
  const sides = [runtimeInvocationsFromSessionEvents, inventory];
  await compare(`inventory, ${count} events`, 200_000 / count, sides, sessionId, events);
}

for (const [mix, count] of [['mixed', 20], ...MIXES.map((mix) => [mix, 2000])]) {
  const { events } = makeSession({ seed: freshSeed(), events: count, mix });
  const [input, calls] = [`${count} events, ${mix}`, 2000 / count];
  await compare(`source digest, ${input}`, calls, [historyCompactSourceDigest, sourceDigest], events);
  const sides = [matchHistoryCompactCheckpointPrefix, matchPrefix];
  await compare(`prefix match, ${input}`, calls, sides, checkpointOver(events), events);
}

printTable('Invocations and checkpoints', rows);
