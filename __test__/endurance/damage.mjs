// Damages copies of the frozen ledger, and prints one line for each trial. It is a process of its own, so that a crash
// or a hang is a finding like any other.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { Ledger } from 'ledgerfold';
import { frozen } from '../format/frozen.mjs';
import { read } from '../format/sample.mjs';
import { prose, runOf, SECRET } from './records.mjs';
import { dice } from './seeded.mjs';

const { path, kind, seed, trials } = JSON.parse(process.argv[2]);
const { bytes, answers } = frozen('format-1');
const PAGE = bytes.readUInt16BE(16);
const REFUSALS = ['LEDGER_CORRUPT', 'LEDGER_UNREADABLE_RECORD', 'LEDGER_NOT_FOUND', 'LEDGER_IO'];
const LATER_SESSION = /{"sessionId":"later".*?},/;
const SHOWN_TO_MODEL = ['readEffectiveHistory', 'openView', 'readModelContext', 'explain'];

const pages = Array.from({ length: bytes.length / PAGE }, (_, page) => page * PAGE);
const headerOf = (page) => page || 100;
const interior = pages.filter((page) => [2, 5].includes(bytes[headerOf(page)]));
const trees = pages.filter((page) => [2, 5, 10, 13].includes(bytes[headerOf(page)]));
const schema = pages.filter((page) => bytes.subarray(page, page + PAGE).includes('CREATE '));

/** Where each kind of flip lands. */
function places(below) {
  const pick = (items) => items[below(items.length)];
  const inCell = (page) => {
    const [header, size] = [headerOf(page), interior.includes(page) ? 12 : 8];
    const cell = below(bytes.readUInt16BE(header + 3) || 1);
    return page + Math.min(PAGE - 1, bytes.readUInt16BE(header + size + 2 * cell) + below(below(2) ? 8 : 48));
  };
  return {
    anywhere: () => below(bytes.length),
    'anywhere else': () => below(bytes.length),
    'file header': () => below(100),
    'page header': () => headerOf(pick(pages)) + below(24),
    'interior page': () => (below(2) ? inCell(pick(interior)) : headerOf(pick(interior)) + below(24)),
    'start of a row': () => inCell(pick(trees)),
    schema: () => (below(2) ? inCell(pick(schema)) : pick(schema) + below(PAGE)),
  };
}

function damage(below) {
  if (kind === 'cut') {
    const length = below(2) ? PAGE * (1 + below(pages.length - 1)) : 1 + below(bytes.length - 1);
    return [`cut to ${length}`, bytes.subarray(0, length)];
  }
  const choices = Object.entries(places(below));
  const [place, choose] = choices[below(choices.length)];
  const [at, mask, copy] = [choose(), below(2) ? 1 << below(8) : 1 + below(255), Buffer.from(bytes)];
  copy[at] ^= mask;
  return [`${place}: byte ${at} ^ ${mask}`, copy];
}

const withoutDrafts = (_, value) => (Array.isArray(value) ? value.filter((item) => !item?.partial) : value);
const answersWithoutDrafts = answers.map(([call, text]) => [call, JSON.stringify(JSON.parse(text), withoutDrafts)]);
const answerTo = (...call) => JSON.parse(answers.find(([known]) => `${known}` === `${call}`)[1]);
const isFailure = (projection) => projection?.kind === 'failure';

/** Events may lack their drafts, and a result that has a transition may be withheld. */
function checkEvents(events, expected, sessionId) {
  const { transitions } = answerTo('loadModelProjectionTransitions', sessionId);
  const mayBeWithheld = ({ id }) => transitions.some(({ target }) => target.runtimeEventId === id);
  const withheld = events.filter((event) => isFailure(event.content?.modelProjection) && mayBeWithheld(event));
  const hasDrafts = events.some((event) => event.partial);
  const settle = (event) => (withheld.some(({ id }) => id === event.id) ? event.id : event);
  assert.deepEqual(events.map(settle), expected.filter((event) => hasDrafts || !event.partial).map(settle));
  return withheld.map(({ id }) => id);
}

