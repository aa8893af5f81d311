/** A turn's writes. Once one has failed, the turn does nothing more. */

import { randomUUID } from 'node:crypto';
import { ledgerError } from '../errors.js';
import { type InvocationOutcome, isSessionInlineInvocation, type TerminalDetails } from '../invocation/index.js';
import type { InvocationHandle, Ledger } from '../ledger/index.js';
import type { RuntimeEvent } from '../types.js';
import type { Fields } from './events.js';
import { audienceOf, openingFor, type Route, routeName } from './route.js';
import { errorText } from './sdk.js';

/** The Session's turns that have not ended, oldest first. */
export async function openTurns(ledger: Ledger, sessionId: string) {
  const open = await ledger.listOpenInvocations(sessionId);
  return open.filter((record) => isSessionInlineInvocation(record.opening));
}

/** Opens first and looks after, so that of two rivals in any processes the later one always sees the earlier. */
async function openAlone(ledger: Ledger, sessionId: string, turnId: string, route: Route) {
  const run = await ledger.beginInvocation({ sessionId, turnId, opening: openingFor(route) });
  const [first] = await openTurns(ledger, sessionId).catch(async (error) => {
    // If this fails too, the first error is the one that tells why.
    await run.end('failed', detailsOf('failed', error)).catch(() => {});
    throw error;
  });
  if (!first || first.runId === run.runId)
    return { run, routeName: routeName(route), context: { route: audienceOf(route), runId: run.runId } };
  await run.end('cancelled', { abortSource: 'session_busy' });
  throw ledgerError(
    'LEDGER_CONFLICT',
    `Session ${JSON.stringify(sessionId)} has a turn that has not ended. Wait for it, or call recover() if its process died`,
  );
}

type Opened = Awaited<ReturnType<typeof openAlone>>;

export class Journal {
  /** The first failure. The SDK swallows what its callbacks throw, so it is kept for the next place that can. */
  failure?: { error: unknown };
  private ending?: Promise<unknown>;

  private constructor(
    private readonly ledger: Ledger,
    public opened: Opened,
  ) {}

  static async begin(ledger: Ledger, sessionId: string, route: Route): Promise<Journal> {
    return new Journal(ledger, await openAlone(ledger, sessionId, randomUUID(), route));
  }

  get run(): InvocationHandle<RuntimeEvent> {
    return this.opened.run;
  }

  check(): void {
    if (this.failure) throw this.failure.error;
    if (this.ending) throw ledgerError('LEDGER_RUN_SEALED', 'the turn has ended');
  }

  /** Runs work that the turn cannot go on without. */
  async require<Result>(work: () => Promise<Result>): Promise<Result> {
    this.check();
    try {
      return await work();
    } catch (error) {
      if (!this.ending) this.failure ??= { error };
      throw error;
    }
  }

  /** Queues the events together, so that they share a commit. */
  append(events: readonly Fields[]): Promise<unknown> {
    return Promise.all(events.map((event) => this.run.append(event)));
  }

  /** Goes on in a new invocation of the same turn, since reasoning is replayed by the route of its opening. */
  reroute(route: Route): Promise<void> {
    const { sessionId, turnId, end } = this.run;
    return this.require(async () => {
      const [ended, opened] = await Promise.allSettled([
        end('completed'),
        openAlone(this.ledger, sessionId, turnId, route),
      ]);
      if (opened.status === 'fulfilled') {
        // Even if the old one could not be ended, so that the turn's failure ends the new one.
        this.opened = opened.value;
        // An abort in the meantime ended the old invocation only.
        if (this.ending) await this.run.end('cancelled');
      }
      for (const step of [ended, opened]) if (step.status === 'rejected') throw step.reason;
    });
  }

  /** Writes the terminal event, the first time. It rejects if this or any earlier write failed. */
  async end(outcome: InvocationOutcome, error?: unknown): Promise<void> {
    const status = this.failure ? 'failed' : outcome;
    this.ending ??= this.run
      .end(status, detailsOf(status, this.failure ? this.failure.error : error))
      .catch((error) => {
        this.failure ??= { error };
      });
    await this.ending;
    if (this.failure) throw this.failure.error;
  }
}

function detailsOf(status: InvocationOutcome, error: unknown): TerminalDetails {
  if (status !== 'failed') return { abortSource: 'abort_signal' };
  return { failureClass: (error instanceof Error && error.name) || undefined, message: errorText(error) };
}
