// Every ts or js block of README.md and docs/*.md is type-checked, then run as an ES module in a folder of its own,
// which holds a small Maka state directory named `maka-state`.
//
// - "```ts fragment" marks a block that cannot stand alone. Only its syntax is checked.
// - A "<!-- given … -->" comment just before a block is code that runs first, and that readers do not see.
// - A "```text output" block just after one is what it must print.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { API, ModuleKind, type Program, ScriptTarget } from 'typescript/sync';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { say } from '../ledger/support.js';
import { MakaState } from '../maka/state.mjs';
import { eventOf, openedOf, runOf } from '../maka/support.js';

const ROOT = resolve(__dirname, '../..');
const BLOCK = new RegExp(
  [
    /(?:<!-- given\s(?<given>(?:(?!-->).)*)-->\s*)?/,
    /^ *```(?<language>ts|js|typescript|javascript)\b(?<marks>[^\n]*)\n(?<code>.*?)^ *```$/,
    /(?:\s*^```text output\n(?<output>.*?)^```$)?/,
  ]
    .map((part) => part.source)
    .join(''),
  'gms',
);

function snippetsOf(page, markdown) {
  const text = markdown.replaceAll('\r\n', '\n');
  return Array.from(text.matchAll(BLOCK), ({ index, groups: { given = '', language, marks, code, output } }) => ({
    name: `${page}:${text.slice(0, index).split('\n').length}`,
    file: language.startsWith('t') ? 'snippet.mts' : 'snippet.mjs',
    isFragment: marks.trim() === 'fragment',
    source: `${given}\n${code}`,
    output,
  }));
}

const pages = [
  ...readdirSync(ROOT).filter((name) => name === 'README.md'),
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
];
const snippets = pages
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) => snippetsOf(page, readFileSync(join(ROOT, page), 'utf8')));

/** Each must fail, or the checks above prove nothing. */
const faulty = snippetsOf(
  'faulty',
  [
    "```ts\nimport { Ledger } from 'ledgerfold';\nif (Math.random() > 1) Ledger.open(1);\n```",
    "```js\nimport { Ledger } from 'ledgerfold';\nif (Math.random() > 1) Ledger.opne('');\n```",
    "```ts\nthrow new Error('at run time');\n```",
    "```js\nconsole.log('one');\n```\n\n```text output\ntwo\n```",
    '```ts fragment\nledger.close(;\n```',
  ].join('\n\n'),
);

const OPTIONS = {
  strict: true,
  noImplicitAny: false,
  allowJs: true,
  checkJs: true,
  skipLibCheck: true,
  target: ScriptTarget.ES2024,
  lib: ['lib.es2024.d.ts', 'lib.esnext.disposable.d.ts'],
  module: ModuleKind.NodeNext,
  types: ['node'],
  typeRoots: [join(ROOT, 'node_modules/@types')],
  paths: { ledgerfold: [join(ROOT, 'lib/index.ts')], 'ledgerfold/*': [join(ROOT, 'lib/*/index.ts')] },
};

const scratch = mkdtempSync(join(tmpdir(), 'ledgerfold-snippets-'));
const all = [...snippets, ...faulty];
const folderOf = (snippet) => join(scratch, String(all.indexOf(snippet)));
const pathOf = (snippet) => join(folderOf(snippet), snippet.file);
const compiler = new API();
let program: Program;

beforeAll(() => {
  const link = (target, name) => symlinkSync(target, join(scratch, 'node_modules', name), 'junction');
  mkdirSync(join(scratch, 'node_modules'));
  link(ROOT, 'ledgerfold');
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => !name.startsWith('.'))) {
    link(join(ROOT, 'node_modules', name), name);
  }
  for (const snippet of all) {
    const [state, run] = [new MakaState(join(folderOf(snippet), 'maka-state'), 'spine'), runOf('run-1', 'demo')];
    for (const event of [openedOf(run), eventOf(run, 'hello', say('Hello'))]) state.event(event);
    state.close();
    writeFileSync(pathOf(snippet), snippet.source);
  }
  program = compiler.createProgram(all.map(pathOf), OPTIONS);
}, 120_000);

afterAll(() => {
  compiler.close();
  rmSync(scratch, { recursive: true, force: true });
});

function check(snippet) {
  const file = pathOf(snippet);
  const problems = [
    ...program.getSyntacticDiagnostics(file),
    ...(snippet.isFragment ? [] : program.getSemanticDiagnostics(file)),
  ];
  expect(problems.map(({ text }) => text)).toEqual([]);
  if (snippet.isFragment) return;

  const env = { ...process.env, FORCE_COLOR: '0' };
  const options = { cwd: folderOf(snippet), env, encoding: 'utf8', stdio: 'pipe', timeout: 60_000 };
  const printed = execFileSync(process.execPath, [file], options);
  if (snippet.output !== undefined) expect(printed).toBe(snippet.output);
}

test.each(snippets)('$name compiles and runs', check);

describe('a faulty snippet fails', () => {
  test.each(
    ['wrong type', 'wrong name in JavaScript', 'throw', 'other output', 'broken fragment'].map((fault, index) => [
      fault,
      index,
    ]),
  )('%s', (_, index) => {
    expect(faulty[index]).toBeDefined();
    expect(() => check(faulty[index])).toThrow();
  });
});
