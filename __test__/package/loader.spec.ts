import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';

const root = join(import.meta.dirname, '../..');
const platform = `${process.platform}-${process.arch}`;
const binary = readdirSync(root).find((name) => name.startsWith(`ledgerfold.${platform}`));
const triple = binary.split('.')[1];

let project: string;
const inModules = (...parts) => join(project, 'node_modules', ...parts);

beforeEach(() => {
  project = mkdtempSync(join(tmpdir(), 'ledgerfold-loader-'));
  for (const name of ['dist', 'package.json']) {
    cpSync(join(root, name), inModules('ledgerfold', name), { recursive: true });
  }
});
afterEach(() => rmSync(project, { recursive: true }));

function load(prelude = '') {
  const script = `${prelude}
    try { require('./node_modules/ledgerfold/dist/bridge/native.js'); console.log('loaded') }
    catch (error) { console.log(error.message) }`;
  return spawnSync(process.execPath, ['-e', script], { cwd: project, encoding: 'utf8' }).stdout.trim();
}

function addPlatformPackage() {
  const folder = inModules(`ledgerfold-${triple}`);
  mkdirSync(folder);
  cpSync(join(root, 'npm', triple, 'package.json'), join(folder, 'package.json'));
  cpSync(join(root, binary), join(folder, binary));
  return join(folder, binary);
}

test('loads the platform package when there is no local binary', () => {
  addPlatformPackage();
  expect(load()).toBe('loaded');
});

test('prefers the local binary to the platform package', () => {
  writeFileSync(addPlatformPackage(), 'damaged');
  cpSync(join(root, binary), inModules('ledgerfold', binary));
  expect(load()).toBe('loaded');
});

test('names the platform, the file and the package when there is no binary', () => {
  const message = load();
  expect(message).toContain(`no binary for ${platform}`);
  expect(message).toContain(binary);
  expect(message).toContain(`ledgerfold-${triple}`);
});

test('names a platform that has no prebuilt binary', () => {
  expect(load("Object.defineProperty(process, 'arch', { value: 's390x' })")).toContain(`${process.platform}-s390x`);
});

test.each([
  ['local binary', () => inModules('ledgerfold', binary)],
  ['platform package', addPlatformPackage],
])("gives the system's reason for a damaged %s", (_, place) => {
  const path = place();
  writeFileSync(path, 'damaged');
  const message = load();
  const refusal = spawnSync(
    process.execPath,
    ['-e', 'try { require(process.argv[1]) } catch (e) { console.log(e.message) }', path],
    { encoding: 'utf8' },
  );
  expect(message).toBe(`ledgerfold could not load its binary for ${platform}: ${refusal.stdout.trim()}`);
});
