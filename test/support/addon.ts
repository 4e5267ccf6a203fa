import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/**
 * better-sqlite3 compiles for minutes where it cannot download its addon. This offers its installer the addon that the
 * checkout already has, as a local prebuilt. So scripts stay on, and a git install really runs `prepare`.
 */
export async function withCompiledAddon(folder) {
  const addon = fileURLToPath(new URL('../../node_modules/better-sqlite3', import.meta.url));
  const { version } = JSON.parse(readFileSync(join(addon, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  execFileSync('tar', ['-czf', join(folder, name), 'build/Release/better_sqlite3.node'], { cwd: addon });
  return { version, env: { npm_config_better_sqlite3_local_prebuilds: folder } };
}
