import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { FileTimes } from './test/support/file-times.js';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const framework = (path) => at(`test/peers/frameworks/node_modules/${path}`);

const resolve = {
  // The frameworks' examples import the adapters as a user does, and some adapters import a peer.
  alias: [
    { find: /^agent-custody\/(langchain|ai-sdk|openai-agents)$/, replacement: at('src/adapters/$1/index.ts') },
    {
      find: '@openai/agents-core/utils/internal',
      replacement: framework('@openai/agents-core/dist/utils/internal.mjs'),
    },
    { find: '@openai/agents-core/utils', replacement: framework('@openai/agents-core/dist/utils/index.mjs') },
    { find: /^@langchain\/langgraph$/, replacement: framework('@langchain/langgraph/dist/index.js') },
    { find: /^@langchain\/core\/messages$/, replacement: framework('@langchain/core/dist/messages/index.js') },
    { find: '@temporalio/activity', replacement: at('test/peers/temporal/node_modules/@temporalio/activity') },
  ],
};

const ALONE = 'test/**/*.alone.test.ts';

const project = (suite, test) => ({
  resolve,
  test: {
    // Node loads the build itself, as it does for a user.
    server: { deps: { external: [new RegExp(`^${at('dist/').replace(/[^\w/]/g, '\\$&')}`)] } },
    tags: [{ name: 'slow', description: 'Needs more than `npm ci` installs, or takes long.' }],
    // A file may have only slow tests.
    passWithNoTests: suite === 'quick',
    restoreMocks: true,
    // Generous, because tests start processes and servers. No test asserts a duration.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    ...test,
  },
});

// The mode names the suite: `quick`, `slow`, or by default both. docs/testing.md has the rule.
export default defineConfig(({ mode }) => {
  const suite = mode === 'test' ? 'all' : mode;
  return {
    test: {
      projects: [
        // Files share a process, since loading the product takes longer than most of them do.
        project(suite, {
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: [ALONE, '**/node_modules'],
          isolate: false,
        }),
        project(suite, { name: 'alone', include: [ALONE] }),
      ],
      provide: { suite },
      globalSetup: ['test/support/isolation.js', 'test/support/postgres-setup.ts'],
      reporters: ['default', new FileTimes(at(`test-times/${suite}.tsv`))],
      maxWorkers: 2,
    },
  };
});
