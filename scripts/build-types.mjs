// Bundles the declarations of lib/ into one checked-in file for each entry point.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { rolldown } from 'rolldown';
import { dts } from 'rolldown-plugin-dts';
import { emit } from './generated.mjs';

const STAGE = resolve('target/types');
const ENTRIES = { 'index.d.ts': STAGE, 'ai-sdk.d.ts': resolve(STAGE, 'ai-sdk') };
const BANNER = '// Generated from lib/ by "npm run build:types".\n/// <reference lib="esnext.disposable" />\n';

function tool(name, args, input) {
  return execFileSync(process.execPath, [resolve('node_modules', name), ...args], { input, encoding: 'utf8' });
}

/**
 * Whatever an entry takes from outside its folder, it imports from the main entry. A second copy of a class with
 * private members would be another type, which the first cannot be assigned to.
 */
const confinedTo = (folder) => ({
  name: 'confine',
  resolveId(source, importer) {
    if (importer === undefined) return null;
    if (!source.startsWith('.')) return { id: source, external: true };
    return resolve(dirname(importer), source).startsWith(folder + sep) ? null : { id: './index.js', external: true };
  },
});

rmSync(STAGE, { recursive: true, force: true });
tool('typescript/bin/tsc', ['--declaration', '--emitDeclarationOnly', '--stripInternal', '--outDir', STAGE]);

for (const [file, folder] of Object.entries(ENTRIES)) {
  const input = resolve(folder, 'index.d.ts');
  const bundle = await rolldown({
    input,
    plugins: [confinedTo(folder), dts({ dtsOnly: true })],
    makeAbsoluteExternalsRelative: false,
    experimental: { attachDebugInfo: 'none' },
  });
  const { output } = await bundle.generate({ format: 'es' });
  emit(file, tool('@biomejs/biome/bin/biome', ['format', `--stdin-file-path=${file}`], BANNER + output[0].code));
}
