/** Turns values into text that is safe to print. */

/** Controls other than tab, line and paragraph separators, the marks that reorder text, and lone surrogates. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is its job
const UNSAFE = /[\0-\x08\n-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]/gu;
/** Those of them that `JSON.stringify` leaves as they are. */
const UNSAFE_IN_JSON = /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that a terminal can only show. JSON text keeps its value, since the escapes are JSON's. */
export const inert = (text: string): string => text.replace(UNSAFE, escaped);

export const inertJson = (value: unknown): string => JSON.stringify(value).replace(UNSAFE_IN_JSON, escaped);

export function* linesText(lines: Iterable<string>): Iterable<string> {
  for (const line of lines) yield `${inert(line)}\n`;
}

function* listText(list: unknown[]): Iterable<string> {
  yield '[';
  for (const [index, item] of list.entries()) yield `${index > 0 ? ',' : ''}\n  ${inertJson(item)}`;
  yield list.length > 0 ? '\n]' : ']';
}

/** One JSON value, a list's item at a time: a Session can be longer than the longest string. */
export function* jsonText(value: object): Iterable<string> {
  if (Array.isArray(value)) {
    yield* listText(value);
    return yield '\n';
  }
  yield '{';
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  for (const [index, [key, member]] of members.entries()) {
    yield `${index > 0 ? ',' : ''}${inertJson(key)}:`;
    yield* Array.isArray(member) ? listText(member) : [inertJson(member)];
  }
  yield '}\n';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const grouped = (number: number): string => String(number).replace(/\B(?=(\d{3})+$)/g, ',');

export const counted = (number: number, noun: string, plural = `${noun}s`): string =>
  `${grouped(number)} ${number === 1 ? noun : plural}`;

/** In UTC. A stored time can be any number, even one that is no date. */
export function timeText(milliseconds: number): string {
  const date = new Date(milliseconds);
  return Number.isNaN(date.getTime()) ? String(milliseconds) : date.toISOString().replace(/\.\d+Z$/, 'Z');
}

export type Cell = string | number;

/** One longer cell does not widen every row. */
const COLUMN_WIDTH_MAX = 80;

/** Lines of aligned cells. A column that ends in a number is aligned right. */
export function columns(rows: Cell[][]): string[] {
  const texts = rows.map((row) => row.map((cell) => (typeof cell === 'number' ? grouped(cell) : inert(cell))));
  const pads = (rows.at(-1) ?? []).map((last, column) => {
    const longest = texts.reduce((width, row) => Math.max(width, row[column].length), 0);
    const width = Math.min(longest, COLUMN_WIDTH_MAX);
    return (text: string) => (typeof last === 'number' ? text.padStart(width) : text.padEnd(width));
  });
  return texts.map((row) =>
    row
      .map((text, column) => pads[column](text))
      .join('  ')
      .trimEnd(),
  );
}

export const table = (heads: string[], rows: Cell[][], ifEmpty: string): string[] =>
  rows.length === 0 ? [ifEmpty] : columns([heads, ...rows]);
