import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['__test__/**/*.spec.{ts,mts,mjs}'],
    testTimeout: 120_000,
    // Load the build as Node does for users, not through Vite's transform.
    server: { deps: { external: [/\/dist\//] } },
  },
});
