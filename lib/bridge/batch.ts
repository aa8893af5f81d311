/** Runs a rule on each of many inputs, a batch at a time. */

import { run } from './call.js';
import { type Chunk, type NativePipeline, native } from './native.js';
import { onlyValue } from './reply.js';
import { type Tape, withTape } from './tape.js';

/** About how much crosses to Rust at once: enough to spread the cost of a call, little enough to stay in the cache. */
const BATCH_UNITS = 160 * 1024;
/** Batches grow from this, so that the second thread starts early. */
const FIRST_BATCH_UNITS = 16 * 1024;

let pipeline: NativePipeline | undefined;
/** A getter that calls back into us meanwhile does without the second thread. */
let isPiping = false;

/**
 * The answers to `count` inputs, none of which holds an object of the caller's.
 *
 * @param rule takes any number of inputs, and gives a list of their answers
 * @param append puts one input on the tape
 */
export function callEach<Answer>(rule: string, count: number, append: (tape: Tape, index: number) => void): Answer[] {
  if (count === 0) return [];
  return withTape((tape) => {
    let next = 0;
    let units = FIRST_BATCH_UNITS;
    const fill = () => {
      if (next === count) return false;
      tape.clear();
      while (next < count && tape.size < units) append(tape, next++);
      units = Math.min(units * 2, BATCH_UNITS);
      return true;
    };
    fill();
    if (next === count || isPiping) {
      const answers: Answer[][] = [];
      do answers.push(run(rule, tape));
      while (fill());
      return answers.flat();
    }

    pipeline ??= new native.Pipeline();
    isPiping = true;
    let chunks: Chunk[];
    try {
      do pipeline.push(rule, ...tape.seal());
      while (fill());
    } finally {
      chunks = finish(pipeline);
    }
    return chunks.flatMap((chunk) => onlyValue<Answer[]>(chunk));
  });
}

/** The pipeline is free only once it is empty, whatever was thrown. */
function finish(used: NativePipeline): Chunk[] {
  try {
    return used.finish();
  } finally {
    isPiping = false;
  }
}
