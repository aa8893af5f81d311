import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

export const root = join(import.meta.dirname, '../..');
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const lock = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));

export const MANAGERS = ['npm', 'pnpm'];
const INSTALL = { npm: ['install'], pnpm: ['exec', '--yes', '--package=pnpm@12', '--', 'pnpm', 'add'] };

/** What the examples and the consumers' own tests import, at the versions that this checkout locks. */
const COMPANIONS = ['ai', 'zod', 'vitest', '@types/node'].map(
  (name) => `${name}@${lock.packages[`node_modules/${name}`].version}`,
);

/** Runs a program to its end and gives its standard output. A failure throws with all that it printed. */
export function run(cwd, program, args, env = {}) {
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (error) throw error;
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${status}\n${stdout}${stderr}`);
  return stdout;
}

/** An empty project outside the checkout. */
export function newProject(name) {
  const project = join(inject('scratch'), name);
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, 'package.json'), JSON.stringify({ name: 'consumer', private: true }));
  return project;
}

/** The path of the checkout's tarball, as last built. Packed once a run. */
export function tarball() {
  const path = join(inject('scratch'), `${manifest.name}-${manifest.version}.tgz`);
  if (!existsSync(path)) run(root, 'npm', ['pack', '--ignore-scripts', '--pack-destination', inject('scratch')]);
  return path;
}

/**
 * A project in which `manager` has installed the tarball, `ai` and `zod` with scripts off. Installed once a run.
 * The command is its `node_modules/.bin/ledgerfold`.
 */
export function installed(manager = 'npm') {
  const project = join(inject('scratch'), manager);
  if (!existsSync(join(project, 'node_modules/ledgerfold'))) {
    run(newProject(manager), 'npm', [...INSTALL[manager], '--ignore-scripts', tarball(), ...COMPANIONS]);
  }
  return project;
}
