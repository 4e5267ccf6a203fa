import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commit } from '../../src/client/committer.js';
import { eraseEntries } from '../../src/ledger/erase.js';
import { redact } from '../../src/ledger/redact.js';
import { newId } from '../../src/model/ids.js';
import { listCommits, proposeAction } from '../../src/operations/actions.js';
import { getApproval, listApprovals } from '../../src/operations/approvals.js';
import { custody, json } from '../support/cli.js';
import { inClear, storedPayloads } from '../support/content.js';
import { CONTRACT, counting, governed, hold } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { freshPostgres, sql, withPostgres } from '../support/stores.js';
import { eitherWay } from './support.js';

const SECRET = 'Zq7Xw2Kp9Lm4';
const MASK = '[redacted: credential]';
const ARGS = { user: 'ana', password: SECRET };

const kept = async ({ location }) => (await sql(location, 'SELECT seq FROM withheld')).length;

/** In clear in the store's files, or in a payload once it is decrypted. */
const isOnDisk = async ({ location }) =>
  inClear(location, [SECRET]).length > 0 ||
  (await storedPayloads(location)).some(({ bytes }) => bytes.includes(SECRET));

const commitOnce = (transport, wire) =>
  commit(transport, {
    handlers: { wire },
    once: true,
    signal: new AbortController().signal,
    onEnded() {},
    onWarning: expect.unreachable,
  });

eitherWay("a waiting call's credentials", (open) => {
  it('are masked for approvers and viewers, bound by the signature, and given to the committer', async () => {
    const policies = `permit (principal, action, resource) when { context.arguments.password like "Zq7*" };`;
    const gate = await open({ contract: CONTRACT, policies });
    const wire = counting();
    await gate.run(async (run) => {
      const { id, ended } = await hold(run.tool('wire', expect.unreachable), ARGS);
      const shown = await (await gate.as('viewer')).call(listApprovals, {});
      expect([JSON.stringify(shown).includes(MASK), JSON.stringify(shown).includes(SECRET)]).toEqual([true, false]);
      const { statement } = await gate.call(getApproval, { proposal: id });
      expect(statement.withheld).toBe((await gate.local.ledger.get(id)).payloads.withheld);
      expect([await kept(gate), await isOnDisk(gate)]).toEqual([1, false]);
      await gate.approve(id);
      await commitOnce(await gate.as('committer'), wire);
      expect(await ended).toEqual({ result: 'done' });
      expect(await gate.local.step(id)).toMatchObject({ arguments: { user: 'ana', password: MASK } });
    });
    expect([wire.calls, await kept(gate), await isOnDisk(gate)]).toEqual([[ARGS], 0, false]);
    expect((await custody(gate.location, 'verify')).status).toBe(0);
  });

  it.each([
    ['runs', (gate, id) => gate.approve(id), [ARGS]],
    ['is rejected', (gate, id) => gate.reject(id), []],
    [
      'is erased',
      async (gate, id) =>
        eraseEntries(gate.local.ledger, [(await gate.local.ledger.get(id)).seq]).then(() => gate.reject(id)),
      [],
    ],
    ['expires', (gate) => gate.local.advance(25 * 3_600_000) ?? gate.local.call(listCommits, { tools: [] }), []],
  ])('are dropped when it %s', async (_, end, calls) => {
    const gate = await open({ contract: CONTRACT });
    const pay = counting();
    await gate.run(async (run) => {
      const { id, ended } = await hold(run.tool('pay', pay), ARGS);
      expect(await kept(gate)).toBe(1);
      await end(gate, id);
      await ended;
    });
    expect([pay.calls, await kept(gate), await isOnDisk(gate)]).toEqual([calls, 0, false]);
  });

  it('cannot be changed under the same action', async () => {
    const gate = await open({ contract: CONTRACT });
    await gate.run(async (run) => {
      const id = newId();
      const propose = (args) => run.send(proposeAction, { id, tool: 'pay', arguments: args });
      await propose(ARGS);
      expect(await propose(ARGS)).toMatchObject({ status: 'pending' });
      for (const password of ['another', MASK])
        await expect(propose({ ...ARGS, password })).rejects.toMatchObject({ code: 'conflict' });
    });
  });

  it.each([
    ['', 1],
    [', idempotent: true', 3],
  ])('outlast an unknown outcome only for a retry (case %#)', async (setting, tries) => {
    const gate = await open({ contract: CONTRACT.replace('executor: committer', `executor: committer${setting}`) });
    const [tried, transport] = [counting(), await gate.as('committer')];
    await gate.run(async (run) => {
      const { id, ended } = await hold(run.tool('wire', expect.unreachable), ARGS);
      await gate.approve(id);
      for (let round = 0; round < 4; round++)
        await commitOnce(transport, (args) => tried(args) && Promise.reject({ code: 'unknown-outcome' }));
      await ended;
    });
    expect([tried.calls, await kept(gate)]).toEqual([Array(tries).fill(ARGS), 0]);
  });

  it('deny the call if they are gone, and never let it run with the mask', async () => {
    const gate = await open({ contract: CONTRACT });
    await gate.run(async (run) => {
      const { id, ended } = await hold(run.tool('wire', expect.unreachable), ARGS);
      await sql(gate.location, 'DELETE FROM withheld');
      await gate.approve(id);
      await commitOnce(await gate.as('committer'), expect.unreachable);
      expect((await ended).error.reason).toBe('invalid-arguments');
    });
  });
});

