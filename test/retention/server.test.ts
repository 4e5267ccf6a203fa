import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { tokenId } from '../../src/authority/tokens.js';
import { provision } from '../../src/store/roles.js';
import { eventually } from '../server/loopback.js';
import { custody, json, lines } from '../support/cli.js';
import { tracesOf } from '../support/content.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshPostgres, freshSqlite, onBothStores, sql, withPostgres } from '../support/stores.js';
import { office } from './fixtures.js';

onBothStores('servers', (fresh) => {
  it('carry a deferred erasure out once when its hold is released', async () => {
    const location = await fresh();
    const { runOf, all, verifies } = await office(location);
    await runOf('Nora Quinn', 'her-secret');
    expect(await tracesOf(location, ['Quinn', 'her-secret'])).toHaveLength(2);
    const servers = [await serveHere(location), await serveHere(location)];
    const env = { CUSTODY_TOKEN: await servers[0].token('admin', 'carol') };
    const through = (at, ...args) => json({ env }, '--server', servers[at].url, ...args);
    const out = join(scratch(), 'nora.jsonl');

    await through(0, 'extract', '--person', 'Nora Quinn', '--out', out);
    const [hold] = await through(0, 'hold', 'place', '--person', 'Nora Quinn', '--reason', 'Case 12');
    expect(await through(1, 'erase', '--person', 'Nora Quinn')).toMatchObject([{ status: 'deferred', by: 'carol' }]);
    await through(0, 'hold', 'release', hold.id);

    await eventually(async () => expect(await all('erasure-end')).toHaveLength(1));
    await Promise.all(servers.map(({ stop }) => stop()));
    expect([await all('erasure-end'), await all('revocation')].map(({ length }) => length)).toEqual([1, 1]);
    expect(await tracesOf(location, ['Quinn', 'her-secret'])).toEqual([]);
    expect(servers.flatMap(({ warnings }) => warnings)).toEqual([]);
    const extracted = lines(readFileSync(out, 'utf8')).map(({ content }) => content);
    expect(extracted).toEqual([{ name: 'Nora Quinn' }, { content: 'her-secret' }]);
    await verifies();
  });

  it('record each export, and a view once for each reader, question, run and hour', async () => {
    const location = await fresh();
    const { runOf, all } = await office(location);
    const runs = [await runOf('alice', 'one'), await runOf('alice', 'two')];
    const server = await serveHere(location);
    const token = await server.token('viewer', 'carol');
    const views = [...runs.map((run) => `/v1/why/${run}`), '/v1/runs'];
    const unrecorded = ['/v1/key', '/v1/why/nothing'];
    const exports = ['/v1/runs.csv?person=alice', `/v1/bundle?run=${runs[0]}`, '/v1/runs.csv?person=alice'];

    for (const path of [...views, ...unrecorded]) await Promise.all([1, 2].map(() => server.request(token, path)));
    expect((await server.request(token, '/v1/bundle?payloads=false')).status).toBe(200);
    for (const path of exports) await server.request(token, path);

    expect((await server.request(token, '/v1/disclosures')).body.disclosures).toMatchObject([
      { form: 'view', via: 'explainStep', run: runs[0], by: 'carol', token: tokenId(token) },
      { form: 'view', via: 'explainStep', run: runs[1] },
      { form: 'view', via: 'listRuns' },
      { form: 'export', via: 'runsAsCsv', person: 'alice' },
      { form: 'export', via: 'exportBundle', run: runs[0] },
      { form: 'export', via: 'runsAsCsv' },
    ]);
    expect((await all('disclosure')).filter(({ payloads }) => payloads)).toEqual([]);
  });
});

withPostgres('an erasure role', () => {
  it('finishes the request that the service alone could only record', async () => {
    const owner = await freshPostgres();
    const name = `t${randomBytes(6).toString('hex')}`;
    const roles = { service: `${name}_service`, erasure: `${name}_erasure` };
    await provision(owner.database, { ...roles, defaultTenant: 'default' });
    onTestFinished(async () => {
      for (const order of ['OWNED BY', 'ROLE']) await sql(owner, `DROP ${order} ${roles.erasure}, ${roles.service}`);
    });
    const as = (username) => Object.assign(new URL(owner.database), { username }).href;
    const service = { data: owner.data, database: as(roles.service) };
    const { runOf, kept, erasures } = await office(service);
    await Promise.all([runOf('bob', 'first-secret'), runOf('eve', 'second-secret')]);

    const refused = await custody(service, 'erase', '--person', 'bob');
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('--erasure-database')]);
    const elsewhere = await custody(
      service,
      'erase',
      '--person',
      'eve',
      '--erasure-database',
      (await freshPostgres()).database,
    );
    expect([elsewhere.status, elsewhere.stderr]).toEqual([2, expect.stringContaining('another store')]);
    expect(await kept('first-secret', 'second-secret')).toHaveLength(2);

    await json(service, 'retention', 'enforce', '--erasure-database', as(roles.erasure));
    const server = await serveHere(service, { erasureDatabase: as(roles.erasure) });
    await server.request(await server.token('admin'), '/v1/erasures', { person: 'eve' });
    expect(await kept('first-secret', 'second-secret')).toEqual([]);
    expect(await erasures()).toMatchObject([{ status: 'done' }, { status: 'done' }]);
  });
});

it('the command line records exports and views, and erases its own account with that person', async () => {
  const location = { ...(await freshSqlite()), env: { USER: 'olga' }, cwd: scratch() };
  const { runOf, kept } = await office(location);
  const run = await runOf('olga', 'Go');
  for (const args of [['why', run], ['why', run], ['key'], ['export', '--out', 'all'], ['report', run]]) {
    await json(location, ...args);
  }
  await custody(location, 'runs', '--csv');
  expect(await json(location, 'disclosures')).toMatchObject([
    { form: 'view', via: 'why', account: 'olga' },
    { form: 'export', via: 'export' },
    { form: 'export', via: 'report', run },
    { form: 'export', via: 'runs' },
  ]);
  await json({ ...location, env: { USER: 'officer' } }, 'extract', '--person', 'olga', '--out', 'hers.jsonl');
  await json(location, 'erase', '--person', 'olga');
  expect(await kept('olga', 'officer')).toEqual(['officer']);
});
