/** Artifacts: payloads that a Session's records point at. */

import { Bytes } from '../bridge/tape.js';
import { isRecord } from '../invocation/records.js';
import type { Channel } from './channel.js';

export type ArtifactKind = 'file' | 'diff' | 'html' | 'image' | 'pdf';

export interface ArtifactInput {
  sessionId: string;
  turnId: string;
  name: string;
  kind: ArtifactKind;
  /** A string is stored as UTF-8. At most 512 MiB. */
  content: string | Uint8Array;
  /** Who made it. Only that source may delete it. */
  source: string;
  mimeType?: string;
  summary?: string;
  /** 1 to 128 of `A-Z a-z 0-9 _ -`, unique across Sessions. Default: a random UUID. */
  id?: string;
  /** Its `createdAt`. */
  now?: number;
}

export interface ArtifactRecord {
  id: string;
  sessionId: string;
  turnId: string;
  createdAt: number;
  name: string;
  kind: ArtifactKind;
  /** Where Maka would keep the payload. A ledger keeps it inside its own file. */
  relativePath: string;
  sizeBytes: number;
  mimeType?: string;
  source?: string;
  summary?: string;
}

export interface CreatedArtifact {
  record: ArtifactRecord;
  /** No artifact had this id before. */
  publishedByThisCall: boolean;
}

/** Text or bytes as they cross to Rust. Anything else crosses as nothing, and is refused there. */
export function payloadOf(content: unknown): Bytes | undefined {
  if (typeof content === 'string') return new Bytes(Buffer.from(content));
  return content instanceof Uint8Array ? new Bytes(content) : undefined;
}

export async function createArtifact(channel: Channel, input: ArtifactInput): Promise<CreatedArtifact> {
  if (!isRecord(input)) throw new TypeError('artifact must be an object');
  const { content, ...described } = input;
  return channel.call('createArtifact', input.sessionId, described, payloadOf(content), channel.now());
}
