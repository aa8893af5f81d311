/** Which model a turn talks to, and the opening that records it. */

import { createHash } from 'node:crypto';
import type { InvocationOpening } from '../invocation/index.js';
import type { Model } from './sdk.js';

export interface Route {
  provider: string;
  modelId: string;
}

/** The SDK resolves a bare id through its global provider. */
export function routeOf(model: Model | string): Route {
  if (typeof model === 'string') return { provider: 'global', modelId: model };
  if (typeof model?.modelId !== 'string') throw new TypeError('model must be a language model or its id');
  return { provider: model.provider, modelId: model.modelId };
}

export function routeName({ provider, modelId }: Route): string {
  return `${provider}/${modelId}`;
}

/** What the ledger compares before it replays reasoning. */
export function audienceOf({ provider, modelId }: Route): { providerStateIdentity: string; modelId: string } {
  return { providerStateIdentity: `sha256:${createHash('sha256').update(provider).digest('hex')}`, modelId };
}

export function openingFor(route: Route): InvocationOpening {
  return {
    kind: 'invocation_opened',
    protocol: 'invocation_opened_v1',
    route: {
      provenance: 'runtime',
      backendKind: 'ai-sdk',
      llmConnectionId: route.provider,
      llmConnectionSlug: route.provider,
      ...audienceOf(route),
    },
    configuration: {
      cwd: process.cwd(),
      permissionMode: 'ask',
      collaborationMode: 'agent',
      orchestrationMode: 'default',
      orchestrationSource: 'session',
      toolMode: 'direct',
    },
    root: { kind: 'user' },
    source: { kind: 'fresh' },
  };
}
