/** Publishes a projection's images as artifacts, with receipts. */

import { createHash } from 'node:crypto';
import { Bytes } from '../bridge/tape.js';
import type { ArtifactPlan } from '../projection/index.js';
import type { Channel } from './channel.js';
import { checkIds } from './options.js';

const NAME = 'Tool Result image';

export interface LedgerArtifactPlan extends ArtifactPlan {
  /** Stores the image, or finds it stored. Repeated calls share the first attempt. */
  persist(): Promise<void>;
  /** Removes the image if this plan published it and nobody has stored it since. It never rejects. */
  retract(): Promise<void>;
}

export type LedgerArtifactPlanner = (image: { bytes: Uint8Array; mediaType: string }) => LedgerArtifactPlan;

export function artifactPlanner(channel: Channel, sessionId: string, turnId: string): LedgerArtifactPlanner {
  // The encoder turns every failure into the failure projection, so a mistake here would otherwise go unseen.
  checkIds({ sessionId, turnId });
  return ({ bytes, mediaType }) => {
    if (!(bytes instanceof Uint8Array)) throw new TypeError('image.bytes must be a Uint8Array');
    checkIds({ 'image.mediaType': mediaType });
    // The id stands for the bytes as they are now.
    const content = new Uint8Array(bytes);
    const hash = createHash('sha256').update([sessionId, turnId, NAME, mediaType, ''].join('\0')).update(content);
    const id = `image_${hash.digest('hex')}`;
    const input = { id, sessionId, turnId, name: NAME, kind: 'image', mimeType: mediaType };
    let receipt: Promise<number | undefined> | undefined;
    let publishedKey: number | undefined;
    return {
      ref: { kind: 'session_file', sessionId, relativePath: id },
      async persist() {
        receipt ??= channel.call('publishArtifact', sessionId, input, new Bytes(content), channel.now());
        publishedKey = await receipt;
      },
      async retract() {
        try {
          // With the key at hand the call is queued at once, ahead of any that the caller makes next.
          const key = publishedKey ?? (await receipt);
          if (key !== undefined) await channel.call('retractArtifact', sessionId, id, key);
        } catch {
          // An image that stays is garbage, which a reclaim removes.
        }
      },
    };
  };
}
