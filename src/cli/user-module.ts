import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CustodyError, messageOf } from '../model/errors.js';

/** The exports of the user's own code, named by `--module`. */
export async function loadModule<Exports>(path: string | undefined): Promise<Partial<Exports>> {
  if (path === undefined) return {};
  try {
    return await import(pathToFileURL(resolve(path)).href);
  } catch (cause) {
    throw new CustodyError('invalid-input', `The module ${path} could not be loaded: ${messageOf(cause)}`, { cause });
  }
}

/** The exports of a program in `examples/`. Those are built on the finished package, so their types are out of reach. */
export function loadExample<Exports>(path: string): Promise<Exports> {
  return import(new URL(`../examples/${path}.js`, import.meta.url).href);
}
