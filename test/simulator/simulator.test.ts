import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, inject, test } from 'vitest';
import { slow } from '../support/needs.js';
import { withPostgres } from '../support/stores.js';
import { MUTATIONS } from './mutations.js';
import { modulesIn, rewrite } from './rewrite.js';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

async function run(script, ...args) {
  return promisify(execFile)(process.execPath, [at(script), ...args]).catch((failure) => failure);
}

async function simulate(...args) {
  const { stdout, stderr } = await run('main.js', '--json', ...args.map(String));
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test('every guarantee holds for the first seeds, and a seed writes the same bytes whichever ran before it', async () => {
  const first = await simulate('--seeds', 30);
  expect(first).toMatchObject({ seeds: 30, failures: [] });
  const { roots } = await simulate('--from', 21, '--seeds', 10, '--jobs', 2);
  expect(roots).toEqual(first.roots.slice(-10));
  expect(new Set(roots).size).toBe(10);
});

test('every mutation applies', () => {
  const modules = modulesIn(at('../../dist'));
  expect(MUTATIONS.filter((mutation) => rewrite(modules, mutation).length === 0)).toEqual([]);
});

test('a mutation follows its code through a move, new names and new formatting', () => {
  const mutation = MUTATIONS.find(({ name }) => name === 'a grant never expires');
  const code = (condition) => `function late(links) {
    const stale = links.some((link) => ${condition});
    return stale && 'grant-expired';
  }
  const other = (now, token) => now >= token.expires;`;
  const modules = new Map([['elsewhere.js', code('clock()\n  >=link.terms\n  .expires')]]);
  expect(rewrite(modules, mutation)).toEqual([['elsewhere.js', code('false')]]);
});

slow('the simulator', () => {
  test('finds that every guarantee holds for random crews under every fault', async () => {
    const { seeds, failures, faults, recorded } = await simulate('--seeds', 120);
    expect({ seeds, failures }).toEqual({ seeds: 120, failures: [] });
    expect(Object.keys(faults).filter((fault) => faults[fault] === 0)).toEqual([]);
    const met = ['admission', 'approval', 'revocation', 'outcome unknown', 'erasure', 'transition succeeded'];
    expect(Object.keys(recorded)).toEqual(expect.arrayContaining(met));
  });

  test('says how far it came when it is stopped', async () => {
    const child = spawn(process.execPath, [
      at('main.js'),
      '--json',
      '--progress',
      '5',
      '--from',
      '501',
      '--seeds',
      '5000',
      '--jobs',
      '2',
    ]);
    const stdout = text(child.stdout);
    let stderr = '';
    child.stderr.on('data', (chunk) => (stderr += chunk));
    await once(child.stderr, 'data');
    child.kill('SIGTERM');
    expect(await once(child, 'close')).toEqual([130, null]);
    const { seeds, roots } = JSON.parse(await stdout);
    expect(stderr).toMatch(/^Seeds 501 to \d+ are done. Findings: 0./);
    expect(stderr).toContain(`Go on with: --from ${501 + seeds} --seeds ${5000 - seeds}`);
    expect(roots).toHaveLength(seeds);
    expect((await simulate('--seed', 500 + seeds)).roots).toEqual([roots.at(-1)]);
  });

  test('catches every mutation', { timeout: 900_000 }, async () => {
    const { stdout, stderr } = await run('mutate.js');
    expect(stderr).toBe('');
    expect(stdout.match(/caught by seed/g), stdout).toHaveLength(MUTATIONS.length);
  });
});

withPostgres('the simulator on PostgreSQL', () => {
  test('finds that every guarantee holds while several servers share the database', async () => {
    const { seeds, failures, faults, toolStarts } = await simulate('--seeds', 20, '--database', inject('postgres'));
    expect({ seeds, failures }).toEqual({ seeds: 20, failures: [] });
    expect(toolStarts).toBeGreaterThan(0);
    for (const fault of ['crash before a commit', 'failed write', 'unconfirmed commit']) {
      expect(faults[fault], fault).toBeGreaterThan(0);
    }
  });
});
