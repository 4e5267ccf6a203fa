import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    // The frameworks' examples import the adapters as a user does, and two adapters import a peer.
    alias: [
      { find: /^agent-custody\/(langchain|ai-sdk|openai-agents)$/, replacement: at('src/adapters/$1/index.ts') },
      {
        find: '@openai/agents-core/utils/internal',
        replacement: at('test/peers/frameworks/node_modules/@openai/agents-core/dist/utils/internal.mjs'),
      },
      { find: '@temporalio/activity', replacement: at('test/peers/temporal/node_modules/@temporalio/activity') },
    ],
  },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/postgres-setup.ts'],
    // Node loads the build itself, as it does for a user.
    server: { deps: { external: [new RegExp(`^${at('dist/').replace(/[^\w/]/g, '\\$&')}`)] } },
    // Generous, because tests start processes and servers. No test asserts a duration.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
  },
});
