/** Writes Sessions as JSON Lines, holding only the runs that it is in the middle of. */

import { hasCode, ledgerError } from '../../errors.js';
import type { Ledger, Progress, RunSummary, SessionSummary } from '../../ledger/index.js';
import type { AgentRunEvent, RuntimeEvent } from '../../types.js';
import { channelOf } from '../job.js';
import { inertJson } from '../text.js';
import { eventDigest, FORMAT_VERSION, type Line, TransitionsDigest } from './format.js';

/** An artifact can be longer in base64 than the longest string. */
const PAYLOAD_LINE_BYTES = 3 * 1024 * 1024;

/** Where a durable event stands. */
interface Place {
  id: string;
  runId: string;
  ordinal: number;
  partial: boolean;
}

async function* runEventLines(ledger: Ledger, sessionId: string, runs: RunSummary[]): AsyncIterable<Line[]> {
  const digest = new TransitionsDigest();
  for (const { runId } of runs.filter((run) => run.runEvents > 0)) {
    const events = await channelOf(ledger).list<AgentRunEvent>('readAnyRunEvents', sessionId, runId);
    for (const event of events) digest.add(event);
    yield events.map((event) => ({ type: 'runEvent', event }));
  }
  yield [{ type: 'runEventsEnd', transitionsSha256: digest.finish() }];
}

async function* artifactLines(ledger: Ledger, sessionId: string): AsyncIterable<Line[]> {
  for (const record of await ledger.listArtifacts(sessionId)) {
    const bytes = await ledger.readArtifact(sessionId, record.id).then(
      ({ bytes }) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
      (error) => (hasCode(error, 'LEDGER_NOT_FOUND') ? undefined : Promise.reject(error)),
    );
    for (let start = 0; bytes && start < bytes.length; start += PAYLOAD_LINE_BYTES) {
      yield [{ type: 'payload', base64: bytes.toString('base64', start, start + PAYLOAD_LINE_BYTES) }];
    }
    yield [{ type: 'artifact', record, payloadBytes: bytes?.length ?? null }];
  }
}

/** Durable events by ordinal, and each stream's snapshot between the same two events of its run. */
async function* eventLines(
  ledger: Ledger,
  sessionId: string,
  runs: RunSummary[],
  places: Place[],
): AsyncIterable<Line[]> {
  const { transitions } = await ledger.loadModelProjectionTransitions(sessionId);
  const targets = new Set(transitions.map(({ target }) => target.runtimeEventId));
  const lastPlaces = new Map(places.map((place) => [place.runId, place]));
  /** What is left of each run that is under way, last event first. */
  const unsent = new Map<string, RuntimeEvent[]>();
  const readRun = async (runId: string) => (await ledger.readRuntimeEvents(sessionId, runId)).reverse();
  let lines: Line[] = [];
  // Whatever else follows is newer than the transitions that were read.
  const sendSnapshots = (rest: RuntimeEvent[]) => {
    for (let event = rest.pop(); event?.partial; event = rest.pop()) lines.push({ type: 'event', event });
  };

  for (const place of places) {
    let rest = unsent.get(place.runId);
    if (!rest) {
      yield lines;
      lines = [];
      rest = await readRun(place.runId);
      unsent.set(place.runId, rest);
    }
    let event: RuntimeEvent | undefined;
    do {
      event = rest.pop();
      if (!event) throw ledgerError('LEDGER_CONFLICT', `Session ${sessionId} lost events while it was being exported`);
      lines.push({ type: 'event', event, sha256: targets.has(event.id) ? eventDigest(event) : undefined });
    } while (event.id !== place.id || event.partial !== place.partial);
    if (lastPlaces.get(place.runId) !== place) continue;
    sendSnapshots(rest);
    unsent.delete(place.runId);
  }
  for (const { runId } of runs) if (!lastPlaces.has(runId)) sendSnapshots(await readRun(runId));
  yield lines;
}

async function* sessionLines(ledger: Ledger, sessionId: string): AsyncIterable<Line[]> {
  // The events are chosen before the transitions are read, so a writer cannot slip in a body without its transition.
  const places = await channelOf(ledger).list<Place>('listEvents', sessionId);
  places.sort((left, right) => left.ordinal - right.ordinal);
  const runs = await ledger.listRuns(sessionId);
  yield* runEventLines(ledger, sessionId, runs);
  yield* artifactLines(ledger, sessionId);
  yield* eventLines(ledger, sessionId, runs, places);
  // Last, because a run's own events decide its Turn where a legacy opening names another.
  yield runs.flatMap(({ legacyOpening: opening }) => (opening ? [{ type: 'legacyOpening' as const, opening }] : []));
}

const spelled = (line: Line) => `${inertJson(line)}\n`;

export async function* exportLines(
  ledger: Ledger,
  sessions: SessionSummary[],
  onProgress?: (progress: Progress) => void,
): AsyncIterable<string> {
  const total = sessions.reduce((sum, session) => sum + session.events + session.runEvents + session.artifacts, 0);
  let done = 0;
  yield spelled({ type: 'ledgerfold', version: FORMAT_VERSION });
  for (const { sessionId } of sessions) {
    yield spelled({ type: 'session', sessionId });
    const before = done;
    for await (const lines of sessionLines(ledger, sessionId)) {
      for (const line of lines) yield spelled(line);
      done += lines.length;
      onProgress?.({ done: Math.min(done, total), total });
    }
    yield spelled({ type: 'sessionEnd', lines: done - before });
  }
  yield spelled({ type: 'end', sessions: sessions.length });
}
