// Compiled by types.spec.ts and never run: a host with an event type of its own, and no casts.

import { generateText, isStepCount, streamText, tool } from 'ai';
import {
  baseToolResultProjection,
  collectReachableArchiveArtifactIds,
  collectStaleToolResultArchiveCandidates,
  isTerminalRuntimeEvent,
  Ledger,
  loadModelProjectionTransitionsFromRunLedger,
  reduceEffectiveModelProjections,
  runtimeInvocationsFromSessionEvents,
} from 'ledgerfold';
import { openSession } from 'ledgerfold/ai-sdk';
import { z } from 'zod';

// Interfaces, because unlike type literals they are not assignable to an index signature.
interface TextContent {
  kind: 'text';
  text: string;
}
interface ToolResultContent {
  kind: 'function_response';
  id: string;
  name: string;
  result: unknown;
}
interface HostActions {
  endInvocation?: boolean;
  handoffTo?: string;
}
interface HostEvent {
  readonly id: string;
  sessionId: string;
  invocationId: string;
  runId: string;
  turnId: string;
  ts: number;
  partial: boolean;
  role: 'user' | 'model' | 'tool';
  author: 'user' | 'agent' | 'tool';
  status?: 'completed' | 'failed';
  content?: TextContent | ToolResultContent;
  actions?: HostActions;
  tenant: number;
}
interface HostRunEvent {
  type: 'usage' | 'model_projection_transition_recorded';
  id: string;
  data?: Record<string, unknown>;
}

declare const events: readonly HostEvent[];
declare const runStore: { readEvents(sessionId: string, runId: string): Promise<HostRunEvent[]> };

const { transitions, unreadableTargets } = await loadModelProjectionTransitionsFromRunLedger(runStore, 's', ['run']);
const folded = reduceEffectiveModelProjections(events, transitions, unreadableTargets);

folded.events satisfies HostEvent[];
folded.events.filter(isTerminalRuntimeEvent).map(baseToolResultProjection);
collectStaleToolResultArchiveCandidates(folded.events, { enabled: true }, 4);
collectReachableArchiveArtifactIds(folded.events) satisfies Set<string>;
runtimeInvocationsFromSessionEvents('s', events)[0].terminalEvent satisfies HostEvent | undefined;

// @ts-expect-error The events are the host's type, which `any` would also have satisfied.
folded.events[0].tenant satisfies string;
// @ts-expect-error An event needs its ids.
reduceEffectiveModelProjections([{ tenant: 1 }], transitions);

// The adapter keeps the SDK's own inference.
const session = openSession(Ledger.open(':memory:'), 's', { prune: [{ mode: 'stale', minRecentTurnsFull: 2 }] });
const tools = { count: tool({ inputSchema: z.object({ text: z.string() }), execute: ({ text }) => text.length }) };
const generated = await session.wrap(generateText)({ model: 'any', tools, prompt: 'hi', stopWhen: isStepCount(5) });
const streamed = await session.wrap(streamText)({ model: 'any', tools, messages: [] });

generated.staticToolResults[0].output satisfies number;
(await streamed.staticToolCalls)[0].input.text satisfies string;
// @ts-expect-error The output is the tool's type, which `any` would also have satisfied.
generated.staticToolResults[0].output satisfies string;
// @ts-expect-error There is no such tool.
session.wrap(generateText)({ model: 'any', tools, prompt: 'hi', activeTools: ['absent'] });
