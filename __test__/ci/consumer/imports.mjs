import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import * as imported from 'ledgerfold';
import { foldOnce } from './fold.cjs';

const required = createRequire(import.meta.url)('ledgerfold');
const missing = Object.keys(required).filter((name) => !(name in imported));
assert.deepEqual(missing, []);
console.log(foldOnce(imported, 'import'), foldOnce(required, 'require'));
