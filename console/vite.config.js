import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The views are fetched and compiled beside the entry, which would otherwise have to run before they were asked for. */
const preloadViews = {
  name: 'preload-views',
  transformIndexHtml: (_, { chunk, bundle }) =>
    chunk.dynamicImports
      .flatMap((file) => [file, ...bundle[file].imports])
      .filter((file) => file !== chunk.fileName)
      .map((file) => ({ tag: 'link', injectTo: 'head', attrs: { rel: 'modulepreload', href: `./${file}` } })),
};

export default defineConfig({
  root: at('.'),
  base: './',
  logLevel: 'warn',
  plugins: [preloadViews],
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
