import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { build } from 'vite';

// The command line lists its commands from `dist`, so a file that was removed must not linger there.
rmSync('dist', { recursive: true, force: true });
// The examples import the package by its name, as a user's code does, so they are built after it.
for (const project of ['.', 'examples']) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', project], { stdio: 'inherit' });
}
await build({ configFile: 'console/vite.config.js' });
// A coding agent starts the hook at every tool call, and one module loads sooner than fifteen.
await build({
  configFile: false,
  logLevel: 'warn',
  build: {
    ssr: 'dist/cli/hooking.js',
    outDir: 'dist/cli',
    emptyOutDir: false,
    rolldownOptions: { treeshake: { moduleSideEffects: false }, output: { codeSplitting: false } },
  },
});
chmodSync('dist/cli/main.js', 0o755);
