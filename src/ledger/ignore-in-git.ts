import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** What Custody puts in a data folder, as git's patterns and as a test of one name. */
const OWN_PATTERNS = ['/.gitignore', '/keys/', '/custody.sqlite*', '/witness.sqlite*', '/*.stopped'];
const OWN_NAME = /^(keys|(custody|witness)\.sqlite.*|.*\.stopped)$/;

/** Keeps a data folder's keys and content out of `git add .`. Where the user has files there too, git still sees those. */
export function ignoreInGit(data: string): void {
  const path = join(data, '.gitignore');
  if (existsSync(path)) return;
  try {
    const patterns = readdirSync(data).every((name) => OWN_NAME.test(name)) ? ['*'] : OWN_PATTERNS;
    writeFileSync(path, `${patterns.join('\n')}\n`, { flag: 'wx', mode: 0o600 });
  } catch {
    // Another process was first, or the keys are mounted read-only. Neither is a reason to refuse the ledger.
  }
}
