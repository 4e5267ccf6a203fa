import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  root: at('.'),
  base: './',
  logLevel: 'warn',
  resolve: { alias: [{ find: /^\.\.?\/(.*\/)?primitives\.js$/, replacement: at('primitives.ts') }] },
  build: {
    outDir: at('../dist/console'),
    emptyOutDir: true,
    // The content security policy allows no `data:` URL.
    assetsInlineLimit: 0,
    // It is served from the user's own network, so the views are quicker in one file than in many.
    chunkSizeWarningLimit: 1500,
    license: { fileName: 'licences.md' },
    rolldownOptions: { onLog: (level, log, report) => log.code !== 'MODULE_LEVEL_DIRECTIVE' && report(level, log) },
  },
});
