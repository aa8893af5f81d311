/** Ends a streamed turn before its reader learns that it is over. */

import type { InvocationOutcome } from '../invocation/index.js';
import type { Journal } from './journal.js';
import type { CallOptions, Part, Transform } from './sdk.js';

/** For the failure of a write, which the stream reports. */
const ignore = () => {};

export interface StreamResult {
  consumeStream(): PromiseLike<void>;
}

/** The SDK runs a stream only as fast as it is read, so one that nobody reads would leave its turn open. */
export function drain(result: StreamResult, journal: Journal): void {
  Promise.resolve(result.consumeStream())
    .then(() => journal.end('failed', 'the stream closed before it finished'))
    .catch(ignore);
}

/**
 * A transform for `streamText`, whose callbacks miss some endings: a connection that drops calls none of them.
 * A failed write makes the stream itself fail, since an error part alone would let `result.text` resolve.
 */
export function endWithStream(journal: Journal, { abortSignal, onError }: CallOptions): ReturnType<Transform> {
  let out: ReadableStreamDefaultController<Part>;
  const readable = new ReadableStream<Part>({
    start(controller) {
      out = controller;
    },
  });
  /** The latest error part, unless the step got over it. */
  let reported: { error: unknown } | undefined;

  // `ai` 6 notices an abort only at the next chunk, which a tool that hangs never sends.
  const onAbort = () => void journal.end('cancelled').catch(ignore);
  abortSignal?.addEventListener('abort', onAbort);

  async function end(outcome: InvocationOutcome, cause?: unknown): Promise<void> {
    abortSignal?.removeEventListener('abort', onAbort);
    try {
      await journal.end(outcome, cause);
    } catch (error) {
      if (error !== reported?.error) await onError?.({ error });
      out.error(error);
      throw error;
    }
  }

  const endAsReported = () => end(reported ? 'failed' : 'completed', reported?.error);

  // A `TransformStream` would not hear of an error upstream.
  const writable = new WritableStream<Part>({
    async write(part) {
      if (part.type === 'error') reported = { error: part.error };
      else if (part.type === 'abort') await end('cancelled');
      else if (part.type === 'finish') await endAsReported();
      else if (part.type === 'finish-step') {
        reported = part.finishReason === 'error' ? (reported ?? { error: 'the reply ended with an error' }) : undefined;
      }
      out.enqueue(part);
    },
    async close() {
      // A bare close is no ending: `ai` 7 closes its transforms and makes new ones when it retries a stream.
      if (reported) await endAsReported();
      abortSignal?.removeEventListener('abort', onAbort);
      out.close();
    },
    async abort(error) {
      await end('failed', error);
      out.error(error);
    },
  });
  return { writable, readable };
}
