import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { MUTATIONS } from './mutations.js';

const SEEDS = 120;

async function run(script, ...args) {
  const path = fileURLToPath(new URL(script, import.meta.url));
  return promisify(execFile)(process.execPath, [path, ...args]).catch((failure) => failure);
}

async function simulate(...args) {
  const { stdout, stderr } = await run('main.js', '--json', ...args.map(String));
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

let first;
const firstSeeds = () => (first ??= simulate('--seeds', SEEDS));

test('every guarantee holds for random crews under every fault', async () => {
  const { seeds, failures, faults, recorded } = await firstSeeds();
  expect({ seeds, failures }).toEqual({ seeds: SEEDS, failures: [] });
  expect(Object.keys(faults).filter((fault) => faults[fault] === 0)).toEqual([]);
  const met = ['admission', 'approval', 'revocation', 'outcome unknown', 'erasure', 'transition succeeded'];
  expect(Object.keys(recorded)).toEqual(expect.arrayContaining(met));
});

test('a seed writes the same bytes, whichever seeds ran before it', async () => {
  const { roots } = await simulate('--from', SEEDS - 9, '--seeds', 10);
  expect(roots).toEqual((await firstSeeds()).roots.slice(-10));
  expect(new Set(roots).size).toBe(10);
});

test('every mutation applies, and the first of each guarantee is caught', async () => {
  const firsts = MUTATIONS.filter(({ guarantee }, at) => guarantee !== MUTATIONS[at - 1]?.guarantee);
  const { stdout, stderr } = await run('mutate.js', ...firsts.map(({ name }) => name));
  expect(stderr).toBe('');
  expect(stdout.match(/caught by seed/g), stdout).toHaveLength(8);
});
