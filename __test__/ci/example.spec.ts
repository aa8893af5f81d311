import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installed, MANAGERS, root, run } from './installed.js';

test.each(MANAGERS)('the example agent runs from the tarball under %s', (manager) => {
  const project = installed(manager);
  copyFileSync(join(root, 'examples/agent.mjs'), join(project, 'agent.mjs'));
  const printed = run(project, process.execPath, ['agent.mjs']);
  expect(printed).toContain('The log says: ERROR disk full on /var/cache');
  expect(printed).toContain('You asked: Why did the build fail?');
  const sizes = [...printed.matchAll(/a prompt of (\d+) characters/g)].map(([, size]) => Number(size));
  expect(sizes).toHaveLength(4);
  expect(Math.max(...sizes)).toBeLessThan(10_000);
});
