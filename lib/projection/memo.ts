/** Remembers what a pure rule answered, for as long as its input stays the same leaf for leaf. */

import { setTimeout } from 'node:timers';
import { callEach } from '../bridge/batch.js';
import { detach, matches, type Snapshot } from '../bridge/snapshot.js';

/** By estimates that err high. */
const BYTES_MAX = 56 * 1024 * 1024;
const ENTRY_BYTES = 512;
/** A call that adds no more than this copies its strings at once. Copying more would cost as much as the hashing. */
const DETACH_AT_ONCE_BYTES = 128 * 1024;
const DETACH_DELAY_MS = 20;
/** Keeps each turn of the timer to a few milliseconds. */
const DETACH_PER_TURN_BYTES = 2 * 1024 * 1024;

/** `key` only says where to look. It is `input` that decides whether an answer still holds. */
export interface Question {
  key: string;
  input: object;
}

interface Entry<Answer> {
  key: string;
  snapshot: Snapshot;
  answer: Answer;
  bytes: number;
}

export class Memo<Answer> {
  /** The least recently used first. */
  private readonly entries = new Map<string, Entry<Answer>>();
  private bytes = 0;
  /** The entries whose strings are still the caller's. Copying them is left until the caller is idle. */
  private readonly borrowing = new Set<Entry<Answer>>();
  private timer: NodeJS.Timeout | undefined;

  /** @param rule takes any number of inputs, and gives a list of their answers */
  constructor(private readonly rule: string) {}

  answer(questions: readonly Question[]): Answer[] {
    const answers = new Array<Answer>(questions.length);
    const misses: number[] = [];
    // What this call uses is never evicted for what it adds, or a history larger than the memo would never hit.
    let room = BYTES_MAX;
    questions.forEach(({ key, input }, index) => {
      const entry = this.entries.get(key);
      if (entry && matches(input, entry.snapshot)) {
        answers[index] = entry.answer;
        room -= entry.bytes;
        this.keep(entry);
      } else {
        misses.push(index);
      }
    });

    const roomBefore = room;
    const kept: ({ snapshot: Snapshot; bytes: number } | undefined)[] = [];
    const fresh = callEach<Answer>(this.rule, misses.length, (tape, miss) => {
      const { key, input } = questions[misses[miss]];
      const ownBytes = ENTRY_BYTES + String(key).length * 2;
      const read = tape.record(input, typeof key === 'string' ? room - ownBytes : 0);
      const bytes = read ? ownBytes + read.bytes : 0;
      room -= bytes;
      kept.push(read && { snapshot: read.items, bytes });
    });

    const detachesAtOnce = roomBefore - room <= DETACH_AT_ONCE_BYTES;
    misses.forEach((index, miss) => {
      const answer = fresh[miss];
      answers[index] = answer;
      const read = kept[miss];
      if (!read) return;
      const entry = { key: questions[index].key, snapshot: read.snapshot, bytes: read.bytes, answer };
      if (detachesAtOnce) this.keepDetached(entry);
      else this.keepBorrowing(entry);
    });
    for (const oldest of this.entries.values()) {
      if (this.bytes <= BYTES_MAX) break;
      this.forget(oldest);
    }
    return answers;
  }

  /** Makes `entry` the most recently used, in place of any other with its key. */
  private keep(entry: Entry<Answer>): void {
    const old = this.entries.get(entry.key);
    if (old === entry) this.entries.delete(entry.key);
    else if (old) this.forget(old);
    if (old !== entry) this.bytes += entry.bytes;
    this.entries.set(entry.key, entry);
  }

  private forget(entry: Entry<Answer>): void {
    this.entries.delete(entry.key);
    this.borrowing.delete(entry);
    this.bytes -= entry.bytes;
  }

  private keepDetached(entry: Entry<Answer>): void {
    detach(entry.snapshot);
    entry.key = structuredClone(entry.key);
    this.keep(entry);
  }

  private keepBorrowing(entry: Entry<Answer>): void {
    this.keep(entry);
    this.borrowing.add(entry);
    this.detachIn(DETACH_DELAY_MS);
  }

  private detachIn(delayMs: number): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      let bytes = 0;
      for (const entry of this.borrowing) {
        this.borrowing.delete(entry);
        this.keepDetached(entry);
        bytes += entry.bytes;
        if (bytes > DETACH_PER_TURN_BYTES) return this.detachIn(0);
      }
    }, delayMs).unref();
  }
}
