/** Remembers what a pure rule answered, for as long as its input stays the same leaf for leaf. */

import { setTimeout } from 'node:timers';
import { callEach } from '../bridge/batch.js';
import { detach, matches, type Snapshot } from '../bridge/snapshot.js';

/** By estimates that err high. */
const BYTES_MAX = 56 * 1024 * 1024;
const ENTRY_BYTES = 512;
/** How many calls may borrow the caller's strings while no timer gets to run. */
const BORROWING_CALLS_MAX = 4;
const DETACH_DELAY_MS = 50;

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
  wasUsed: boolean;
}

export class Memo<Answer> {
  /** The least recently used first. */
  private readonly entries = new Map<string, Entry<Answer>>();
  private bytes = 0;
  /** The entries of the latest calls, whose strings are still the caller's. Copying is left until the caller is idle. */
  private readonly borrowing: Entry<Answer>[][] = [];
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
        entry.wasUsed = true;
        this.keep(entry);
      } else {
        misses.push(index);
      }
    });

    const kept: ({ snapshot: Snapshot; bytes: number } | undefined)[] = [];
    const fresh = callEach<Answer>(this.rule, misses.length, (tape, miss) => {
      const { key, input } = questions[misses[miss]];
      tape.append(input);
      const bytes = ENTRY_BYTES + tape.snapshotBytes + String(key).length * 2;
      const fits = bytes <= room && typeof key === 'string';
      if (fits) room -= bytes;
      kept.push(fits ? { snapshot: tape.snapshot(), bytes } : undefined);
    });

    const added: Entry<Answer>[] = [];
    misses.forEach((index, miss) => {
      const [answer, read] = [fresh[miss], kept[miss]];
      answers[index] = answer;
      if (read)
        added.push({ key: questions[index].key, snapshot: read.snapshot, bytes: read.bytes, answer, wasUsed: false });
    });
    if (added.length > 0) this.admit(added);
    return answers;
  }

  private admit(added: Entry<Answer>[]): void {
    for (const entry of added) this.keep(entry);
    for (const oldest of this.entries.values()) {
      if (this.bytes <= BYTES_MAX) break;
      this.forget(oldest);
    }
    if (this.borrowing.push(added) > BORROWING_CALLS_MAX) {
      for (const entry of this.borrowing.shift() ?? []) {
        if (entry.wasUsed) this.stopBorrowing(entry);
        else this.forget(entry);
      }
    }
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const entry of this.borrowing.splice(0).flat()) this.stopBorrowing(entry);
    }, DETACH_DELAY_MS).unref();
  }

  /** Makes `entry` the most recently used, in place of any other with its key. */
  private keep(entry: Entry<Answer>): void {
    const old = this.entries.get(entry.key);
    if (old) this.entries.delete(entry.key);
    if (old && old !== entry) old.snapshot = [];
    this.bytes += entry.bytes - (old?.bytes ?? 0);
    this.entries.set(entry.key, entry);
  }

  private forget(entry: Entry<Answer>): void {
    if (this.entries.get(entry.key) !== entry) return;
    this.entries.delete(entry.key);
    this.bytes -= entry.bytes;
    // `borrowing` may hold the entry a while longer.
    entry.snapshot = [];
  }

  private stopBorrowing(entry: Entry<Answer>): void {
    if (this.entries.get(entry.key) !== entry) return;
    detach(entry.snapshot);
    entry.key = structuredClone(entry.key);
    this.keep(entry);
  }
}
