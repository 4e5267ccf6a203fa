import { execSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { block, root } from '../docs/manual.js';
import { main } from '../support/cli.js';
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

it('blame.md: disputes a figure, and prints the working that the page shows', () => {
  const { save, script, sh } = reader('docs/blame.md');
  save('invoice.mjs', 'openCustody');
  const [, shown] = /```\n(100%.*?)```/s.exec(readFileSync(join(root, 'docs/blame.md'), 'utf8')) ?? [];
  expect(sh(script('custody dispute')).replace(/(100% {2}reader) +\w+/, '$1')).toContain(shown);
});

it('month-end-close.md: closes the sample month, and blames its files', () => {
  const { script, sh } = reader('docs/month-end-close.md');
  const { run } = JSON.parse(sh(`${script('main.js').trim()} --json`));
  expect(sh(script('custody dispute').replaceAll('RUN', run))).toMatch(
    /^the source data.*Only carried it on\n {2}extractor/ms,
  );
});
