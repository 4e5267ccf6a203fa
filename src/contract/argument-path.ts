import { isObject, type Json, memberOf } from '../model/json.js';

/** The value at a dotted path such as `payee.iban`, or `lines.0.cents` in a list. */
export function argumentAt(args: Json, path: string): Json | undefined {
  let value: Json | undefined = args;
  for (const key of path.split('.')) value = memberOf(value, key);
  return value;
}

/**
 * An argument that differs only in letter case from one of these paths, with that path. Some tools take `Cents` for
 * `cents`, and would then act on a value that the gate never read.
 */
export function lookalikeIn(args: Json, paths: readonly string[]): [given: string, path: string] | undefined {
  for (const path of paths) {
    let value: Json | undefined = args;
    let above = '';
    for (const key of path.split('.')) {
      const twins = Object.keys(isObject(value) ? value : {}).filter((other) => foldCase(other) === foldCase(key));
      const given = twins.map((twin) => above + twin).find((twin) => !isDeclaredArgument(twin, paths));
      if (given !== undefined) return [given, above + key];
      value = memberOf(value, key);
      above += `${key}.`;
    }
  }
  return undefined;
}

/** Declaring `payee` covers `payee.iban`, and declaring `payee.iban` covers the `payee` on the way to it. */
export function isDeclaredArgument(path: string, declared: readonly string[]): boolean {
  return declared.some((known) => `${path}.`.startsWith(`${known}.`) || known.startsWith(`${path}.`));
}

/** Through capitals, since a letter such as the long s has no lower case of its own. */
export function foldCase(text: string): string {
  return text.toUpperCase().toLowerCase();
}
