import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { installed, MANAGERS, manifest, newProject, root, run, tarball } from './installed';

const FOLDED = 'shortened import shortened require\n';
const binary = readdirSync(root).find((name) => name.startsWith(`ledgerfold.${process.platform}-${process.arch}`));

function withConsumers(project) {
  cpSync(join(import.meta.dirname, 'consumer'), join(project, 'consumer'), { recursive: true });
  return project;
}

describe.each(MANAGERS)('the tarball, installed by %s with scripts off', (manager) => {
  let project: string;
  beforeAll(() => {
    project = withConsumers(installed(manager));
  });

  describe.each(['22.19', '24', '26'])('on Node %s', (version) => {
    const node = (...args) =>
      run(project, 'npm', ['exec', '--yes', `--package=node@${version}`, '--', 'node', ...args]);

    test('gives every export by name to import and require', () => {
      expect(node('--version')).toContain(`v${version}.`);
      expect(node('consumer/imports.mjs')).toBe(FOLDED);
    });

    test('works under node --test', () => {
      expect(node('--test', '--test-reporter=tap', 'consumer/under-node-test.mjs')).toContain('# pass 1');
    });

    test.each(['forks', 'threads'])("works under Vitest's %s", (pool) => {
      const report = join(project, `report-${version}-${pool}.json`);
      const args = ['run', 'consumer/under-vitest', `--pool=${pool}`, '--reporter=json', `--outputFile=${report}`];
      node('node_modules/vitest/vitest.mjs', ...args);
      expect(JSON.parse(readFileSync(report, 'utf8')).numPassedTests).toBe(1);
    });

    test('works in four worker threads at once while a fifth is terminated', () => {
      const labels = ['a500', 'b500', 'c500', 'd500', 'main'];
      expect(JSON.parse(node('consumer/workers.mjs'))).toEqual(labels.map((label) => `shortened ${label}`));
    });
  });
});

test('the tarball holds what its manifest names, and nothing that runs on install', () => {
  const files = run(root, 'tar', ['-tzf', tarball()]).split('\n');
  const entries = Object.values(manifest.exports).flatMap((entry) => (entry.default ? Object.values(entry) : entry));
  const wanted = [...entries, ...Object.values(manifest.bin), binary, 'LICENSE', 'NOTICE'];
  expect(wanted.filter((path) => !files.includes(join('package', path)))).toEqual([]);
  expect(Object.keys(manifest.scripts).filter((name) => /^(pre|post)?install$/.test(name))).toEqual([]);
});

test('the binary needs only Node-API and the C runtime, and keeps its SQLite to itself', () => {
  const libraries = run(root, 'objdump', ['-p', binary]).match(/(?<=NEEDED\s+)\S+/g);
  expect(libraries.filter((name) => !/^(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)/.test(name))).toEqual([]);
  const symbols = run(root, 'nm', ['--dynamic', '--demangle', binary]);
  expect(symbols).toContain('napi_register_module_v1');
  expect(symbols).not.toMatch(/ (sqlite3|uv_|v8::|node::)/);
});

test('the packages staged for the registry install together and fold', () => {
  const staging = newProject('staging');
  const triples = readdirSync(join(root, 'npm'));
  for (const triple of triples) cpSync(join(root, binary), join(staging, `ledgerfold.${triple}.node`));
  run(root, process.execPath, ['scripts/stage-release.mjs', staging, staging]);

  const project = withConsumers(newProject('registry'));
  const pack = (folder) => `file:${run(project, 'npm', ['pack', join(staging, folder)]).trim()}`;
  // Stands in for the registry. npm still chooses among the six by their os, cpu and libc.
  for (const triple of triples) {
    run(project, 'npm', ['pkg', 'set', `optionalDependencies.ledgerfold-${triple}=${pack(`platforms/${triple}`)}`]);
  }
  run(project, 'npm', ['install', '--ignore-scripts', pack('main')]);

  const modules = join(project, 'node_modules');
  const platformPackage = `ledgerfold-${binary.split('.')[1]}`;
  expect(readdirSync(modules).filter((name) => name.startsWith('ledgerfold'))).toEqual(['ledgerfold', platformPackage]);
  expect(readdirSync(join(modules, platformPackage))).toContain('NOTICE');
  expect(readdirSync(join(modules, 'ledgerfold'))).not.toContain(binary);
  expect(JSON.parse(readFileSync(join(modules, 'ledgerfold/package.json'), 'utf8')).optionalDependencies).toEqual(
    Object.fromEntries(triples.map((triple) => [`ledgerfold-${triple}`, manifest.version])),
  );
  expect(run(project, process.execPath, ['consumer/imports.mjs'])).toBe(FOLDED);
});

test('an install from a git URL builds the last commit and folds', { timeout: 1_800_000 }, () => {
  const project = withConsumers(newProject('git'));
  const url = `git+${pathToFileURL(root)}#${run(root, 'git', ['rev-parse', 'HEAD']).trim()}`;
  // A copy of the checkout's release build spares compiling every dependency again.
  const target = newProject('git-target');
  const host = run(root, 'rustc', ['--print', 'host-tuple']).trim();
  run(join(root, 'target'), 'cp', ['-a', 'release', host, target]);
  run(project, 'npm', ['install', url], { CARGO_TARGET_DIR: target });
  expect(run(project, process.execPath, ['consumer/imports.mjs'])).toBe(FOLDED);
});
