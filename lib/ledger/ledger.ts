import type { InvocationRecord, TextHistoryCompactCheckpoint } from '../invocation/index.js';
import type { ArchiveTransitionOutcome, ArchiveTransitionServices, LoadedTransitions } from '../projection/index.js';
import type { AgentRunEvent, RuntimeEvent, RuntimeEventEnvelope } from '../types.js';
import * as archives from './archives.js';
import * as artifacts from './artifacts.js';
import { type CatchUpSource, Follower } from './catch-up.js';
import { Channel } from './channel.js';
import { type Copied, type CopyOptions, copySession } from './copy.js';
import * as history from './history.js';
import { type Imported, importMaka } from './import-maka.js';
import * as invocations from './invocations.js';
import type { LongCallOptions } from './long-call.js';
import type { OpenOptions } from './options.js';
import { artifactPlanner, type LedgerArtifactPlanner } from './planner.js';
import { type Rebuilt, rebuild } from './rebuild.js';
import * as records from './records.js';
import * as upkeep from './upkeep.js';

/**
 * A SQLite file of agent Sessions, which answers what the model sees of each.
 *
 * Calls take effect in order, on their arguments as they were when the call was made. A write's promise resolves only
 * once it is durable. An unknown Session reads as an empty one.
 */
export class Ledger<Event extends RuntimeEventEnvelope = RuntimeEvent, RunEvent extends AgentRunEvent = AgentRunEvent> {
  /** Every commit is durable, so Maka's `durable` option is ignored. */
  readonly durability = 'canonical';
  /** For Maka's `createToolResultArchiveCapability`. */
  readonly archiveServices: archives.ArchiveServices;
  private readonly channel: Channel;
  private readonly follower: Follower;

  private constructor(channel: Channel) {
    this.channel = channel;
    this.follower = new Follower(channel);
    this.archiveServices = archives.archiveServices(channel);
  }

  /** Opens the ledger at `path`, or a private one for `':memory:'`. Any other kind of file is refused unchanged. */
  static open<Event extends RuntimeEventEnvelope = RuntimeEvent, RunEvent extends AgentRunEvent = AgentRunEvent>(
    path: string,
    options: OpenOptions = {},
  ): Ledger<Event, RunEvent> {
    return new Ledger(new Channel(path, options));
  }

