/** Records on their way into the ledger in bulk, and whole Sessions on their way out. */

import { Bytes } from '../bridge/tape.js';
import { asTooLarge } from '../errors.js';
import type { LegacyOpening } from '../invocation/index.js';
import { isRecord } from '../invocation/records.js';
import type { AgentRunEvent, RuntimeEventEnvelope } from '../types.js';
import type { ArtifactRecord } from './artifacts.js';
import type { Channel } from './channel.js';

export interface IngestRecords<Event, RunEvent> {
  /** Each run's in order. A stream's snapshot follows the event that it is anchored on. */
  runtimeEvents?: readonly Event[];
  runEvents?: readonly RunEvent[];
  legacyOpenings?: readonly LegacyOpening[];
  /** As `readArtifact` gives them. Without `bytes`, the record is kept and its payload reads as missing. */
  artifacts?: readonly { record: ArtifactRecord; bytes?: Uint8Array }[];
}

/** RuntimeEvents and run events together. */
export interface Ingested {
  added: number;
  skipped: number;
}

export interface SessionSummary {
  sessionId: string;
  runs: number;
  /** Durable RuntimeEvents. */
  events: number;
  runEvents: number;
  artifacts: number;
}

export interface RunSummary {
  runId: string;
  /** Both absent if the run has only run events. */
  invocationId?: string;
  turnId?: string;
  /** Whether it has an opening, and so is an invocation. */
  opened: boolean;
  ended: boolean;
  /** Durable RuntimeEvents. */
  events: number;
  runEvents: number;
  legacyOpening?: LegacyOpening;
}

/** A run event is stored as `JSON.stringify` gives it. */
export function runEventText(event: unknown): string | undefined {
  try {
    return JSON.stringify(event);
  } catch (error) {
    throw asTooLarge(error);
  }
}

function withBytes(artifact: unknown): unknown {
  if (!isRecord(artifact) || (artifact.bytes !== undefined && !(artifact.bytes instanceof Uint8Array))) {
    throw new TypeError('records.artifacts must each be {record, bytes}, with bytes a Uint8Array');
  }
  const unknown = Object.keys(artifact).find((key) => key !== 'record' && key !== 'bytes');
  if (unknown !== undefined) {
    throw new TypeError(`records.artifacts must each be {record, bytes}, but one has ${JSON.stringify(unknown)}`);
  }
  return { record: artifact.record, bytes: artifact.bytes && new Bytes(artifact.bytes) };
}

export async function ingest(
  channel: Channel,
  sessionId: string,
  records: IngestRecords<RuntimeEventEnvelope, AgentRunEvent>,
  { keepEmpty = false } = {},
): Promise<Ingested> {
  if (!isRecord(records as unknown)) throw new TypeError('records must be an object');
  const mapped = (list: unknown, change: (item: unknown) => unknown) => (Array.isArray(list) ? list.map(change) : list);
  const batch = {
    ...records,
    runEvents: mapped(records.runEvents, runEventText),
    artifacts: mapped(records.artifacts, withBytes),
  };
  return channel.call('ingest', sessionId, batch, channel.now(), keepEmpty);
}

export async function readSessionEvents<Event>(channel: Channel, sessionId: string): Promise<Event[]> {
  const { items, result: order } = await channel.exchange<Event, number[]>('readSession', [sessionId]);
  return order.map((index) => items[index]);
}

export async function readSessionEntries<Event>(
  channel: Channel,
  sessionId: string,
): Promise<{ ordinal: number; event: Event }[]> {
  const { items, result: ordinals } = await channel.exchange<Event, number[]>('readEntries', [sessionId]);
  return items.map((event, index) => ({ ordinal: ordinals[index], event })).sort((a, b) => a.ordinal - b.ordinal);
}
