/** The lines of an export, which docs/cli.md describes. */

import { createHash } from 'node:crypto';
import { call } from '../../bridge/call.js';
import type { LegacyOpening } from '../../invocation/index.js';
import type { ArtifactRecord } from '../../ledger/index.js';
import { MODEL_PROJECTION_TRANSITION_EVENT_TYPE } from '../../projection/index.js';
import type { AgentRunEvent, RuntimeEvent } from '../../types.js';

export const FORMAT_VERSION = 1;

export type Line =
  | { type: 'ledgerfold'; version: number }
  | { type: 'session'; sessionId: string }
  | { type: 'runEvent'; event: AgentRunEvent }
  | { type: 'runEventsEnd'; transitionsSha256: string }
  | { type: 'payload'; base64: string }
  | { type: 'artifact'; record: ArtifactRecord; payloadBytes: number | null }
  | { type: 'event'; event: RuntimeEvent; sha256?: string }
  | { type: 'legacyOpening'; opening: LegacyOpening }
  | { type: 'sessionEnd'; lines: number }
  | { type: 'end'; sessions: number };

/** Goes with an event that a transition names: were it changed, the transition would miss it and show its body. */
export const eventDigest = (event: RuntimeEvent): string => call<string>('digest', event).slice('sha256:'.length);

/** Shows whether a Session's transitions came through unchanged, however their lines were spaced. */
export class TransitionsDigest {
  private readonly hash = createHash('sha256');

  add(event: AgentRunEvent): void {
    if (event.type === MODEL_PROJECTION_TRANSITION_EVENT_TYPE) this.hash.update(call<string>('canonical', event));
  }

  finish(): string {
    return this.hash.digest('hex');
  }
}
