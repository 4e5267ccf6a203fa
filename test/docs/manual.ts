import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const pages = [
  'README.md',
  ...readdirSync(join(root, 'docs'))
    .filter((file) => file.endsWith('.md'))
    .map((file) => `docs/${file}`),
];

export const read = (page) => readFileSync(join(root, page), 'utf8');

/** The fenced examples of one language on a page. */
export function blocks(page, language) {
  return [...read(page).matchAll(/^```(\w+)\n(.*?)^```$/gms)]
    .filter(([, is]) => is === language)
    .map(([, , text]) => text);
}

/** The first example that holds the words. */
export function block(page, language, words) {
  const found = blocks(page, language).find((text) => text.includes(words));
  if (!found) throw new Error(`${page} has no ${language} example with ${words}`);
  return found;
}
