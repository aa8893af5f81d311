// For each path that it is sent: opens it, appends events, archives the result that all share, and sends the outcome.
// It runs as a process or as a worker.
import { parentPort, workerData } from 'node:worker_threads';
import { Ledger } from 'ledgerfold';
import { prose, runOf, SECRET } from './records.mjs';

const { name, events } = workerData ?? JSON.parse(process.argv[2]);
const send = (message) => (parentPort ? parentPort.postMessage(message) : process.send(message));
const [own, shared] = [runOf('s', name, 2), runOf('s', 'shared')];

(parentPort ?? process).on('message', async (path) => {
  const ledger = Ledger.open(path);
  await shared.append(ledger, shared.opened(), shared.answered('result', prose(SECRET, 100)));
  await own.append(ledger, own.opened());
  for (let index = 0; index < events; index++) await own.append(ledger, own.said(index, `${name} ${index}`));
  const { placeholder } = await own.archive(ledger, shared.idOf('result'));
  ledger.close();
  send(placeholder);
});
send('ready');
