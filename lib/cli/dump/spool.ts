/** Keeps batches out of memory and out of the ledger until their Session has been checked. */

import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { messageOf } from '../text.js';
import type { Batch } from './batches.js';

export class Spool {
  private file?: FileHandle;
  private lengths: number[] = [];

  async add(batch: Batch): Promise<void> {
    const bytes = serialize(batch);
    try {
      if (!this.file) {
        const path = join(tmpdir(), `ledgerfold-${randomUUID()}`);
        this.file = await open(path, 'wx+', 0o600);
        // With no name, it is gone however the process ends.
        await unlink(path);
      }
      await this.file.writeFile(bytes);
    } catch (error) {
      throw new Error(`cannot hold Session ${batch.sessionId} in ${tmpdir()}: ${messageOf(error)}`);
    }
    this.lengths.push(bytes.length);
  }

  /** Gives the batches back in order, and is then empty. */
  async *drain(): AsyncIterable<Batch> {
    let position = 0;
    for (const length of this.lengths) {
      const bytes = Buffer.alloc(length);
      await this.file?.read(bytes, 0, length, position);
      position += length;
      yield deserialize(bytes);
    }
    await this.discard();
  }

  async discard(): Promise<void> {
    const { file } = this;
    [this.file, this.lengths] = [undefined, []];
    await file?.close();
  }
}
