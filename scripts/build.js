import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { build, normalizePath } from 'vite';

// The command line lists its commands from `dist`, so a file that was removed must not linger there.
rmSync('dist', { recursive: true, force: true });
// The examples import the package by its name, as a user's code does, so they are built after it.
for (const project of ['.', 'examples']) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', project], { stdio: 'inherit' });
}
await build({ configFile: 'console/vite.config.js' });
// A coding agent starts the hook at every tool call, and one module loads sooner than fifteen.
await bundle('hooking', { codeSplitting: false });
await bundle('asking-why', { chunkFileNames: 'asking-why-[name].js' }, [
  'commander',
  'fastest-levenshtein',
  'lru-cache',
  'zod',
]);
chmodSync('dist/cli/main.js', 0o755);

/**
 * Replaces a module of `dist/cli` with a bundle, in which each module still finds the files beside its own.
 * The `packages` go into it too, and their licences beside it.
 */
function bundle(name, output, packages = []) {
  const ownUrl = (id) => `new URL(${JSON.stringify(posix.relative(folder, id))}, import.meta.url).href`;
  const folder = normalizePath(resolve('dist/cli'));
  return build({
    configFile: false,
    logLevel: 'warn',
    plugins: [{ name: 'own-url', transform: (code, id) => code.replaceAll('import.meta.url', ownUrl(id)) }],
    ssr: { noExternal: packages },
    build: {
      license: packages.length > 0 && { fileName: `${name}-licences.md` },
      ssr: `dist/cli/${name}.js`,
      outDir: folder,
      emptyOutDir: false,
      dynamicImportVarsOptions: { exclude: /./ },
      rolldownOptions: { treeshake: { moduleSideEffects: false }, output },
    },
  });
}
