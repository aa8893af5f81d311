/** A provider can only read reasoning that it wrote, so reasoning is replayed to the route it came from and no other. */

/** What the gate reads of an invocation record. */
export interface RoutedInvocation {
  runId: string;
  opening: { route: { provenance: string; modelId: string; providerStateIdentity?: string } };
}

/**
 * The ids of the events whose reasoning the target can read: those of the current run, and of runs that opened on
 * exactly that provider state and model. A run with no record, or with an unknown route, is left out.
 */
export function compatibleProviderReasoningReplayEventIds(
  events: readonly { id: string; runId: string }[],
  invocations: readonly RoutedInvocation[] | undefined,
  targetProviderStateIdentity: string | undefined,
  targetModelId: string,
  currentRunId?: string,
): Set<string> {
  const runIds = new Set<string>();
  if (currentRunId) runIds.add(currentRunId);
  if (targetProviderStateIdentity && invocations) {
    for (const { runId, opening } of invocations) {
      const { provenance, providerStateIdentity, modelId } = opening.route;
      const isTarget = providerStateIdentity === targetProviderStateIdentity && modelId === targetModelId;
      if (provenance === 'runtime' && isTarget) runIds.add(runId);
    }
  }
  const eventIds = new Set<string>();
  for (const event of events) if (runIds.has(event.runId)) eventIds.add(event.id);
  return eventIds;
}

/** The same items, less the `thinking` ones whose event is not in `eventIds`. Text and tool evidence always pass. */
export function admitProviderReasoningReplayItems<Item extends { kind: string; eventId?: string }>(
  items: readonly Item[],
  eventIds: ReadonlySet<string | undefined>,
): Item[] {
  return items.filter((item) => item.kind !== 'thinking' || eventIds.has(item.eventId));
}
