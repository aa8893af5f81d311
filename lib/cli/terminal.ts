/** What the command says on standard error. */

import type { Progress } from '../ledger/index.js';
import { grouped, inert } from './text.js';

const TERMINAL_INTERVAL_MS = 200;
/** A log keeps every line. */
const LOG_INTERVAL_MS = 5000;

export function complain(message: string): void {
  process.stderr.write(`ledgerfold: ${inert(message)}\n`);
}

/** Says how far long work has come, and nothing of short work. A `total` of 0 is an unknown one. */
export function progressLine(name: string): { show(progress: Progress): void; clear(): void } {
  const { stderr } = process;
  let [shownAt, width] = [performance.now(), 0];
  return {
    show({ done, total }) {
      if (performance.now() - shownAt < (stderr.isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS)) return;
      shownAt = performance.now();
      const line = `${name}: ${total > 0 ? `${Math.floor((100 * done) / total)}%` : grouped(done)}`;
      stderr.write(stderr.isTTY ? `\r${line.padEnd(width)}` : `${line}\n`);
      if (stderr.isTTY) width = Math.max(width, line.length);
    },
    clear() {
      if (width > 0) stderr.write(`\r${' '.repeat(width)}\r`);
    },
  };
}
