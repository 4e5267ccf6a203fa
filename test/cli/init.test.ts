import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { draftContract } from '../../src/contract/draft.js';
import { FILESYSTEM, SDK_SERVER, scripted } from '../adapters/mcp/support.js';
import { custody } from '../support/cli.js';
import { scratch } from '../support/scratch.js';

const agentsIn = (cwd) => parse(readFileSync(join(cwd, 'custody.yaml'), 'utf8')).agents;

test.each([
  ['the starter', ['--contract', 'rules/mine.yaml']],
  ['a draft', ['--', ...FILESYSTEM, '.']],
])('the steps that follow %s work as printed', async (_, args) => {
  const cwd = scratch();
  const { stdout } = await custody({ cwd }, 'init', ...args);
  const steps = [...stdout.matchAll(/^ {2}custody (.*)$/gm)].map(([, step]) => step.split(' '));
  expect(steps.map(([command]) => command)).toEqual(['apply', 'person', 'person', 'grant']);
  for (const step of steps) expect(await custody({ cwd }, ...step)).toMatchObject({ status: 0 });
});

test.each(['custody.yaml', 'policies.cedar'])('nothing is written where %s exists', async (name) => {
  const cwd = scratch();
  writeFileSync(join(cwd, name), 'mine');
  expect(await custody({ cwd }, 'init')).toMatchObject({ status: 2, stderr: expect.stringContaining(name) });
  expect(readdirSync(cwd)).toEqual([name]);
  expect(readFileSync(join(cwd, name), 'utf8')).toBe('mine');
});

test('a draft holds every page of the list, and calls no tool', async () => {
  const cwd = scratch();
  const server = scripted();
  const { stdout } = await custody({ cwd }, 'init', '--json', '--agent', 'filer', '--', ...server.command);
  expect(JSON.parse(stdout)).toEqual({
    contract: 'custody.yaml',
    policies: 'policies.cedar',
    agent: 'filer',
    tools: 4,
  });
  expect(agentsIn(cwd)).toEqual({ filer: { tools: ['read', 'write', 'pay', 'secret'] } });
  expect(server.calls()).toEqual([]);
});

test('a server that speaks only the newer protocol is drafted from too', async () => {
  const cwd = scratch();
  await custody({ cwd }, 'init', '--', ...SDK_SERVER, 'reject');
  expect(agentsIn(cwd).assistant.tools).toEqual(['read', 'pay', 'secret', 'write', 'settle']);
});

test('a server that exits leaves no files', async () => {
  const cwd = scratch();
  const ran = await custody({ cwd }, 'init', '--', process.execPath, '-e', 'process.exit(7)');
  expect(ran).toMatchObject({ status: 2, stderr: expect.stringContaining('status 7') });
  expect(readdirSync(cwd)).toEqual([]);
});

test("--trust-hints accepts a server's hints, and leaves a tool without any an irreversible write", async () => {
  const cwd = scratch();
  await custody({ cwd }, 'init', '--trust-hints', '--', ...FILESYSTEM, '.');
  const text = readFileSync(join(cwd, 'custody.yaml'), 'utf8');
  expect(parse(text).tools).toMatchObject({
    read_text_file: { effect: 'read', blastRadius: 'internal' },
    create_directory: { effect: 'write', blastRadius: 'internal', idempotent: true },
    write_file: { effect: 'write', blastRadius: 'irreversible' },
  });
  expect(text).not.toContain('the server hints:');
  const { yaml } = draftContract('clerk', [{ name: 'plain' }], true);
  expect(parse(yaml).tools.plain).toEqual({ effect: 'write', blastRadius: 'irreversible' });
});
