import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

it('agent-custody/verify exports little, and needs no package and nothing of Node outside its primitives', async () => {
  const entry = new URL('../../dist/verify.js', import.meta.url).href;
  const modules = new Set([entry]);
  const needs = [];
  for (const url of modules) {
    const source = readFileSync(new URL(url), 'utf8');
    for (const [, specifier] of source.matchAll(/^(?:import|export) .* from '(.+)';$/gm)) {
      if (specifier.startsWith('.')) modules.add(new URL(specifier, url).href);
      else needs.push(`${url.split('/dist/').at(-1)} ${specifier}`);
    }
    if (/\b(Buffer|process)\.\w/.test(source)) needs.push(`${url.split('/dist/').at(-1)} globals`);
  }
  expect(needs).toEqual(['proof/primitives.js node:crypto', 'proof/primitives.js globals']);
  expect(Object.keys(await import(entry)).sort()).toEqual(['CustodyError', 'verifyBundle']);
});
