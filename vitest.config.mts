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

export default defineConfig(({ mode }) => ({
  test: {
    ...(mode === 'ci' ? ci : standalone),
    testTimeout: 120_000,
    // Load the build as Node does for users, not through Vite's transform.
    server: { deps: { external: [/\/dist\//] } },
  },
}));
