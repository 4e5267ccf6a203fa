import { styleText } from 'node:util';
import { counted } from '../model/counted.js';
import type { Json } from '../model/json.js';
import { visible, whollyVisible } from '../model/visible.js';

export { counted };

type Style = Parameters<typeof styleText>[0];

/** Recorded text, made safe for one line of a terminal. All of it must pass through here or through `brief`. */
export const safe = visible;

/** A recorded value on one line, cut to `width` characters. */
export function brief(value: Json | undefined, width: number): string {
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  const characters = [...safe(text.slice(0, width * 2 + 2))];
  return characters.length > width ? `${characters.slice(0, width - 1).join('')}…` : characters.join('');
}

/** A value in full, as lines of JSON in which every character can be seen. */
export function exactly(value: Json): string[] {
  return JSON.stringify(value, null, 2).split('\n').map(whollyVisible);
}

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

export function print(line = ''): void {
  process.stdout.write(`${line}\n`);
}

/** The escapes are JSON's own, so a program reads the same value and a terminal sees only text. */
export function printJson(value: unknown): void {
  print(safe(JSON.stringify(value)));
}

/** Prints the object with `--json`, and otherwise the words. */
export function answer({ json }: { readonly json?: boolean }, value: unknown, words: string): void {
  if (json) printJson(value);
  else print(words);
}

/** Standard output gets the secret alone, so that a shell can capture it. */
export function answerWithSecret(
  options: { readonly json?: boolean },
  value: { readonly token: string },
  explanation: string,
): void {
  if (!options.json) process.stderr.write(`${safe(explanation)}\n`);
  answer(options, value, safe(value.token));
}

export function complain(level: 'error' | 'warning', message: string): void {
  const label = paint(level === 'error' ? 'red' : 'yellow', `${level}:`, process.stderr);
  process.stderr.write(`${label} ${message.split('\n').map(safe).join('\n  ')}\n`);
}

export function percent(share: number | null): string {
  return share === null ? '–' : `${(share * 100).toFixed(1)}%`;
}

const PROGRESS_MS = 250;

/** Shows `status` on one line of a terminal for as long as `work` takes. */
export async function withProgress<T>(status: () => string, work: Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work;
  const timer = setInterval(() => process.stderr.write(`\r${status()}\x1b[K`), PROGRESS_MS);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    process.stderr.write('\r\x1b[K');
  }
}

export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function entries(count: number): string {
  return counted(count, 'entry', 'entries');
}
