import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { API, ModuleKind, ScriptTarget } from 'typescript/sync';
import { expect, onTestFinished, test } from 'vitest';

const root = join(import.meta.dirname, '../..');
const declarations = readdirSync(root).filter((name) => name.endsWith('.d.ts'));
const files = [...declarations, '__test__/package/host.mts'].map((name) => join(root, name));

test("the declarations stand alone, and a host's own event type passes through them with no casts", () => {
  const compiler = new API();
  onTestFinished(() => compiler.close());
  const program = compiler.createProgram(files, {
    strict: true,
    exactOptionalPropertyTypes: true,
    target: ScriptTarget.ES2022,
    module: ModuleKind.NodeNext,
    types: ['node'],
  });
  const problems = program.getSemanticDiagnostics(files).map(({ fileName, text }) => `${fileName}: ${text}`);
  expect(problems).toEqual([]);
});
