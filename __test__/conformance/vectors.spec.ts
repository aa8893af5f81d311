// Each line of a vector file is a call and Apache Maka's answer, or ours where `departs` marks a deliberate difference.
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as ledgerfold from 'ledgerfold';
import { expect, test } from 'vitest';
import { replay } from './replay.js';

const exported = { ...ledgerfold };
const folder = new URL('vectors/', import.meta.url);

test.each(readdirSync(folder))('%s', async (file) => {
  const lines = gunzipSync(readFileSync(new URL(file, folder)))
    .toString()
    .trim()
    .split('\n');
  for (const vector of lines.map((line) => JSON.parse(line))) {
    expect(exported[vector.fn], vector.fn).toBeDefined();
    // The fold answers from its memo the second time.
    for (let round = vector.fn === 'reduceEffectiveModelProjections' ? 2 : 1; round > 0; round--) {
      const observed = await replay(exported[vector.fn], vector.args);
      // Compared as text, because key order counts.
      expect.soft(JSON.stringify(observed), `${vector.fn}: ${vector.name}`).toBe(JSON.stringify(vector.expect));
    }
  }
});
