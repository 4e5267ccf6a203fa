import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { bodySchemas } from '../../src/model/kinds/index.js';
import { entriesOfRun } from '../../src/steps/run-entries.js';
import { freshSqlite } from '../support/stores.js';
import { altered, erase, exported, history, SIZE } from './fixtures.js';
import { verifyIndependently } from './independent-verifier.js';

it.each(['the whole ledger', 'one run', 'no payloads'])(
  'a verifier that follows docs/format.md judges a bundle of %s',
  async (what) => {
    const { ledger, location, run, key, early, kept } = await history(await freshSqlite());
    await erase(ledger, location, [7]);
    const bundle = await exported(ledger, {
      run: what === 'one run' ? { id: run, steps: () => entriesOfRun(ledger, run) } : undefined,
      payloads: what !== 'no payloads',
    });
    for (const checkpoint of [early, kept, await ledger.checkpoint()]) {
      expect(verifyIndependently(bundle, key, checkpoint)).toBe(SIZE + 1);
    }
    const damages = [
      { 'entries.jsonl': (lines) => lines.with(5, `${lines[5]} `) },
      { checkpoint: (lines) => lines.with(1, String(SIZE)) },
      what === 'no payloads' ? { 'bundle.json': () => [] } : { 'payloads.jsonl': (lines) => lines.slice(1) },
    ];
    for (const damage of damages) {
      expect(() => verifyIndependently(altered(bundle, damage), key, kept)).toThrow(
        expect.objectContaining({ code: 'ERR_ASSERTION' }),
      );
    }
  },
);

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

it('docs/format.md has a row for every kind, with every field of its body', () => {
  const rows = read('docs/format.md').split('\n');
  const missing = Object.entries(bodySchemas).flatMap(([kind, { shape }]: any) => {
    const row = rows.findLast((line) => line.startsWith(`| \`${kind}\` `));
    // Any step may have a person or replace another, which the page says once.
    const fields = Object.keys(shape).filter((field) => field !== 'person' && field !== 'replaces');
    return row
      ? fields.filter((field) => !new RegExp(`\`${field}\\??\``).test(row)).map((field) => `${kind}.${field}`)
      : kind;
  });
  expect(missing).toEqual([]);
});

it('docs/verify.md explains every problem code', () => {
  const codes = [...read('src/proof/verifier/report.ts').matchAll(/^ {2}\| '(.+)'/gm)].map(([, code]) => code);
  expect(codes).toContain('entry-altered');
  expect(codes.filter((code) => !read('docs/verify.md').includes(`\`${code}\``))).toEqual([]);
});
