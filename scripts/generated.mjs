import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });

/** Writes a checked-in file. With `--check` it writes nothing, and the script fails if the file differs. */
export function emit(path, text) {
  if (!values.check) {
    writeFileSync(path, text);
  } else if (readFileSync(path, 'utf8') !== text) {
    console.error(`${path} is stale. Run "npm run ${process.env.npm_lifecycle_event}" and commit it.`);
    process.exitCode = 1;
  }
}
