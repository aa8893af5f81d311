/** The tool that a placeholder names, through which a model reads an archived result. */

import { isRecord } from '../invocation/records.js';
import type { Ledger } from '../ledger/index.js';
import type { Tool } from './sdk.js';

export const READ_TOOL = 'read_archive';

/** The longest reply, as JSON. Replies are never archived, so this is all that keeps them small. */
const REPLY_CHARS_MAX = 8000;
const MATCHES_MAX = 20;
/** The ledger searches from the start, so later matches are reached by passing over at most this many. */
const MATCHES_SCANNED_MAX = 10_000;

interface Request {
  ref: string;
  offset?: number;
  limit?: number;
  search?: string;
}

const PARAMETERS = {
  type: 'object',
  properties: {
    ref: { type: 'string', description: "The placeholder's resourceRef." },
    offset: { type: 'integer', minimum: 0, description: 'Where to start, in characters. Default 0.' },
    limit: { type: 'integer', minimum: 1, description: 'The most characters to read. Default 4000.' },
    search: { type: 'string', description: 'Literal text to find, in place of reading a page.' },
  },
  required: ['ref'],
  additionalProperties: false,
};

/** A Standard Schema, which the SDK takes from any library. The ledger checks the values, and names a wrong one. */
const inputSchema = {
  '~standard': {
    version: 1,
    vendor: 'ledgerfold',
    validate: (value: unknown) => (isRecord(value) ? { value } : { issues: [{ message: 'expected an object' }] }),
    jsonSchema: { input: () => structuredClone(PARAMETERS) },
  },
};

export function readTool(ledger: Ledger, sessionId: string): Tool {
  return {
    description:
      'Reads a tool result that was archived for its size. Give only ref for its start, add offset to read on from ' +
      'nextOffset, or add search to get the offsets at which a text occurs.',
    inputSchema,
    execute: (request: Request) => (request.search ? search : readPage)(ledger, sessionId, request),
  };
}

const charsOf = (reply: object) => JSON.stringify(reply).length;

// Models that must fill in every parameter send null for those they leave out.
async function readPage(ledger: Ledger, sessionId: string, request: Request): Promise<object> {
  let limit = request.limit ? Math.min(request.limit, REPLY_CHARS_MAX) : undefined;
  for (;;) {
    const page = await ledger.readArchive(sessionId, request.ref, { offset: request.offset ?? 0, limit });
    const chars = charsOf(page);
    if (chars <= REPLY_CHARS_MAX) return page;
    limit = Math.floor((page.text.length * REPLY_CHARS_MAX * 0.98) / chars);
  }
}

async function search(ledger: Ledger, sessionId: string, { ref, search, offset }: Request): Promise<object> {
  const limit = offset ? MATCHES_SCANNED_MAX : MATCHES_MAX + 1;
  const found = await ledger.searchArchive(sessionId, ref, search as string, { limit });
  const wanted = found.filter((match) => match.offset >= (offset ?? 0));
  for (let count = MATCHES_MAX; ; count--) {
    const reply = { matches: wanted.slice(0, count), nextOffset: wanted[count]?.offset ?? null };
    if (charsOf(reply) <= REPLY_CHARS_MAX) return reply;
  }
}