withPostgres("a waiting call's credentials, on PostgreSQL", () => {
  it('reach the committer, and are dropped', async () => {
    const location = await freshPostgres();
    const [gate, wire] = [await governed(location), counting()];
    await gate.run(async (run) => {
      const { id, ended } = await hold(run.tool('wire', expect.unreachable), ARGS);
      await gate.approve(id);
      expect(await kept({ location })).toBe(1);
      await commitOnce(gate.transport, wire);
      await ended;
    });
    expect([wire.calls, await kept({ location })]).toEqual([[ARGS], 0]);
  });
});

/** Each has `§` where the secret goes, then the secret and its kind if they are not the usual ones. */
const FORMS: [unknown, string?, string?][] = [
  ['use §.', `sk_${'live'}_${SECRET}${SECRET}`, 'Stripe key'],
  ['§', `rk_${'test'}_${SECRET}`, 'Stripe key'],
  ['https://maps.example.com/?q=1&key=§', `AI${'za'}${SECRET.repeat(3).slice(1)}`, 'Google key'],
  ['it is §', `ey${'J'}${SECRET}.ey${'J'}${SECRET}.${SECRET}${SECRET}`, 'JSON web token'],
  ['Authorization: Basic §', btoa('ana:pw')],
  ["curl -H 'authorization: token §' x"],
  ['curl -H "X-Api-Key: §" x'],
  ['Cookie: §\r\nHost: x', `sid=${SECRET}; a=1`],
  ['curl -u a:§ https://example.com', 'b'],
  ['curl -s \\\n  --user "ana:§" x', 'two words'],
  ['curl -sSu ana:§|jq'],
  ['psql --password § -h db', 'X'],
  ["deploy --db-password '§' now", 'two words'],
  ['gh --token=§'],
  ['mysql -u root § books', `-p${SECRET}`],
  ['sshpass -p § ssh -p 22 host'],
  ['docker login -u ana -p §'],
  ['export GITHUB_TOKEN=§'],
  ['db:\n  admin_password: §\n  port: 1'],
  ['-----BEGIN PGP PRIVATE KEY BLOCK-----\nComment: ana\n\n§', SECRET.repeat(5), 'private key'],
  [['Authorization', '§'], `Bearer ${SECRET}`],
  [
    {
      headers: [
        ['Accept', '*/*'],
        ['X-Api-Key', '§'],
      ],
    },
  ],
  [['Host', 'x', 'authorization', '§'], 'Basic YTpi'],
  [['psql', '--password', '§', '-h', 'db'], 'plain'],
  [{ command: 'curl', args: ['-u', 'ana:§'] }],
  [[{ name: 'DB_PASSWORD', value: '§' }]],
];

const filled = (form, text) => JSON.parse(JSON.stringify(form).replace('§', text));
const given = FORMS.map(([form, secret = SECRET]) => filled(form, secret));
const masked = FORMS.map(([form, , kind = 'credential']) => filled(form, `[redacted: ${kind}]`));

eitherWay("an ordinary call's credentials", (open) => {
  it('reach the tool, and not the record', async () => {
    const gate = await open({ contract: CONTRACT });
    const write = counting(given);
    await gate.run((run) => run.tool('write', write)(given));
    const { arguments: args, result } = await gate.local.step((await gate.entries('action'))[0].id);
    expect([write.calls, args, result, await isOnDisk(gate)]).toEqual([[given], masked, masked, false]);
  });
});

describe('redaction', () => {
  it('finds each form alone, in JSON text too, and leaves its own work as it is', async () => {
    for (const [at, form] of given.entries()) {
      expect([await redact(form), await redact(masked[at])]).toEqual([masked[at], masked[at]]);
      if (typeof form === 'string') expect(await redact(JSON.stringify(form))).toBe(JSON.stringify(masked[at]));
    }
  });

  it.each([
    'Prior authorization: basic coverage applies.',
    'docker run -u 1000:1000 -p 80:80 image',
    'psql --no-password books --password-file /run/pw --password --verbose --password "$PW"',
    'login --password "x$(rm -rf data)"',
    'interface Login {\n  password: string\n  apiKey: config.key1,\n}',
    'mysql -p books; task_live_reports_2024',
    [['docker', 'run', '-u', '1000:1000']],
    [{ required: ['password', 'user_name'], columns: ['password', 'address1', 'city'] }],
    [{ name: 'max_tokens', value: '100' }],
  ])('leaves %j alone', async (value) => expect(await redact(value)).toBe(value));

  it('gets through megabytes of options and near misses', async () => {
    for (const piece of ['curl -u a', ' --password', ' --password "', 'eyJaaaaaaaa.', 'cookie: a']) {
      expect(await redact(piece.repeat(200_000))).toBeTypeOf('string');
    }
  });
});

describe('the data folder', () => {
  function repository() {
    const cwd = scratch();
    const git = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8', env: { PATH: process.env.PATH } });
    git('init', '--quiet', '--initial-branch=main');
    writeFileSync(join(cwd, 'app.js'), '');
    return { cwd, staged: () => git('add', '.') + git('ls-files') };
  }

  it.each(['.custody', '.'])('keeps itself out of git, as %s', async (data) => {
    const { cwd, staged } = repository();
    await json({ cwd }, 'token', '--role', 'viewer', '--data', data);
    expect(staged()).toBe('app.js\n');
  });

  it('does so from its next write, if an earlier release made it', async () => {
    const { cwd, staged } = repository();
    await json({ cwd }, 'token', '--role', 'viewer');
    rmSync(join(cwd, '.custody', '.gitignore'));
    await json({ cwd }, 'stop');
    expect(staged()).toBe('app.js\n');
  });
});
