import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * For a demo or a drill, whose entries must never reach the user's own ledger. From here on, this process and those
 * that it starts have no `CUSTODY_*` variable, and work in an empty folder with no project above it.
 */
export function leaveProject(): void {
  for (const name of Object.keys(process.env)) if (name.startsWith('CUSTODY_')) delete process.env[name];
  const [home, empty] = [process.cwd(), mkdtempSync(join(tmpdir(), 'custody-'))];
  process.chdir(empty);
  process.once('exit', () => {
    process.chdir(home); // Windows will not remove a working folder.
    rmSync(empty, { recursive: true, force: true });
  });
}
