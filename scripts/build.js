import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { build } from 'vite';

// The command line lists its commands from `dist`, so a file that was removed must not linger there.
rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });
await build({ configFile: 'console/vite.config.js' });
chmodSync('dist/cli/main.js', 0o755);
