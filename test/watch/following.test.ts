import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { Webhook } from 'standardwebhooks';
import { expect, it, onTestFinished } from 'vitest';
import { connect, openCustody } from '../../src/index.js';
import { builtIns } from '../../src/watch/detectors/index.js';
import { Examiner } from '../../src/watch/examiner.js';
import { watchOver } from '../../src/watch/watch.js';
import { eventually, listening } from '../server/loopback.js';
import { governed } from '../support/governed.js';
import { serveHere, startServer, tokenFor } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { CREW_CONTRACT, FAULTS, randomRun } from './crew.js';

const faults = Object.keys(FAULTS);
const playFaults = (custody, from = 1) => Promise.all(faults.map((fault, at) => randomRun(custody, from + at, fault)));
const recorded = (ledger) => ledger.under(['k:finding']);
const opening = { person: 'alice', agent: 'clerk', trigger: { content: 'go' } };

it('finds the same after a restart at every entry as without one', async () => {
  const contract = CREW_CONTRACT.replace('post: { ', 'post: { rate: { calls: 1, per: 1h }, ');
  const { custody, ledger } = await governed(await freshSqlite(), { contract });
  await playFaults(custody);
  const entries = await ledger.between(0, await ledger.size());
  const examine = async (page) => (await new Examiner(ledger, builtIns, () => true).examine(page)).map(({ id }) => id);
  const restarted: string[] = [];
  for (const entry of entries) restarted.push(...(await examine([entry])));
  expect(restarted).toEqual(await examine(entries));
  expect(new Set(restarted).size).toBeGreaterThan(faults.length);
});

onBothStores('two servers', (fresh) => {
  it('neither lose nor repeat a finding, though they are killed in mid-stream', async () => {
    const location = await fresh();
    const { custody, ledger } = await governed(location, { contract: CREW_CONTRACT });
    await watchOver(ledger).stop();
    const servers = await Promise.all([startServer(location), startServer(location)]);
    const runs = await playFaults(custody);
    const playing = playFaults(custody, 100);
    await eventually(async () => expect(await recorded(ledger)).not.toEqual([]));
    await Promise.all(servers.map((server) => server.stop('SIGKILL')));
    runs.push(...(await playing), ...(await playFaults(custody, 200)));
    expect((await recorded(ledger)).length).toBeLessThan(runs.length);

    const successors = await Promise.all([serveHere(location), serveHere(location)]);
    await eventually(async () => expect(await recorded(ledger)).toHaveLength(runs.length));
    await Promise.all(successors.map((server) => server.stop()));
    expect((await recorded(ledger)).map(({ run }) => run).sort()).toEqual(runs.map(({ run }) => run).sort());
    expect(successors.flatMap(({ warnings }) => warnings)).toEqual([]);
  });
});

it('remembers nothing of finished runs, and writes nothing while it finds nothing', async () => {
  const { custody, ledger } = await governed(await freshSqlite(), { contract: CREW_CONTRACT });
  await Promise.all([1, 2, 3].map((seed) => randomRun(custody, seed)));
  const size = await ledger.size();
  await custody.findings();
  expect([watchOver(ledger).own.runsRemembered, await ledger.size()]).toEqual([0, size]);
});

it('lets a program that never closes exit', async () => {
  const program = `const { openCustody } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))});
    const custody = await openCustody(${JSON.stringify(await freshSqlite())});
    console.log(await custody.run(${JSON.stringify(opening)}, () => 'done'));`;
  expect((await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program])).stdout).toBe('done\n');
});

it("runs a user's detector over the past too, and loses nothing while it is failing", async () => {
  const location = await freshSqlite();
  const plain = await openCustody(location);
  await plain.run(opening, async (run) => [
    await run.reply('sorry'),
    await run.reply('sorry'),
    await run.state.write('k', 1, { basedOn: 0 }),
  ]);
  await plain.close();
  let isBroken = true;
  const repeated = {
    kind: 'repeated-reply',
    on: ['reply'] as const,
    payloads: ['content'],
    start: () => new Set(),
    detect({ id }, { memory, payloads: { content } }) {
      if (isBroken && memory.size > 0) throw new Error('a bug');
      const isRepeat = memory.has(content);
      memory.add(content);
      return isRepeat ? [{ about: [id], evidence: [id], message: 'It said that before.' }] : [];
    },
  };
  const custody = await openCustody({ ...location, detectors: [repeated] });
  onTestFinished(() => custody.close());
  await expect(custody.findings()).rejects.toThrow(/"repeated-reply" is held up.*a bug/);
  isBroken = false;
  expect((await custody.findings()).map(({ kind }) => kind)).toEqual(['unrecorded-mutation', 'repeated-reply']);
  await expect(openCustody({ ...location, detectors: [{ ...repeated, kind: 'rate' }] })).rejects.toThrow(
    'already a detector',
  );
});

it("sends a signed webhook without content, and counts for Prometheus by the token's tenant", async () => {
  const location = await freshSqlite();
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  const events: any[] = [];
  const hook = await listening(({ headers }, body, response) => {
    events.push(new Webhook(secret).verify(body, headers));
    response.writeHead(events.length === 1 ? 500 : 200).end();
  });
  const server = await startServer(location, { args: ['--webhook', hook], env: { CUSTODY_WEBHOOK_SECRET: secret } });
  const token = await server.token('admin');
  const custody = await connect({ url: server.url, token });
  await custody.run(opening, (run) => run.state.write('private-key', 1, { basedOn: 0 }));
  await eventually(() => expect(events).toHaveLength(2));
  expect(events[1]).toMatchObject({ type: 'finding.raised', data: { kind: 'unrecorded-mutation', agents: [] } });
  expect(JSON.stringify(events)).not.toContain('private-key');
  const { body: finding } = await server.request(token, new URL(events[1].data.links.api).pathname);
  expect(finding.message).toContain('private-key');

  const metrics = async (holder) => (await server.request(holder, '/metrics')).body;
  expect(await metrics(token)).toContain('custody_findings_open{kind="unrecorded-mutation"} 1\n');
  await Promise.all([custody.acknowledge(finding.id), custody.acknowledge(finding.id)]);
  expect(await metrics(token)).toMatch(
    /_total\{kind="unrecorded-mutation"\} 1\n.*_open\{kind="unrecorded-mutation"\} 0\n/s,
  );
  expect(await metrics(await tokenFor({ ...location, tenant: 'other' }, 'viewer'))).toContain(
    'custody_state_writes_total 0\n',
  );
  expect((await server.request(undefined, '/metrics')).status).toBe(401);
});
