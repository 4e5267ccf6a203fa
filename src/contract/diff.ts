import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { ContractSource } from './contract.js';
import { cleanText, DEFAULT_FILES } from './source.js';

/** A unified diff of both texts, which is empty if neither changed. */
export function diffContracts(before: ContractSource | undefined, after: ContractSource): string {
  return (['yaml', 'policies'] as const).map((key) => diffFile(DEFAULT_FILES[key], before?.[key], after[key])).join('');
}

function diffFile(name: string, before: string | undefined, after: string | undefined): string {
  const [oldText, newText] = [before, after].map((text) => text && cleanText(text));
  if (oldText === newText) return '';
  const oldName = oldText === undefined ? '/dev/null' : `a/${name}`;
  const newName = newText === undefined ? '/dev/null' : `b/${name}`;
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(oldName, newName, oldText ?? '', newText ?? '', undefined, undefined, options);
}
