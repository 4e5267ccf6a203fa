import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { connect, openCustody, runWorkflow } from '../../src/index.js';
import { custody, json, start } from '../support/cli.js';
import { counting } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { chain, worker } from '../workflow/crew.js';

const CONTRACT = `
agents: { clerk: { tools: [pay] } }
tools:
  pay: { effect: write, risk: 0 }
  wipe: { effect: write, blastRadius: irreversible }
`;

function project(name = 'custody.yaml') {
  const root = scratch();
  const below = join(root, 'src', 'jobs');
  mkdirSync(below, { recursive: true });
  writeFileSync(join(root, name), CONTRACT);
  return { root, below, data: join(root, '.custody') };
}

/** A program that starts in `cwd` with these variables, and calls one tool. Gives "ran", or why it did not. */
async function program(cwd, tool, env = {}, open = (): Promise<any> => openCustody()) {
  const home = process.cwd();
  process.chdir(cwd);
  for (const [name, value] of Object.entries<string>(env)) vi.stubEnv(name, value);
  try {
    const opened = await open();
    const who = 'CUSTODY_TOKEN' in env ? {} : { person: 'alice', agent: 'clerk' };
    return await opened
      .run({ ...who, trigger: {} }, (run) => run.tool(tool, () => 'ran')({}))
      .finally(() => opened.close());
  } catch (error: any) {
    return error.reason ?? `${error.code}: ${error.message}`;
  } finally {
    for (const name of Object.keys(env)) vi.stubEnv(name, undefined);
    process.chdir(home);
  }
}

async function withGrant() {
  const made = project();
  await json({ cwd: made.root }, 'person', 'add', 'alice');
  const [{ token }] = await json({ cwd: made.root }, 'grant', 'clerk', '--for', 'alice');
  return { ...made, token };
}

describe('the search upwards', () => {
  it.each(['custody.yaml', 'custody.yml', 'Custody.YAML'])('finds %s, and one ledger beside it', async (name) => {
    const { root, below } = project(name);
    await json({ cwd: below }, 'person', 'add', 'alice');
    expect([await program(below, 'wipe'), await program(root, 'pay')]).toEqual(['outside-grant', 'ran']);
    await json({ cwd: join(root, 'src') }, 'stop');
    expect([await program(below, 'pay'), existsSync(join(below, '.custody'))]).toEqual(['stopped', false]);
  });

  it('gives a server that starts in a subfolder the same contract', async () => {
    const { below } = project('custody.yml');
    const { seen } = start({ cwd: below }, 'serve', '--json', '--port', '0');
    await json({ cwd: below }, 'apply', '--check');
    await vi.waitUntil(() => seen.stdout.endsWith('\n'), { timeout: 60_000 });
    await json({ cwd: below }, 'person', 'add', 'alice');
    const [{ token }] = await json({ cwd: below }, 'token', '--role', 'admin');
    const { url } = JSON.parse(seen.stdout);
    expect(await program(scratch(), 'wipe', {}, () => connect({ url, token }))).toBe('outside-grant');
  });

  it('finds the contract beside a ledger that is named', async () => {
    const { root, data } = project();
    await json({ cwd: root }, 'person', 'add', 'alice');
    expect(await program(scratch(), 'wipe', { CUSTODY_DATA: data })).toBe('outside-grant');
  });

  it('only records where there is no contract', async () => {
    const cwd = scratch();
    expect(await program(cwd, 'wipe')).toBe('ran');
    expect(await json({ cwd }, 'actions')).toMatchObject([{ tool: 'wipe', basis: 'reported' }]);
  });

  it.each(['.custody.yaml', 'custody.yaml.txt'])('refuses to run with no gate beneath %s', async (name) => {
    expect(await program(project(name).below, 'wipe')).toContain(`${name} is not in force`);
  });

  it('refuses two contracts, and two ledgers under one', async () => {
    const { root, below } = await withGrant();
    mkdirSync(join(below, '.custody'));
    expect(await program(below, 'pay')).toContain('two ledgers under one contract');
    expect((await custody({ cwd: below }, 'stop')).stderr).toContain('two ledgers under one contract');
    writeFileSync(join(root, 'custody.yml'), CONTRACT);
    expect(await program(root, 'pay')).toContain('both custody.yaml and custody.yml');
  });

  it.skipIf(!process.geteuid)("refuses another user's folder, until it is named", async () => {
    const { root, below, data } = await withGrant();
    vi.spyOn(process as any, 'geteuid').mockReturnValue(54_321);
    expect(await program(below, 'pay')).toContain('belongs to another user');
    expect(await program(below, 'pay', { CUSTODY_DATA: scratch() })).toContain('belongs to another user');
    expect((await custody({ cwd: below }, 'runs')).stderr).toContain('belongs to another user');
    const named = { CUSTODY_DATA: data, CUSTODY_CONTRACT: join(root, 'custody.yaml') };
    expect([await program(below, 'pay', named), await program(root, 'pay')]).toEqual(['ran', 'ran']);
  });

  it('stays out of a shared folder, and of the temporary one', async () => {
    const [shared, temporary] = [project(), project()];
    chmodSync(shared.root, 0o1777);
    expect(await program(shared.below, 'wipe')).toBe('ran');
    const before = process.env.TMPDIR;
    onTestFinished(() => void vi.stubEnv('TMPDIR', before));
    expect(await program(temporary.below, 'wipe', { TMPDIR: temporary.root })).toBe('ran');
    expect([shared.data, temporary.data].filter(existsSync)).toEqual([]);
  });

  it("keeps a demo out of the project, and out of the variables' ledger", async () => {
    const { root, below } = project();
    const env = { CUSTODY_TOKEN: 'stale', CUSTODY_DATABASE: 'not a URL' };
    expect(await custody({ cwd: below, env }, 'demo', 'gate')).toMatchObject({ status: 0, stderr: '' });
    expect([readdirSync(root).sort(), readdirSync(below)]).toEqual([['custody.yaml', 'src'], []]);
  });
});

