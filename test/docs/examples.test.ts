// The manual's examples, run as a reader would. Those for the contract, the frameworks and Python have tests beside theirs.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { lines, main } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { block, read, root } from './manual.js';

/** A folder in which the package is installed, and `custody` is on the path. */
function project(files = {}) {
  const cwd = scratch();
  const bin = join(cwd, 'node_modules/.bin');
  mkdirSync(bin, { recursive: true });
  symlinkSync(root, join(cwd, 'node_modules/agent-custody'));
  symlinkSync(join(root, 'node_modules/zod'), join(cwd, 'node_modules/zod'));
  writeFileSync(join(bin, 'custody'), `#!/bin/sh\nexec node '${main}' "$@"\n`, { mode: 0o755 });
  cpSync(join(root, 'samples'), join(cwd, 'samples'), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const run = async (program, ...args) =>
    (await promisify(execFile)(program, args, { cwd, env: { HOME: cwd, PATH: `${bin}:${process.env.PATH}` } })).stdout;
  const sh = (script) => run('sh', '-ec', script);
  return {
    sh,
    bash: (script) => run('bash', '-ec', script),
    node: (code) => run('node', '--input-type=module', '--eval', code),
    json: async (command) => lines(await sh(`custody ${command} --json`)),
  };
}

it('README.md: imports, asks why, proves and records', async () => {
  const { sh, node, json } = project();
  expect(await sh(block('README.md', 'sh', 'custody why'))).toContain('send_payment');
  await sh(block('README.md', 'sh', 'custody verify'));
  expect(await json('verify bundle --checkpoint kept.checkpoint')).toMatchObject([{ ok: true, trust: 'checkpoint' }]);
  await node(block('README.md', 'js', 'openCustody'));
  expect(await json('actions --tool refund')).toMatchObject([{ agent: 'payments', outcome: 'ok' }]);
});

it('verify.md: proves from the command line and from code', async () => {
  const { sh, node } = project();
  await sh(`custody import samples/openclaw\n${block('docs/verify.md', 'sh', 'monday.txt')}`);
  const kept = `import { readFileSync } from 'node:fs';
    const [key, keptOnMonday] = ['ledger.key', 'monday.txt'].map((file) => readFileSync(file, 'utf8'));`;
  expect(await node(`${kept}${block('docs/verify.md', 'js', 'verifyBundle')}console.log(result.trust);`)).toBe(
    'checkpoint\n',
  );
});

it('library.md: records a run', async () => {
  const { node, json } = project();
  await node(block('docs/library.md', 'js', 'openCustody'));
  expect(await json('actions')).toMatchObject([{ agent: 'orders', tool: 'orders.get', outcome: 'ok' }]);
});

it('gate.md: sets up a contract, people and a grant', async () => {
  const { sh, json } = project();
  await sh(block('docs/gate.md', 'sh', 'custody init'));
  expect(await json('grants')).toMatchObject([{ agent: 'clerk', person: 'alice' }]);
});

it('questions.md: links names', async () => {
  const { sh, json } = project();
  await sh(`custody import samples/openclaw\n${block('docs/questions.md', 'sh', 'person link')}`);
  expect(await json('actions --person ada@example.com --tool send_payment')).toMatchObject([{ person: 'Ada Byron' }]);
});

it('memory.md: shares state, remembers, revises a source and carries constraints', async () => {
  const { sh, node } = project();
  const example = (words) => `{ ${block('docs/memory.md', 'js', words)} }`;
  await node(`import { openCustody } from 'agent-custody';
    const custody = await openCustody();
    const [person, trigger] = ['ada', { content: 'Go' }];
    await custody.run({ person, agent: 'clerk', trigger }, async (run) => {
      ${['state.read', 'state.claim', 'memory.remember'].map(example).join('\n')}
    });
    ${example('constraints = ')}
    await custody.close();`);
  expect(await sh(block('docs/memory.md', 'sh', 'source revise'))).toContain('2 facts');
});

it('workflows.md: runs a plan', async () => {
  const { node } = project({ 'custody.yaml': block('docs/workflows.md', 'yaml', 'closer') });
  expect(await node(block('docs/workflows.md', 'js', 'runWorkflow'))).toContain("{ entry: 'JE-1' }");
});

it('reports.md: writes both reports and a list', async () => {
  const { sh } = project();
  await sh(`custody import samples/openclaw\n${block('docs/reports.md', 'sh', 'custody report')}`);
  expect((await sh('grep -l 555-0199-666 *.html *.csv')).split('\n').filter(Boolean)).toHaveLength(3);
});

/** The steps that prepare a Python program. The Python tests run the programs themselves. */
const setUp = (words) =>
  block('docs/python.md', 'sh', words)
    .replace(/^(pip|cd|custody serve) .*\n/gm, '')
    .replace('python crew.py', 'printenv CUSTODY_TOKEN');

it('python.md: gives the first run its token', async () => {
  const { bash } = project({ 'custody.yaml': block('docs/python.md', 'yaml', 'look_up') });
  expect(await bash(`${setUp('grant support')}printenv CUSTODY_TOKEN`)).toMatch(/^cst_/m);
});

it('python.md: gives the example its token, and a key to each signer', async () => {
  const files = ['custody.yaml', 'policies.cedar'].map((name) => [name, read(`examples/accounts-payable/${name}`)]);
  const { bash, sh } = project(Object.fromEntries(files));
  expect(await bash(setUp('crew.py'))).toMatch(/^cst_/m);
  expect(await sh('custody person list')).toMatch(/^carol .*ed25519:.*\ndave .*ed25519:/m);
});
