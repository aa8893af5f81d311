/** Carries calls to a ledger's thread, and its answers back. */

import { type Chunk, type Message, type NativeLedger, native } from '../bridge/native.js';
import { ReplyReader } from '../bridge/reply.js';
import { withTape } from '../bridge/tape.js';
import { asHostError, asTooLarge, fromNative, type HostErrors, ledgerError } from '../errors.js';
import { checkOpenOptions, type OpenOptions } from './options.js';

/** The records that a call sent, and the value that it ended with. */
export interface Answer<Item, Result> {
  items: Item[];
  result: Result;
}

interface Pending {
  frozen: boolean;
  /** Most writes are answered with nothing, and need none. */
  reader: ReplyReader | undefined;
  resolve(items: unknown[]): void;
  reject(error: unknown): void;
  /** Keeps the ledger from being collected while it owes an answer. */
  ledger: NativeLedger;
  next: Pending | undefined;
}

/** The unanswered calls, oldest first. The thread answers in that order. */
class Inbox {
  private first?: Pending;
  private last?: Pending;

  add(pending: Pending): void {
    if (this.last) this.last.next = pending;
    else pending.ledger.setWaiting(true);
    this.first ??= pending;
    this.last = pending;
  }

  receive([part, ...answers]: Message): void {
    if (part && this.first) read(this.first, part);
    for (const answer of answers) {
      const pending = this.first as Pending;
      this.first = pending.next;
      if (answer?.length === 2) pending.reject(fromNative(...answer));
      else if (answer) read(pending, answer);
      pending.resolve(pending.reader?.items ?? []);
      if (this.first) continue;
      this.last = undefined;
      pending.ledger.setWaiting(false);
    }
  }
}

/** A throw from here would be an uncaught exception in the host. */
function read(pending: Pending, chunk: Chunk): void {
  try {
    pending.reader ??= new ReplyReader(pending.frozen);
    pending.reader.read(chunk);
  } catch (error) {
    pending.reject(error);
  }
}

export class Channel {
  readonly now: () => number;
  private readonly errors: HostErrors;
  private readonly inbox = new Inbox();
  private readonly ledger: NativeLedger;
  private isClosed = false;
  private handles = 0;

  constructor(path: string, options: OpenOptions) {
    checkOpenOptions(path, options);
    const { create = true, readOnly = false, busyTimeoutMs = 5000 } = options;
    this.now = options.now ?? (() => Date.now());
    this.errors = options.errors ?? {};
    // Bound to the inbox alone: a listener that reached the native ledger would keep it open for ever.
    this.ledger = new native.NativeLedger(path, create, readOnly, busyTimeoutMs, this.inbox.receive.bind(this.inbox));
  }

  close(): void {
    this.isClosed = true;
    this.ledger.close();
  }

  checkOpen(): void {
    if (this.isClosed) throw ledgerError('LEDGER_CLOSED', 'the ledger is closed');
  }

  /** Makes a call of `src/store/calls/`, on its arguments as they are now. It rejects and never throws. */
  exchange<Item, Result>(name: string, args: readonly unknown[], frozen = false): Promise<Answer<Item, Result>> {
    return new Promise((resolve, reject) => {
      try {
        this.checkOpen();
        withTape((tape) => {
          for (const value of args) tape.append(value);
          this.ledger.submit(name, ...tape.seal());
        });
      } catch (error) {
        return reject(asTooLarge(error));
      }
      this.inbox.add({
        frozen,
        reader: undefined,
        resolve: (items) => resolve({ result: items.pop() as Result, items: items as Item[] }),
        reject,
        ledger: this.ledger,
        next: undefined,
      });
    });
  }

  async call<Result>(name: string, ...args: unknown[]): Promise<Result> {
    return (await this.exchange<never, Result>(name, args)).result;
  }

  async list<Item>(name: string, ...args: unknown[]): Promise<Item[]> {
    return (await this.exchange<Item, unknown>(name, args)).items;
  }

  /** A write to one run, whose failures a host may want as its own classes. */
  async append(name: string, sessionId: string, runId: string, record: unknown): Promise<void> {
    try {
      await this.exchange(name, [sessionId, runId, record]);
    } catch (error) {
      throw asHostError(error, runId, this.errors);
    }
  }

  /** A number under which the thread may keep state between calls, until it is released. */
  newHandle(): number {
    return ++this.handles;
  }

  release(handle: number): void {
    // A closed ledger has released everything.
    this.call('release', handle).catch(() => {});
  }
}
