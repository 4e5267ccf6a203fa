import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { readKeyFile, rotateMasterKey } from '../../src/ledger/key-folder.js';
import { LedgerKeys } from '../../src/ledger/keys.js';
import { custody, json } from '../support/cli.js';
import { slow } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { append, open } from './fixtures.js';

const newKey = () => randomBytes(32).toString('base64');
const ownKey = ({ data }) => join(data, 'keys', 'master.key');
const textIn = ({ data }) =>
  readdirSync(join(data, 'keys'))
    .map((name) => readFileSync(join(data, 'keys', name), 'utf8'))
    .join('\n');
const write = (place, ...flags) => custody(place, 'token', '--role', 'admin', ...flags);
const refused = (text) => ({ status: 2, stderr: expect.stringContaining(text) });

function fileWith(text) {
  const path = join(scratch(), 'master');
  writeFileSync(path, text);
  return path;
}

function setVariable(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe('the master key', () => {
  it("is made in keys/ with no set-up, and leaves none of a ledger's secrets in clear", async () => {
    const location = await freshSqlite();
    const { digestKey } = readKeyFile(location.data, (await open(location)).genesis.origin);
    expect(statSync(ownKey(location)).mode & 0o777).toBe(0o600);
    expect(textIn(location)).not.toMatch(new RegExp(`PRIVATE KEY|${digestKey}`));
  });

  it('comes from a file or a command, in any of its spellings, and is then not in the data folder', async () => {
    const [location, key] = [await freshSqlite(), randomBytes(32)];
    for (const env of [
      { CUSTODY_MASTER_KEY_FILE: fileWith(key.toString('base64')) },
      { CUSTODY_MASTER_KEY_FILE: fileWith(`\ufeff${key.toString('hex').toUpperCase()}\r\n\r\n`) },
      { CUSTODY_MASTER_KEY_COMMAND: `echo ${key.toString('base64url')} | cat`, CUSTODY_MASTER_KEY_FILE: '' },
    ]) {
      expect(await write({ ...location, env })).toMatchObject({ status: 0 });
    }
    expect(existsSync(ownKey(location))).toBe(false);
  });

  it('is asked of a command once for all tenants, and not again at once after a failure', async () => {
    const [{ data }, runs, file] = [await freshSqlite(), fileWith(''), fileWith(newKey())];
    setVariable('CUSTODY_MASTER_KEY_FILE', file);
    const ledgers = [1, 2].map(() => LedgerKeys.create(data).genesis);
    setVariable('CUSTODY_MASTER_KEY_FILE', '');
    setVariable('CUSTODY_MASTER_KEY_COMMAND', `printf a >> ${runs}; cat ${file}`);
    for (const genesis of ledgers) LedgerKeys.load(data, genesis);
    setVariable('CUSTODY_MASTER_KEY_COMMAND', `printf b >> ${runs}; false`);
    for (const genesis of ledgers) expect(() => LedgerKeys.load(data, genesis)).toThrow('status 1');
    expect(readFileSync(runs, 'utf8')).toBe('ab');
  });

  it('gets a clear error when it is lost, wrong or cannot be had, and no second key is made', async () => {
    const [location, secret] = [await freshSqlite(), newKey()];
    await write(location);
    const kept = fileWith(readFileSync(ownKey(location)));
    rmSync(ownKey(location));
    const before = textIn(location);
    for (const [env, complaint] of [
      [{}, 'master.key is missing'],
      [{ CUSTODY_MASTER_KEY_FILE: fileWith(secret) }, 'gives another'],
      [{ CUSTODY_MASTER_KEY_FILE: `${kept}.absent` }, 'ENOENT'],
      [{ CUSTODY_MASTER_KEY_FILE: secret }, 'seems to hold the key itself'],
      [{ CUSTODY_MASTER_KEY_FILE: fileWith('') }, '32 bytes'],
      [{ CUSTODY_MASTER_KEY_FILE: fileWith(secret.slice(0, 30)) }, '32 bytes'],
      [{ CUSTODY_MASTER_KEY_COMMAND: `echo ${secret}; echo Vault is sealed >&2; exit 2` }, '"Vault is sealed"'],
      [{ CUSTODY_MASTER_KEY_COMMAND: 'true', CUSTODY_MASTER_KEY_FILE: kept }, 'not both'],
    ]) {
      const place = { ...location, env };
      for (const result of [
        await write(place),
        await write(place, '--tenant', 'new'),
        await custody(place, 'key', '--rotate-master'),
      ]) {
        expect(result).toMatchObject(refused(complaint));
        expect(result.stderr).not.toContain(secret.slice(0, 30));
      }
    }
    expect(textIn(location)).toBe(before);
    expect(await write({ ...location, env: { CUSTODY_MASTER_KEY_FILE: kept } })).toMatchObject({ status: 0 });
  });

  it('tells a damaged key file from a wrong key', async () => {
    const location = await freshSqlite();
    await write(location);
    const path = join(location.data, 'keys', readdirSync(join(location.data, 'keys'))[0]);
    const stored = JSON.parse(readFileSync(path, 'utf8'));
    writeFileSync(path, JSON.stringify({ ...stored, sealed: stored.sealed.slice(4) }));
    expect(await write(location)).toMatchObject(refused('the file is damaged'));
  });

  it("seals the first release's key file on the first write", async () => {
    const location = await freshSqlite();
    cpSync(new URL('../golden/format-1/data', import.meta.url), location.data, { recursive: true });
    const clear = JSON.parse(textIn(location));
    await append(await open(location, 'write'));
    expect(textIn(location)).not.toMatch(new RegExp(`PRIVATE KEY|${clear.digestKey}`));
    expect(readKeyFile(location.data, clear.origin)).toEqual(clear);
  });

  it('is not needed to restore a backup, whose keys are sealed under the new one', async () => {
    const [location, target, out] = [await freshSqlite(), await freshSqlite(), join(scratch(), 'backup')];
    const [old, next] = [1, 2].map(() => ({
      CUSTODY_MASTER_KEY_FILE: fileWith(newKey()),
      CUSTODY_BACKUP_PASSPHRASE: 'sixteen characters',
    }));
    await write({ ...location, env: old });
    await json({ ...location, env: old }, 'backup', '--out', out);
    await json({ ...target, env: next }, 'restore', out);
    expect(textIn(target)).not.toContain('PRIVATE KEY');
    expect(await write({ ...target, env: next })).toMatchObject({ status: 0 });
    expect(await write({ ...target, env: old })).toMatchObject(refused('gives another'));

    rmSync(join(location.data, 'keys'), { recursive: true });
    cpSync(join(target.data, 'keys'), join(location.data, 'keys'), { recursive: true });
    expect(await write({ ...location, env: next })).toMatchObject({ status: 0 });
  });
});

describe('rotating the master key', () => {
  it('leaves the old one opening nothing, and a running process signing', async () => {
    const location = await freshSqlite();
    const [ledger, beside] = [await open(location), await open(location), await open({ ...location, tenant: 'b' })];
    const old = readFileSync(ownKey(location), 'utf8');
    expect(await json(location, 'key', '--rotate-master')).toMatchObject([{ resealed: 2 }]);
    await ledger.rotateKey();
    await append(beside);
    await beside.checkpoint();
    expect(textIn(location)).not.toContain(old.trim());
    const env = { CUSTODY_MASTER_KEY_FILE: fileWith(old) };
    expect(await write({ ...location, env })).toMatchObject(refused('gives another'));
    expect(await json(location, 'verify')).toMatchObject([{ ok: true }]);
  });

  it("changes over to the user's own, and then to the next of theirs", async () => {
    const [location, first, second] = [await freshSqlite(), newKey(), newKey()];
    await write(location);
    const file = fileWith(first);
    const place = { ...location, env: { CUSTODY_MASTER_KEY_COMMAND: `cat ${file}` } };
    expect(await write(place)).toMatchObject(refused('run `custody key --rotate-master`'));
    await json(place, 'key', '--rotate-master');
    expect(existsSync(ownKey(location))).toBe(false);
    expect((await custody(place, 'key', '--rotate-master')).stdout).toContain('already sealed');

    writeFileSync(file, `${second}\n${first}\n`);
    expect(await write(place)).toMatchObject({ status: 0 });
    expect(await json(place, 'key', '--rotate-master')).toMatchObject([{ resealed: 1 }]);
    writeFileSync(file, second);
    expect(await write(place)).toMatchObject({ status: 0 });
  });

  it('keeps keys/master.key when the setting names that very file', async () => {
    const location = await freshSqlite();
    await write(location);
    await json({ ...location, env: { CUSTODY_MASTER_KEY_FILE: ownKey(location) } }, 'key', '--rotate-master');
    expect(await write(location)).toMatchObject({ status: 0 });
  });
});

/** Runs `code` in a process that has the build's `rotateMasterKey` and `LedgerKeys`. Gives how it ended, and its output. */
async function inProcess(code, env = {}) {
  const built = (name) => new URL(`../../dist/ledger/${name}.js`, import.meta.url).href;
  const imports = `import { rotateMasterKey } from '${built('key-folder')}'; import { LedgerKeys } from '${built('keys')}';`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', imports + code], { env });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const [status, signal] = await once(child, 'close');
  return { ending: signal ?? status, output };
}

const killedAt = (step) => `
  import fs from 'node:fs';
  import { syncBuiltinESMExports } from 'node:module';
  let count = 0;
  for (const name of ['writeFileSync', 'renameSync', 'rmSync']) {
    const real = fs[name];
    fs[name] = (...given) => (count++ === ${step} ? process.kill(process.pid, 'SIGKILL') : real(...given));
  }
  syncBuiltinESMExports();`;

slow('the master key, across processes', () => {
  it.each(['its own', "the user's"])('survives a kill at each step of a rotation to a key of %s', async (whose) => {
    const { data: pristine } = await freshSqlite();
    const ledgers = [1, 2].map(() => LedgerKeys.create(pristine).genesis);
    const env = { CUSTODY_MASTER_KEY_FILE: whose === 'its own' ? '' : fileWith(newKey()) };
    setVariable('CUSTODY_MASTER_KEY_FILE', env.CUSTODY_MASTER_KEY_FILE);
    for (let step = 0; ; step++) {
      const { data } = await freshSqlite();
      cpSync(pristine, data, { recursive: true });
      const { ending, output } = await inProcess(`${killedAt(step)} rotateMasterKey('${data}')`, env);
      if (whose === 'its own') for (const genesis of ledgers) LedgerKeys.load(data, genesis);
      rotateMasterKey(data);
      for (const genesis of ledgers) LedgerKeys.load(data, genesis);
      expect(textIn({ data })).not.toContain(readFileSync(ownKey({ data: pristine }), 'utf8').trim());
      if (ending !== 'SIGKILL') return expect([ending, output, step > 8]).toEqual([0, '', true]);
    }
  });

  it('loses no key that is made or read during rotations', async () => {
    const { data } = await freshSqlite();
    const first = JSON.stringify(LedgerKeys.create(data).genesis);
    const [made, ...others] = await Promise.all([
      inProcess(`console.log(JSON.stringify(Array.from({ length: 15 }, () => LedgerKeys.create('${data}').genesis)))`),
      inProcess(`for (let at = 0; at < 1500; at++) LedgerKeys.load('${data}', ${first})`),
      ...[1, 2].map(() => inProcess(`for (let at = 0; at < 8; at++) rotateMasterKey('${data}')`)),
    ]);
    expect(others).toEqual(Array(3).fill({ ending: 0, output: '' }));
    expect(JSON.parse(made.output).map((genesis) => LedgerKeys.load(data, genesis))).toHaveLength(15);
  });

  it('is rotated under a running server, which then opens a new tenant', async () => {
    const [location, first, second] = [await freshSqlite(), newKey(), newKey()];
    const file = fileWith(first);
    const place = { ...location, env: { CUSTODY_MASTER_KEY_COMMAND: `cat ${file}` } };
    const server = await startServer(location, { env: place.env });
    writeFileSync(file, `${second}\n${first}`);
    await json(place, 'key', '--rotate-master');
    writeFileSync(file, second);
    const [{ token }] = await json(place, 'token', '--role', 'admin', '--tenant', 'later');
    expect(await server.request(token, '/v1/runs')).toMatchObject({ status: 200 });
    expect(await server.stop()).toBe(0);
  });
});
