import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf } from '../model/errors.js';
import { subagentFolderOf } from './coding-agents/claude-code/subagents.js';
import { withoutHostFiles } from './coding-agents/folders.js';
import { readFile } from './formats.js';
import { isOpenClawFolder, readOpenClaw } from './openclaw/index.js';
import type { ReadResult } from './record.js';

/**
 * Reads whatever the paths hold: OpenClaw folders, files of any format, and folders of either.
 * With `seen`, which the caller keeps between passes, it reads only what has changed.
 */
export async function* readPaths(paths: readonly string[], seen?: Map<string, string>): AsyncGenerator<ReadResult> {
  const visited = new Set<string>();

  async function* read(path: string): AsyncGenerator<ReadResult> {
    let found: PathContents;
    try {
      found = look(path);
    } catch (error) {
      const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      yield* once(path, isMissing ? 'there is no such file or folder.' : messageOf(error));
      return;
    }
    if (visited.has(found.real)) return;
    visited.add(found.real);
    if (!found.children) {
      yield* readFile(path, seen);
      const subagents = subagentFolderOf(path);
      if (subagents) yield* read(subagents);
    } else if (isOpenClawFolder(path)) yield* readOpenClaw(path, seen);
    else if (found.children.length > 0) for (const child of found.children) yield* read(child);
    else if (!seen && paths.includes(path)) yield { file: path, problem: 'the folder is empty.' };
  }

  function* once(file: string, problem: string): Generator<ReadResult> {
    if (seen?.get(`problem:${file}`) !== problem) yield { file, problem };
    seen?.set(`problem:${file}`, problem);
  }

  for (const path of paths) yield* read(path);
}

interface PathContents {
  readonly real: string;
  /** A folder's contents, without the hidden ones, among which is Custody's own data folder. */
  readonly children?: readonly string[];
}

function look(path: string): PathContents {
  if (!statSync(path).isDirectory()) return { real: path };
  const names = withoutHostFiles(
    resolve(path),
    readdirSync(path).filter((name) => !name.startsWith('.')),
  );
  return { real: realpathSync(path), children: names.toSorted().map((name) => join(path, name)) };
}
