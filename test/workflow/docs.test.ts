import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { scratch } from '../support/scratch.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

it('runs the first workflow in docs/workflows.md', () => {
  const page = readFileSync(join(root, 'docs/workflows.md'), 'utf8');
  const block = (language) => page.split(`\`\`\`${language}\n`)[1].split('```')[0];
  const cwd = scratch();
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(root, join(cwd, 'node_modules/agent-custody'));
  symlinkSync(join(root, 'node_modules/zod'), join(cwd, 'node_modules/zod'));
  writeFileSync(join(cwd, 'custody.yaml'), block('yaml'));
  writeFileSync(join(cwd, 'first.mjs'), block('js'));
  expect(execFileSync(process.execPath, ['first.mjs'], { cwd, encoding: 'utf8' })).toContain("{ entry: 'JE-1' }");
});
