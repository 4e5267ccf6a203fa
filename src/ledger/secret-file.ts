import {
  closeSync,
  fsyncSync,
  lchownSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';

/** Writes a new file that its owner alone can read, and that survives a crash. It never replaces one. */
export function writeSecretFile(path: string, text: string): void {
  const folder = dirname(path);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(path, text, { flag: 'wx', mode: 0o600, flush: true });
  if (process.geteuid?.() === 0) giveToOwnerOf(folder, path);
  syncFolder(folder);
}

/** A crash leaves the old file or the new one. */
export function replaceSecretFile(path: string, text: string): void {
  const draft = `${path}.new`;
  rmSync(draft, { force: true });
  writeSecretFile(draft, text);
  renameSync(draft, path);
  syncFolder(dirname(path));
}

/** A command that is run with sudo must not lock the service out of its own keys. */
function giveToOwnerOf(folder: string, path: string): void {
  const { uid, gid } = statSync(folder);
  try {
    lchownSync(path, uid, gid);
  } catch {
    // In a container, root may lack the right, and is then the service itself.
  }
}

function syncFolder(folder: string): void {
  if (process.platform === 'win32') return; // Windows cannot sync a folder.
  for (const parent of [folder, dirname(folder)]) {
    const descriptor = openSync(parent, 'r');
    fsyncSync(descriptor);
    closeSync(descriptor);
  }
}
