import { ledgerError } from '../errors.js';
import type { Channel } from './channel.js';
import { betweenSteps, checkLongCall, type LongCallOptions } from './long-call.js';

export interface Rebuilt {
  sessions: number;
  invocations: number;
}

interface Step extends Rebuilt {
  total: number;
  damaged: string[];
  cursor?: number;
}

export async function rebuild(
  channel: Channel,
  sessionId: string | undefined,
  options: LongCallOptions,
): Promise<Rebuilt> {
  checkLongCall(options);
  const rebuilt = { sessions: 0, invocations: 0 };
  const damaged: string[] = [];
  let step: Step | undefined;
  do {
    step = await channel.call<Step>('rebuildStep', sessionId, step?.cursor);
    rebuilt.sessions += step.sessions;
    rebuilt.invocations += step.invocations;
    damaged.push(...step.damaged);
    const progress = { done: rebuilt.sessions + damaged.length, total: step.total };
    if (step.cursor === undefined) options.onProgress?.(progress);
    else await betweenSteps(options, progress);
  } while (step.cursor !== undefined);
  if (damaged.length === 0) return rebuilt;
  throw ledgerError(
    'LEDGER_CORRUPT',
    `${damaged.length} of ${step.total} Sessions kept their old index. ${damaged[0]}`,
  );
}
