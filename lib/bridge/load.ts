import { existsSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_ROOT = join(__dirname, '../..');

/** What follows `platform-arch` in a binary's name. On Linux the system's loader refuses the wrong C library. */
const ABI_SUFFIXES: Partial<Record<NodeJS.Platform, string[]>> = { linux: ['-gnu', '-musl'], win32: ['-msvc'] };

/** The path of the binary built in this folder, or else of the one in the platform package. */
function locate(triple: string): string | undefined {
  const local = join(PACKAGE_ROOT, `ledgerfold.${triple}.node`);
  if (existsSync(local)) return local;
  try {
    return require.resolve(`ledgerfold-${triple}`);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND') return undefined;
    throw error;
  }
}

/** Loads this platform's binary. The error tells a binary that is absent from one that the system refused. */
export function loadBinary<Exports>(): Exports {
  const platform = `${process.platform}-${process.arch}`;
  const triples = (ABI_SUFFIXES[process.platform] ?? ['']).map((suffix) => platform + suffix);
  const refusals: Error[] = [];
  for (const triple of triples) {
    const path = locate(triple);
    if (path === undefined) continue;
    try {
      return require(path);
    } catch (error) {
      refusals.push(error as Error);
    }
  }
  if (refusals.length > 0) {
    const reasons = refusals.map((error) => error.message).join('; ');
    throw new Error(`ledgerfold could not load its binary for ${platform}: ${reasons}`, { cause: refusals[0] });
  }
  const files = triples.map((triple) => `ledgerfold.${triple}.node`).join(' or ');
  const packages = triples.map((triple) => `ledgerfold-${triple}`).join(' or ');
  throw new Error(
    `ledgerfold has no binary for ${platform}: found no ${files} in ${PACKAGE_ROOT}, and no package ${packages}. ` +
      'Install again on this platform with optional dependencies on, or run "npm run build" in a checkout.',
  );
}
