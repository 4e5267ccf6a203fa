// Claude Code makes a file's path absolute before it asks the gate, and its transcript keeps what the model wrote.
import { posix } from 'node:path';
import { isObject, type Json } from '../model/json.js';

const PATH_ARGUMENTS = ['file_path', 'notebook_path', 'path'];

/** The names of the arguments that hold a path which is not in its one absolute spelling. */
export function relativePathsIn(args: Json | undefined): string[] {
  const isRelative = (path: Json | undefined): boolean => typeof path === 'string' && posix.resolve('/', path) !== path;
  return isObject(args) ? PATH_ARGUMENTS.filter((name) => isRelative(args[name])) : [];
}

/** The logged arguments, with the gate's spelling of each path that names the same file from `folder`. */
export function withPathsAsJudged(
  logged: Json | undefined,
  judged: Json,
  folder: string | undefined,
): Json | undefined {
  if (folder === undefined || !isObject(logged) || !isObject(judged)) return logged;
  const same = relativePathsIn(logged).filter((name) => {
    const [path, absolute] = [String(logged[name]), String(judged[name])];
    // A transcript does not say where the user's home is.
    if (path.startsWith('~/')) return absolute.endsWith(posix.normalize(path.slice(1)));
    return absolute === posix.resolve('/', folder, path);
  });
  return { ...logged, ...Object.fromEntries(same.map((name) => [name, judged[name]])) };
}