/** Fails unless an answer that differs does so only as docs/format.md allows. */
function checkDegraded([method, sessionId], answer, expected) {
  if (method === 'readRuntimeEvents' || method === 'readSessionRuntimeEvents') {
    checkEvents(answer, expected, sessionId);
  } else if (method === 'readEffectiveHistory' || method === 'openView') {
    assert.deepEqual(answer.withheld, checkEvents(answer.events, expected.events, sessionId));
  } else if (method === 'readModelContext') {
    const whole = answerTo('readEffectiveHistory', sessionId).events;
    const visible = whole.filter((event) => !event.partial && event.modelVisibility !== 'hidden');
    checkEvents(answer.events, answer.checkpointId ? expected.events : visible, sessionId);
  } else if (method === 'explain') {
    assert(answer.withheld && isFailure(answer.projection));
  } else if (method === 'loadModelProjectionTransitions') {
    const isReadable = ({ target }) => !answer.unreadableTargets.includes(`${target.runtimeEventId}::tool_result`);
    assert.deepEqual(answer.transitions.filter(isReadable), expected.transitions.filter(isReadable));
  } else assert.deepEqual(answer, expected);
}

/** Gives `undefined` for a typed error. */
const orRefusal = (promise) => promise.catch((error) => assert(REFUSALS.includes(error.code), error));

/** Reads everything, and gives the worst that came of it. */
async function survey(ledger, answers) {
  const texts = await Promise.all(answers.map(([call]) => orRefusal(read(ledger, call))));
  let outcome = 'right';
  for (const [index, [call, expected]] of answers.entries()) {
    const text = call[0] === 'listSessions' ? texts[index]?.replace(LATER_SESSION, '') : texts[index];
    if (text === expected) continue;
    if (outcome !== 'refused') outcome = text === undefined ? 'refused' : 'degraded';
    if (text === undefined) continue;
    assert(!(SHOWN_TO_MODEL.includes(call[0]) && text.includes(SECRET)), `${call} shows an archived body`);
    try {
      checkDegraded(call, JSON.parse(text), JSON.parse(expected));
    } catch (error) {
      assert.fail(`${call} is wrong: ${error.message}`);
    }
  }
  if (outcome !== 'right') assert(!(await ledger.verify()).ok, `a read was ${outcome}, and verify says ok`);
  return outcome;
}

/** A new Session is stored whole or refused. */
async function writeOn(ledger) {
  const run = runOf('later', 'run');
  const runtimeEvents = [run.opened(), run.said('long', prose('later', 12)), run.ended()];
  if (!(await orRefusal(ledger.ingest('later', { runtimeEvents })))) return;
  const stored = await orRefusal(read(ledger, ['readRuntimeEvents', 'later', 'later-run']));
  if (stored) assert.deepEqual(JSON.parse(stored), JSON.parse(JSON.stringify(runtimeEvents)), 'a write is lost');
  else assert(!(await ledger.verify()).ok, 'a new write cannot be read, and verify says ok');
}

async function tryLedger(below) {
  let ledger;
  try {
    ledger = Ledger.open(path, { create: false });
  } catch (error) {
    assert([...REFUSALS, 'LEDGER_FOREIGN_FILE', 'LEDGER_NEWER_FORMAT'].includes(error.code), error);
    return 'not opened';
  }
  try {
    const outcome = await survey(ledger, answers);
    await orRefusal(ledger.stats());
    await writeOn(ledger);
    const repairs = [() => ledger.rebuildInvocationIndex(), () => ledger.reclaim({ graceMs: 0 })];
    for (const repair of below(2) ? repairs : repairs.reverse()) await orRefusal(repair());
    // A rebuild drops damaged drafts for good, and the ledger is then whole without them.
    const hasDrafts = (await orRefusal(read(ledger, ['readRuntimeEvents', 'main', 'main-run3'])))?.includes('writing');
    await survey(ledger, hasDrafts || outcome === 'right' ? answers : answersWithoutDrafts).catch((error) =>
      assert.fail(`after a write, a rebuild and a reclaim, ${error.message}`),
    );
    await orRefusal(ledger.copySession('main', { sessionId: 'rescued' }));
    const rescued = await orRefusal(read(ledger, ['readEffectiveHistory', 'rescued']));
    assert(!rescued?.includes(SECRET), 'a copy shows an archived body');
    return outcome;
  } finally {
    ledger.close();
  }
}

for (let trial = trials[0]; trial < trials[1]; trial++) {
  const below = dice(seed, kind, trial);
  const [what, damaged] = damage(below);
  for (const suffix of ['-wal', '-shm']) rmSync(path + suffix, { force: true });
  writeFileSync(path, damaged);
  const outcome = await tryLedger(below).catch((error) => `FAULT in trial ${trial}, ${what}: ${error.message}`);
  console.log(JSON.stringify(outcome.slice(0, 600)));
}
