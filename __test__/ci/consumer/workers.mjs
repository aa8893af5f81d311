import { once } from 'node:events';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { foldOnce } from './fold.cjs';

const FOLDS = 500;
const start = (name, folds) => new Worker(new URL(import.meta.url), { workerData: { name, folds } });

if (isMainThread) {
  // The first thread to load the binary is ended in the middle of its work, and the others must not notice.
  const doomed = start('doomed', Infinity);
  await once(doomed, 'message');
  const answers = ['a', 'b', 'c', 'd'].map((name) => once(start(name, FOLDS * 2), 'message'));
  await doomed.terminate();
  console.log(JSON.stringify([...(await Promise.all(answers)).flat(), foldOnce(await import('ledgerfold'), 'main')]));
} else {
  const ledgerfold = await import('ledgerfold');
  for (let fold = 1; fold <= workerData.folds; fold++) {
    const text = foldOnce(ledgerfold, `${workerData.name}${fold}`);
    if (fold === FOLDS) parentPort.postMessage(text);
  }
}
