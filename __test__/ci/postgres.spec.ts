import { expect, test } from 'vitest';
import { root, run } from './installed.js';

test.skipIf(!process.env.LEDGERFOLD_POSTGRES_URL)(
  'two processes that race to archive a result show one placeholder',
  () => {
    // Each run is a new Session, and so has other ids to rank.
    for (let round = 0; round < 4; round++) {
      const printed = run(root, process.execPath, ['examples/postgres.mjs']);
      const views = printed.match(/It shows \S+ \(\w+\) and refuses 1 rival/g);
      expect(views).toEqual([views[0], views[0]]);
      expect(printed).toContain('Both show the same placeholder');
    }
  },
);