describe('the variables', () => {
  it('lead the library to the ledger that `custody stop` stopped', async () => {
    const { data, token } = await withGrant();
    const [cwd, env] = [scratch(), { CUSTODY_DATA: data, CUSTODY_TOKEN: token }];
    expect(await program(cwd, 'pay', env)).toBe('ran');
    await json({ cwd, env }, 'stop');
    expect([await program(cwd, 'pay', env), readdirSync(cwd)]).toEqual(['stopped', []]);
  });

  it('name the contract and the tenant, and count as unset when empty', async () => {
    const [cwd, { root }] = [scratch(), project('rules.yaml')];
    const env = {
      CUSTODY_CONTRACT: join(root, 'rules.yaml'),
      CUSTODY_TENANT: 'acme',
      CUSTODY_DATA: '',
      CUSTODY_DATABASE: '',
    };
    await json({ cwd, env }, 'person', 'add', 'alice');
    expect(await program(cwd, 'wipe', env)).toBe('outside-grant');
    expect(await json({ cwd }, 'actions', '--tenant', 'acme')).toMatchObject([{ outcome: 'denied' }]);
  });

  it('lead `connect` to the server, and keep `openCustody` from a second ledger', async () => {
    const { data, token } = await withGrant();
    const [cwd, env] = [scratch(), { CUSTODY_SERVER: (await serveHere({ data })).url, CUSTODY_TOKEN: token }];
    expect(await program(cwd, 'pay', env, () => connect())).toBe('ran');
    expect([await program(cwd, 'pay', env), readdirSync(cwd)]).toEqual([expect.stringContaining('Use connect()'), []]);
  });
});

describe('a token with no ledger behind it', () => {
  it('is refused, and no ledger is made', async () => {
    const [cwd, { token }] = [scratch(), await withGrant()];
    expect(await program(cwd, 'pay', { CUSTODY_TOKEN: token })).toMatch(/^unauthenticated: A token was given/);
    expect(readdirSync(cwd)).toEqual([]);
  });

  it('is refused by a ledger that did not issue it', async () => {
    const [{ data }, { token }] = [await withGrant(), await withGrant()];
    await expect(openCustody({ data, token })).rejects.toMatchObject({ code: 'unauthenticated' });
  });
});

describe('an unknown option', () => {
  it('is refused before anything is opened', async () => {
    const data = join(scratch(), 'data');
    await expect(openCustody({ data, contracts: 'x' } as any)).rejects.toThrow('Did you mean "contract"?');
    await expect(openCustody(data as any)).rejects.toThrow('takes an object');
    await expect(connect({ url: 'http://127.0.0.1', auditor: {} } as any)).rejects.toThrow('no option "auditor"');
    expect(existsSync(data)).toBe(false);
  });

  it('is refused in a run, a workflow and a worker', async () => {
    const opened = await openCustody({ data: scratch() });
    onTestFinished(() => opened.close());
    const [work, options] = [counting(), { person: 'alice', agent: 'clerk', trigger: {} }];
    await expect(opened.run({ ...options, constraint: ['x'] } as any, work)).rejects.toThrow('"constraints"?');
    const run = (more, parts) => runWorkflow(opened, chain({ a: worker(work, more) }, {}, parts), options);
    await expect(run({}, { approver: ['cfo'] })).rejects.toThrow('"approvers"?');
    await expect(run({ checks: () => false }, {})).rejects.toThrow('"check"?');
    expect(work.calls).toEqual([]);
  });
});
