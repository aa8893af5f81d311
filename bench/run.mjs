// Runs the suites in suites/, or those named: `npm run bench -- fold`. Each gets its own process, so none warms another.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';

const folder = new URL('suites/', import.meta.url);
const suites = readdirSync(folder).map((file) => basename(file, '.mjs'));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !suites.includes(name));
if (unknown !== undefined) {
  console.error(`No suite is named "${unknown}". Choose from: ${suites.join(', ')}`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of asked.length > 0 ? asked : suites) {
  const suite = fileURLToPath(new URL(`${name}.mjs`, folder));
  if (spawnSync(process.execPath, ['--expose-gc', suite], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
