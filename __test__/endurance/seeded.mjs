import { createHash } from 'node:crypto';

/** Whole numbers below a bound, which follow from the labels alone. So any one trial can be run again by itself. */
export function dice(...labels) {
  let thrown = 0;
  return (bound) => createHash('sha1').update(`${labels} ${thrown++}`).digest().readUInt32LE() % bound;
}
