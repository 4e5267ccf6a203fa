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
chmodSync('dist/cli/main.js', 0o755);
