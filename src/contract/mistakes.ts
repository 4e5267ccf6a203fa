import { closest, distance } from 'fastest-levenshtein';
import { CustodyError } from '../model/errors.js';

/** The keys and list positions that lead to a value in the YAML file. */
export type KeyPath = readonly PropertyKey[];

/** `message` says what is wrong, then what to do. */
export type KeyMistake = { readonly path: KeyPath; readonly message: string };
export type LineMistake = { readonly line: number; readonly message: string };

export function quoted(value: unknown): string {
  return JSON.stringify(String(value));
}

/** Advice on a name that is not among the known ones: the nearest, if it is near, or else the fallback. */
export function suggestion(name: string, known: Iterable<string>, fallback: string): string {
  const byLowerCase = new Map(Array.from(known, (candidate) => [candidate.toLowerCase(), candidate]));
  if (byLowerCase.size === 0) return fallback;
  const typed = name.toLowerCase();
  const nearest = closest(typed, [...byLowerCase.keys()]);
  const isNear = distance(typed, nearest) <= Math.max(2, typed.length / 3);
  return isNear ? `Did you mean ${quoted(byLowerCase.get(nearest))}?` : fallback;
}

export function choice(name: string, known: readonly string[]): string {
  return suggestion(name, known, `Use one of: ${known.join(', ')}.`);
}

/** One `file:line: message` for each distinct mistake, in the file's order. */
export function listMistakes(file: string, mistakes: readonly LineMistake[]): string[] {
  const lines = mistakes.toSorted((a, b) => a.line - b.line).map(({ line, message }) => `${file}:${line}: ${message}`);
  // Parsers quote the file's own text, which must not steer a terminal.
  return [...new Set(lines)].map((line) => line.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD'));
}

export function invalidContract(lines: readonly string[]): CustodyError {
  return new CustodyError('invalid-input', lines.join('\n'));
}
