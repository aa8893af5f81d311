// Under faults.c, creates a ledger, takes the script's first step and closes, but dies after `calls` file calls.
import { existsSync, writeSync } from 'node:fs';
import { Ledger } from 'ledgerfold';
import { STEPS } from './script.mjs';

const { path, calls } = JSON.parse(process.argv[2]);
existsSync(`faults:k:${calls}`);
const ledger = Ledger.open(path);
await STEPS[0].take(ledger);
writeSync(1, 'true\n');
ledger.close();
