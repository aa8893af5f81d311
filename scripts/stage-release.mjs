// Lays out the packages to publish: OUT/platforms/* with one binary each, and OUT/main with none.
// Usage: node scripts/stage-release.mjs BINARIES OUT
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [binaries, out] = process.argv.slice(2);
const readManifest = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
const { scripts: _scripts, devDependencies: _devDependencies, ...main } = readManifest('.');

// npm accepts provenance only from the repository that the manifest names.
const { GITHUB_SERVER_URL, GITHUB_REPOSITORY } = process.env;
const repository = GITHUB_REPOSITORY && { type: 'git', url: `git+${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}.git` };

function stage(folder, files, manifest) {
  for (const file of files) cpSync(file, join(folder, file));
  const published = { ...manifest, version: main.version, repository };
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(published, null, 2)}\n`);
}

// The checked-in manifest cannot name these: `npm ci` fails on a version that is not published yet.
const optionalDependencies = {};
for (const triple of readdirSync('npm')) {
  const folder = join(out, 'platforms', triple);
  const manifest = readManifest(join('npm', triple));
  cpSync(join('npm', triple), folder, { recursive: true });
  cpSync(join(binaries, manifest.main), join(folder, manifest.main));
  stage(folder, ['LICENSE', 'NOTICE'], { ...manifest, files: [manifest.main, 'NOTICE'] });
  optionalDependencies[manifest.name] = main.version;
}

const [{ files }] = JSON.parse(execFileSync('npm', ['pack', '--dry-run', '--json', '--ignore-scripts']));
const portable = files.map(({ path }) => path).filter((path) => !path.endsWith('.node'));
stage(join(out, 'main'), portable, { ...main, optionalDependencies });
