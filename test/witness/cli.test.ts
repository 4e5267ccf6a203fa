import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { readWitnesses } from '../../src/cli/shared/witnesses.js';
import { addressesOf } from '../../src/witness/address.js';
import { appendReplies, history, open, SIZE } from '../proof/fixtures.js';
import { custody, json, start } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { backupOf, patiently, sizeOf, startWitness } from './fixtures.js';

it('runs a witness, submits to it, verifies against it, and shows its evidence', async () => {
  const { location, key, ledger } = await history(await freshSqlite());
  const { origin } = ledger.genesis;
  const backup = await backupOf(location);
  const [home, out] = [{ data: join(scratch(), 'witness') }, join(scratch(), 'bundle')];
  expect(await custody(home, 'witness', 'key')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no witness'),
  });
  await json(home, 'witness', 'add', key, '--name', 'audit.example');
  expect(statSync(join(home.data, 'witness.sqlite')).mode & 0o077).toBe(0);
  const running = start(home, 'witness', '--port', '0', '--json');
  await once(running.child.stdout, 'data');
  const witness = JSON.parse(running.seen.stdout);
  const flag = ['--witness', `${witness.key} ${witness.url}`];

  const [{ current }] = await json(location, 'key', '--rotate');
  const server = await startServer(location, { env: { CUSTODY_WITNESS: flag[1] } });
  await vi.waitFor(async () => expect(await ledger.store.tables.cosignatures()).toHaveLength(1), patiently);
  expect([await server.stop(), server.seen.stderr]).toEqual([0, '']);
  await appendReplies(ledger, 2);
  const [{ size }] = await json(location, 'export', '--out', out, ...flag);
  const verified = await custody({}, 'verify', out, '--key', key, '--witness', witness.key, '--threshold', '1');
  expect(verified.stdout).toContain(`Verified: ${size} entries, witnessed.\n  audit.example cosigned ${size} entries`);

  await appendReplies(await open(backup), SIZE);
  const refused = await custody(backup, 'checkpoint', ...flag);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('audit.example refused to cosign') });
  expect(await json(home, 'witness', 'list')).toMatchObject([{ origin, key: current, size, refused: 1 }]);
  const held = (await custody(home, 'witness', 'checkpoint')).stdout;
  expect(await json(home, 'witness', 'forks')).toMatchObject([{ origin, cosigned: held, refused: refused.stdout }]);
  expect(sizeOf(held)).toBe(size);

  running.child.kill('SIGTERM');
  expect(await running.ended).toBe(0);
  expect(await custody(location, 'checkpoint', ...flag)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('not be reached'),
  });
});

it('reads a list of witnesses as people save it, and names what is wrong with one', async () => {
  const [a, b] = [await startWitness([], { name: 'a.example/1' }), await startWitness([], { name: 'b' })];
  const read = async (content) => {
    const file = join(scratch(), 'witnesses.txt');
    writeFileSync(file, content);
    return addressesOf(await readWitnesses({ witness: [file] })).map(({ key, prefix }) => [key.name, prefix]);
  };
  const clean = `${a.key} ${a.url}\n${b.key} ${b.url}\n`;
  for (const content of [
    clean,
    `\ufeff${clean.replaceAll('\n', '\r\n')}`,
    `# Ours\n\n  ${a.url}/\t${a.key}  # legal\n${b.key}\u00a0${b.url}/add-checkpoint`,
    `"${a.key}","${a.url}"\r${b.key};${b.url}\r`,
  ]) {
    expect(await read(content)).toEqual([
      [a.name, a.url],
      [b.name, b.url],
    ]);
  }
  for (const [content, words] of [
    [Buffer.from(`\ufeff${clean}`, 'utf16le'), 'not UTF-8'],
    [`${clean}${a.url}`, "Line 3: That is not a witness's"],
    [clean + clean, 'given twice'],
    [a.key, 'needs a URL'],
    ['# none yet', 'names no witness'],
  ]) {
    await expect(read(content)).rejects.toThrow(words);
  }
});
