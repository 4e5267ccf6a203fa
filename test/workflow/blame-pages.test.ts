import { execSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { block, root } from '../docs/manual.js';
import { lines, main } from '../support/cli.js';
import { scratch } from '../support/scratch.js';

function reader(page) {
  const cwd = scratch();
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(root, join(cwd, 'node_modules/agent-custody'));
  for (const folder of ['dist', 'examples']) symlinkSync(join(root, folder), join(cwd, folder));
  const options = { cwd, encoding: 'utf8', stdio: 'pipe', env: { PATH: process.env.PATH } } as const;
  return {
    save: (name, words) => writeFileSync(join(cwd, name), block(page, 'js', words)),
    script: (words) => block(page, 'sh', words),
    sh: (script) => execSync(`set -e\ncustody() { node '${main}' "$@"; }\n${script}`, options),
  };
}

it('blame.md: disputes a figure, and blames with and without trusted versions', () => {
  const { save, script, sh } = reader('docs/blame.md');
  save('invoice.mjs', 'openCustody');
  save('trusted.mjs', 'const trusted');
  expect(sh(script('custody dispute'))).toMatch(
    /100% {2}reader .*net: recorded 210, trusted 120.*Only carried it on\n {2}taxer\n {2}lead/s,
  );
  const [{ run }] = lines(sh('custody runs --json'));
  expect(lines(sh(`custody blame ${run} --json`))).toMatchObject([
    { causes: [{ agent: 'reader', evidence: 'recomputation' }] },
  ]);
});

it('month-end-close.md: closes the sample month, and blames its files', () => {
  const { script, sh } = reader('docs/month-end-close.md');
  const { run } = JSON.parse(sh(`${script('main.js').trim()} --json`));
  expect(sh(script('custody dispute').replaceAll('RUN', run))).toMatch(
    /^the source data.*Only carried it on\n {2}extractor/ms,
  );
});
