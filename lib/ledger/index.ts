export type { HostErrors, LedgerError, LedgerErrorCode } from '../errors.js';
export type {
  ActivePruneOptions,
  ArchiveMatch,
  ArchiveOptions,
  ArchivePage,
  ArchiveReadInput,
  ArchiveReading,
  ArchiveServices,
  Explanation,
  OversizedPruneOptions,
  Pruned,
  PruneOptions,
  RejectionReason,
  StalePruneOptions,
} from './archives.js';
export type { ArtifactInput, ArtifactKind, ArtifactRecord, CreatedArtifact } from './artifacts.js';
export type { CatchUpSource } from './catch-up.js';
export type { Copied, CopyOptions } from './copy.js';
export type { EffectiveHistory, LedgerView, ModelContext, ModelContextOptions } from './history.js';
export type {
  BeginInvocationOptions,
  EventFields,
  InvocationCursor,
  InvocationHandle,
  InvocationPage,
  RecoveredInvocation,
} from './invocations.js';
export { Ledger } from './ledger.js';
export type { LongCallOptions, Progress } from './long-call.js';
export type { OpenOptions } from './options.js';
export type { LedgerArtifactPlan, LedgerArtifactPlanner } from './planner.js';
export type { Rebuilt } from './rebuild.js';
export type { Ingested, IngestRecords, RunSummary, SessionSummary } from './records.js';
export type {
  BackedUp,
  Finding,
  ProblemCode,
  Reclaimed,
  ReclaimOptions,
  SessionStats,
  Stats,
  Verified,
  WarningCode,
} from './upkeep.js';
