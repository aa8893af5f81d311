// `node __test__/format/freeze.mjs format-2` freezes the sample in the current format, with what each read gives.
// Run it once for a new format. A released format's files never change.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Ledger } from 'ledgerfold';
import { listReads, read, writeSample } from './sample.mjs';

const [name] = process.argv.slice(2);
if (!name) throw new Error('give the name of the files to write');
const save = (suffix, bytes) =>
  writeFileSync(new URL(`${name}.${suffix}.gz`, import.meta.url), gzipSync(bytes, { level: 9 }), { flag: 'wx' });

const folder = mkdtempSync(join(tmpdir(), 'ledgerfold-'));
const path = join(folder, 'ledger.db');
const ledger = Ledger.open(path, { now: () => 5000 });
await writeSample(ledger);
const answers = await Promise.all((await listReads(ledger)).map(async (call) => [call, await read(ledger, call)]));
ledger.close();
save('db', readFileSync(path));
save('json', JSON.stringify(answers));
rmSync(folder, { recursive: true });
