import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Vitest's global setup: one folder outside the checkout, shared by every test file of the run. */
export default function setup({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), 'ledgerfold-ci-'));
  provide('scratch', scratch);
  return () => rmSync(scratch, { recursive: true });
}
