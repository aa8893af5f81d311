/** Why a ledger call failed. Misuse is a `TypeError` or `RangeError` instead, and has no code. */
export type LedgerErrorCode =
  | 'LEDGER_BUSY'
  | 'LEDGER_CLOSED'
  | 'LEDGER_FOREIGN_FILE'
  | 'LEDGER_NEWER_FORMAT'
  | 'LEDGER_CORRUPT'
  | 'LEDGER_IO'
  | 'LEDGER_NOT_FOUND'
  | 'LEDGER_CONFLICT'
  | 'LEDGER_TOO_LARGE'
  | 'LEDGER_RUN_SEALED'
  | 'LEDGER_UNREADABLE_RECORD'
  | 'LEDGER_INTERNAL'
  | 'ENOENT';

/** Branch on `code`, never on the wording. */
export interface LedgerError extends Error {
  code: LedgerErrorCode;
  /** With `LEDGER_RUN_SEALED`. */
  runId?: string;
}

/** A host's own error classes, for hosts that test with `instanceof`. Their instances get a `code` too. */
export interface HostErrors {
  RunSealedError?: new (runId: string) => Error;
  /** Wraps `LEDGER_IO` from an append, whose write may or may not have landed. */
  DurableStoreWriteError?: new (
    message: string,
    cause: unknown,
  ) => Error;
}

export function ledgerError(code: LedgerErrorCode, message: string): LedgerError {
  return Object.assign(new Error(message), { code });
}

export function hasCode(error: unknown, code: LedgerErrorCode): error is LedgerError {
  return error instanceof Error && (error as LedgerError).code === code;
}

/** Whether the fault lies with a record that was offered, and not with the ledger. */
export function isRefusal(error: unknown): error is Error {
  const isInvalid = error instanceof TypeError || error instanceof RangeError;
  return isInvalid || hasCode(error, 'LEDGER_CONFLICT') || hasCode(error, 'LEDGER_TOO_LARGE');
}

export function fromNative(code: string, message: string): Error {
  if (code === 'TYPE') return new TypeError(message);
  return code === 'RANGE' ? new RangeError(message) : ledgerError(code as LedgerErrorCode, message);
}

/** JavaScript's own `RangeError` while reading a value means that it is too long or too deep. */
export function asTooLarge(error: unknown): unknown {
  return error instanceof RangeError
    ? ledgerError('LEDGER_TOO_LARGE', `a record is limited to 64 MiB and 256 levels: ${error.message}`)
    : error;
}

/** A failed append's error, as the host's class if it gave one. */
export function asHostError(error: unknown, runId: string, host: HostErrors): unknown {
  if (hasCode(error, 'LEDGER_RUN_SEALED')) {
    const sealed = host.RunSealedError ? new host.RunSealedError(runId) : error;
    return withMissing(sealed, { code: error.code, runId });
  }
  if (hasCode(error, 'LEDGER_IO') && host.DurableStoreWriteError) {
    return withMissing(new host.DurableStoreWriteError(error.message, error), { code: error.code });
  }
  return error;
}

function withMissing(error: Error, fields: Record<string, string>): Error {
  for (const [key, value] of Object.entries(fields))
    if (Reflect.get(error, key) === undefined) Reflect.set(error, key, value);
  return error;
}
