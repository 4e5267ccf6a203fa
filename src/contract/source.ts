import { isObject } from '../model/json.js';

export const DEFAULT_FILES = { yaml: 'custody.yaml', policies: 'policies.cedar' } as const;

/** A byte order mark or Windows line ends do not make a different contract. */
export function cleanText(text: string): string {
  return text
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .toWellFormed();
}

/** The policies file that a contract names, whether or not the rest of it is valid. */
export function policiesFileOf(data: unknown): string | undefined {
  return isObject(data) && typeof data.policies === 'string' && data.policies !== '' ? data.policies : undefined;
}