  /** Finishes the queued calls and releases the file. It may be repeated. Later calls fail with `LEDGER_CLOSED`. */
  close(): void {
    this.channel.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  // Events

  /** Appends an event or a stream's chunk. An equal event is absorbed; the same id with other content is a conflict. */
  appendRuntimeEvent(sessionId: string, runId: string, event: Event, _options?: { durable?: boolean }): Promise<void> {
    return this.channel.append('appendRuntimeEvent', sessionId, runId, event);
  }

  /** Appends chunks of one stream, all or none. */
  appendRuntimePartialBatch(sessionId: string, runId: string, events: readonly Event[]): Promise<void> {
    return this.channel.append('appendChunks', sessionId, runId, events);
  }

  /** Appends a terminal event unless it already ends the run. */
  ensureTerminalRuntimeEventDurable(sessionId: string, runId: string, event: Event): Promise<void> {
    return this.channel.append('ensureTerminal', sessionId, runId, event);
  }

  /** A run's events as they were stored, archived bodies and unfinished streams included. Not for prompts. */
  readRuntimeEvents(sessionId: string, runId: string): Promise<Event[]> {
    return this.channel.list('readRun', sessionId, runId, true);
  }

  /** `readRuntimeEvents` without the unfinished streams. */
  readImmutableRuntimeEvents(sessionId: string, runId: string): Promise<Event[]> {
    return this.channel.list('readRun', sessionId, runId, false);
  }

  /** Every run's `readRuntimeEvents`, by time, then run id, then place in the run. */
  readSessionRuntimeEvents(sessionId: string): Promise<Event[]> {
    return records.readSessionEvents(this.channel, sessionId);
  }

  /** The Session's durable events in the order that they were appended, numbered from 1. */
  readSessionRuntimeEventEntries(sessionId: string): Promise<{ ordinal: number; event: Event }[]> {
    return records.readSessionEntries(this.channel, sessionId);
  }

  /** Appends a run event, even after the run's end and even twice. Fails with `ENOENT` if the run never opened. */
  async appendEvent(sessionId: string, runId: string, event: RunEvent, _options?: object): Promise<void> {
    return this.channel.append('appendRunEvent', sessionId, runId, records.runEventText(event));
  }

  /** A run's run events, in order. */
  readEvents(sessionId: string, runId: string): Promise<RunEvent[]> {
    return this.channel.list('readRunEvents', sessionId, runId);
  }

  /** Adds records in one transaction, even to runs that have ended. Those that are already stored are skipped. */
  ingest(sessionId: string, batch: records.IngestRecords<Event, RunEvent>): Promise<records.Ingested> {
    return records.ingest(this.channel, sessionId, batch);
  }

  /**
   * Adds what a Maka state directory holds, of either era, and changes none of its data. It may be stopped and run
   * again. What cannot be imported is reported, and the rest goes on. Progress counts rows.
   */
  importMaka(stateDir: string, options: LongCallOptions = {}): Promise<Imported> {
    return importMaka(this.channel, stateDir, options);
  }

  /**
   * Makes the Session's invocations, their events and their run events equal to a running Maka's, as of this call or
   * later, all or nothing. It reads only the runs that are open or have changed. What Maka does not have is removed.
   * Fails with `LEDGER_CONFLICT` if that would bring back a result that was archived here.
   */
  catchUp(source: CatchUpSource, sessionId: string): Promise<void> {
    return this.follower.catchUp(source, sessionId);
  }

  // Invocations

  /** Commits an opening, timed after the Session's last one, and only then gives the handle to go on with. */
  beginInvocation(options: invocations.BeginInvocationOptions): Promise<invocations.InvocationHandle<Event>> {
    return invocations.beginInvocation(this.channel, options);
  }

  /** Oldest first; equal times by the bytes of the id. */
  listSessionInvocations(sessionId: string): Promise<InvocationRecord<Event>[]> {
    return this.channel.list('listInvocations', sessionId);
  }

  /** The oldest `limit` invocations, 1 to 256. */
  async listSessionInvocationsBounded(
    sessionId: string,
    limit: number,
  ): Promise<{ invocations: InvocationRecord<Event>[]; truncated: boolean }> {
    const answer = await this.channel.exchange<InvocationRecord<Event>, boolean>('listInvocationsBounded', [
      sessionId,
      limit,
    ]);
    return { invocations: answer.items, truncated: answer.result };
  }

  /** Newest first: `limit` invocations, 1 to 256, from strictly before the cursor. */
  listSessionInvocationsPage(
    sessionId: string,
    options: { limit: number; before?: invocations.InvocationCursor },
  ): Promise<invocations.InvocationPage<Event>> {
    return invocations.listPage(this.channel, sessionId, options);
  }

  /** Fails with `LEDGER_NOT_FOUND` if there is none. */
  readInvocation(sessionId: string, invocationId: string): Promise<InvocationRecord<Event>> {
    return this.channel.call('readInvocation', sessionId, invocationId);
  }

  /** The invocation that a run is, if the run opened. */
  readRunInvocation(sessionId: string, runId: string): Promise<InvocationRecord<Event> | undefined> {
    return this.channel.call('readRunInvocation', sessionId, runId);
  }

  /** One Session's invocations that have not ended, or every Session's, oldest first. Some may be running elsewhere. */
  listOpenInvocations(sessionId?: string): Promise<InvocationRecord<Event>[]> {
    return this.channel.list('listOpenInvocations', sessionId);
  }

  /**
   * Answers an open invocation's unanswered tool calls with "outcome unknown" and ends it as failed, once however many
   * callers race. One that has ended is left alone. Fails with `LEDGER_CONFLICT` if it has moved past `ifLastEventId`.
   */
  recoverInvocation(
    sessionId: string,
    invocationId: string,
    options: { ifLastEventId?: string } = {},
  ): Promise<invocations.RecoveredInvocation<Event>> {
    return invocations.recoverInvocation(this.channel, sessionId, invocationId, options);
  }

  // What the model sees

  /** The fold over the Session's transcript, or one Turn of it. No archived body is read. Fresh and mutable. */
  readEffectiveHistory(sessionId: string, options: { turnId?: string } = {}): Promise<history.EffectiveHistory<Event>> {
    return history.readEffectiveHistory(this.channel, sessionId, options);
  }

  /** The effective history under its latest checkpoint that still matches, less what this model must not see. */
  readModelContext(sessionId: string, options: history.ModelContextOptions = {}): Promise<history.ModelContext<Event>> {
    return history.readModelContext(this.channel, sessionId, options);
  }

  /** For reading a Session on every step. */
  openView(sessionId: string): history.LedgerView<Event> {
    return history.openView(this.channel, sessionId);
  }

  /** What `loadModelProjectionTransitionsFromRunLedger` gives over all the Session's runs, reading nothing else. */
  loadModelProjectionTransitions(sessionId: string): Promise<LoadedTransitions> {
    return archives.loadTransitions(this.channel, sessionId);
  }

  /** What the model sees of one result, and what became of each transition that names it. */
  explain(sessionId: string, runtimeEventId: string): Promise<archives.Explanation> {
    return this.channel.call('explain', sessionId, runtimeEventId);
  }

  /**
   * Records that `summary` stands for the history through that event, until a later transition changes any of it.
   * A `RangeError` if that would part a tool call from its result.
   *
   * Give `ifApplied` the `applied` and `withheld` ids of the history that was summarised. The call then fails with
   * `LEDGER_CONFLICT` if a covered result has been replaced or withheld since, as the summary may quote it.
   */
  async recordCheckpoint(
    sessionId: string,
    options: { runId: string; throughEventId: string; summary: string; ifApplied?: readonly string[] },
  ): Promise<TextHistoryCompactCheckpoint> {
    return this.channel.call('recordCheckpoint', sessionId, options, this.channel.now());
  }

  // Archives

  /**
   * Replaces a tool result with a placeholder, or gives the one that already stands. `undefined` if the event is no
   * tool result of this Session, cannot be addressed, or would not shrink.
   */
  async archive(sessionId: string, options: archives.ArchiveOptions): Promise<ArchiveTransitionOutcome | undefined> {
    return this.channel.call('archive', sessionId, options, this.channel.now());
  }

  /** Archives every result that a policy picks, in one transaction. Withheld results are left alone. */
  async prune(sessionId: string, options: archives.PruneOptions): Promise<archives.Pruned> {
    return this.channel.call('prune', sessionId, options, this.channel.now());
  }

  /** A page of an archived body, 4,000 code units by default. `ref` is its placeholder's `resourceRef`. */
  readArchive(
    sessionId: string,
    ref: string,
    options: { offset?: number; limit?: number } = {},
  ): Promise<archives.ArchivePage> {
    return this.channel.call('readArchive', sessionId, ref, options);
  }

  /** The first places, 20 by default, where an archived body holds `text` as it is or as JSON spells it. */
  searchArchive(
    sessionId: string,
    ref: string,
    text: string,
    options: { limit?: number } = {},
  ): Promise<archives.ArchiveMatch[]> {
    return this.channel.call('searchArchive', sessionId, ref, text, options);
  }

  /** The `services` of `archiveToolResultAsTransition`, recording in the run `runId`. */
  transitionServices(sessionId: string, runId: string): Required<ArchiveTransitionServices> {
    return archives.transitionServices(this.channel, sessionId, runId);
  }

  // Artifacts

  /** Stores a payload. An id that is taken gives its record if all else is equal, and `LEDGER_CONFLICT` if not. */
  createArtifact(input: artifacts.ArtifactInput): Promise<artifacts.CreatedArtifact> {
    return artifacts.createArtifact(this.channel, input);
  }

  /** Fails with `LEDGER_NOT_FOUND` unless this Session has the artifact and its payload. */
  readArtifact(
    sessionId: string,
    artifactId: string,
  ): Promise<{ record: artifacts.ArtifactRecord; bytes: Uint8Array }> {
    return this.channel.call('readArtifact', sessionId, artifactId);
  }

  /** In the order that they were stored. */
  listArtifacts(sessionId: string): Promise<artifacts.ArtifactRecord[]> {
    return this.channel.call('listArtifacts', sessionId);
  }

  /** Fails with `LEDGER_NOT_FOUND` unless this Session has the artifact, from this source. */
  deleteOwnedArtifact(sessionId: string, artifactId: string, source: string): Promise<void> {
    return this.channel.call('deleteArtifact', sessionId, artifactId, source);
  }

  /** The `planner` of `encodeDurableToolResultOutputWithArtifacts`, storing one Turn's images here. */
  artifactPlanner(sessionId: string, turnId: string): LedgerArtifactPlanner {
    return artifactPlanner(this.channel, sessionId, turnId);
  }

  // Whole Sessions

  /** By the bytes of the id. */
  listSessions(): Promise<records.SessionSummary[]> {
    return this.channel.list('listSessions');
  }

  /** The Session's invocations in listing order, then any runs that never opened. */
  listRuns(sessionId: string): Promise<records.RunSummary[]> {
    return this.channel.list('listRuns', sessionId);
  }

  /**
   * Copies a Session or its first Turns under new ids, all or nothing. What the source has archived stays archived, even
   * if a later Turn decided it. Bodies are shared, and an open run's copy is ended as cancelled.
   */
  copySession(sessionId: string, options: CopyOptions): Promise<Copied> {
    return copySession(this.channel, sessionId, options);
  }

  /** Removes a Session. Its copies stay whole. What only it held leaves the file at the next `reclaim`. */
  purgeSession(sessionId: string): Promise<void> {
    return this.channel.call('purgeSession', sessionId);
  }

  /** Derives every index again from the facts, for one Session or all, each atomically. */
  rebuildInvocationIndex(options?: LongCallOptions): Promise<Rebuilt>;
  rebuildInvocationIndex(sessionId: string | undefined, options?: LongCallOptions): Promise<Rebuilt>;
  rebuildInvocationIndex(first?: string | LongCallOptions, options: LongCallOptions = {}): Promise<Rebuilt> {
    return typeof first === 'object' ? rebuild(this.channel, undefined, first) : rebuild(this.channel, first, options);
  }

  // The whole ledger

  /**
   * Removes the bodies, archives and projection images that no record reaches, from the file and its WAL, and shrinks
   * both. Never an event. Fails with `LEDGER_CORRUPT`, keeping every body, if damage hides what a Session reaches.
   */
  reclaim(options: upkeep.ReclaimOptions = {}, control: LongCallOptions = {}): Promise<upkeep.Reclaimed> {
    return upkeep.reclaim(this.channel, options, control);
  }

  /** Checks every page, row, body, index and archive of one snapshot. Damage is listed, not thrown. */
  verify(options: LongCallOptions = {}): Promise<upkeep.Verified> {
    return upkeep.verify(this.channel, options);
  }

  /** Writes the ledger as it is now to a new file, whole or not at all. `LEDGER_CONFLICT` if the path is taken. */
  backup(path: string, options: LongCallOptions = {}): Promise<upkeep.BackedUp> {
    return upkeep.backup(this.channel, path, options);
  }

  /** How much each Session holds, and how much room that takes. */
  stats(options: LongCallOptions = {}): Promise<upkeep.Stats> {
    return upkeep.stats(this.channel, options);
  }
}
