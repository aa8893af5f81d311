// Archives the large tool results of a coding Session, then folds it to see what the model is sent.
import {
  archiveToolResultAsTransition,
  baseToolResultProjection,
  collectStaleToolResultArchiveCandidates,
  reduceEffectiveModelProjections,
  serializedToolResultProjection,
} from 'ledgerfold';
import { makeSession } from '../bench/workload.mjs';

const CHARS_PER_TOKEN = 4;
const count = (number) => Math.round(number).toLocaleString('en');

function toolResultTokens(events) {
  const shown = events.flatMap((event) => baseToolResultProjection(event) ?? []);
  return shown.reduce((length, each) => length + serializedToolResultProjection(each).length, 0) / CHARS_PER_TOKEN;
}

const { sessionId, events } = makeSession({ events: 2000 });

// A host would store these. The events themselves never change.
const transitions = [];
const services = {
  sessionId,
  archiveToolResult: () => ({ ledger: true }),
  recordTransition: async (transition) => void transitions.push(transition),
  now: Date.now,
};
for (const candidate of collectStaleToolResultArchiveCandidates(events, { enabled: true }, CHARS_PER_TOKEN)) {
  await archiveToolResultAsTransition(services, candidate);
}

const folded = reduceEffectiveModelProjections(events, transitions);
const [before, after] = [events, folded.events].map(toolResultTokens);
console.log(`A synthetic Session of ${count(events.length)} events; ${folded.applied.length} tool results archived.`);
console.log(`Tool result tokens before the fold: ${count(before)}`);
console.log(`Tool result tokens after the fold:  ${count(after)} (${count(100 - (100 * after) / before)}% fewer)`);

const { toolName, originalEstimatedTokens, resourceRef } = folded.applied[0].replacement.value;
console.log(
  `\nIn place of a ${toolName} result of ${count(originalEstimatedTokens)} tokens, the model sees its address:`,
);
console.log(`  ${resourceRef.slice(0, 76)}…`);
