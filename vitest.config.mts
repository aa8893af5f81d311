import { defineConfig } from 'vitest/config';

// `npm run test:ci` sets the mode. Those tests need more than a checkout: a browser, a database or the registry.
const ci = {
  include: ['__test__/ci/**/*.spec.{ts,mts,mjs}'],
  globalSetup: '__test__/ci/scratch.ts',
  // The files share one installed tarball.
  fileParallelism: false,
  hookTimeout: 300_000,
};
const standalone = { include: ['__test__/**/*.spec.{ts,mts,mjs}'], exclude: ['__test__/ci/**'] };
// `npm run test:long` runs the tests of endurance and size in full, one file at a time.
const long = {
  include: ['__test__/{endurance,ledger}/*.spec.ts', '__test__/ci/io-*.spec.ts'],
  env: { LEDGERFOLD_LONG: '1' },
  fileParallelism: false,
};

export default defineConfig(({ mode }) => ({
  test: {
    ...({ ci, long }[mode] ?? standalone),
    testTimeout: 120_000,
    // Load the build as Node does for users, not through Vite's transform.
    server: { deps: { external: [/\/dist\//] } },
  },
}));
