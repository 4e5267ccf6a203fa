import { expect, it, onTestFinished, vi } from 'vitest';
import { Describer } from '../../src/steps/describe.js';
import { custody, json } from '../support/cli.js';
import { counting, governed } from '../support/governed.js';
import { serveHere, startServer } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';

async function filled(location, reads = 3) {
  const gate = await governed(location);
  const runs: string[] = [];
  for (const person of ['alice', 'carol', 'alice']) {
    await gate.custody.run({ person, agent: 'clerk', trigger: { content: person } }, async (run) => {
      runs.push(run.id);
      await Promise.all(Array.from({ length: reads }, (_, at) => run.tool('read', counting())({ at })));
      if (person === 'alice') return;
      await run.delegate({ agent: 'reader' }, (child) => child.tool('write', counting())({})).catch(() => {});
    });
  }
  return { gate, runs };
}

onBothStores('questions to a server', (fresh) => {
  it('answer every filter, a page at a time, as the command does on the store', async () => {
    const location = await fresh();
    const { gate, runs } = await filled(location);
    const server = await serveHere(location);
    const token = await server.token('viewer');
    const { time } = await gate.step(runs[1]);
    for (const [kind, filter] of [
      ['actions', { person: 'alice', tool: 'read' }],
      ['actions', { run: runs[1], outcome: 'denied' }],
      ['actions', { since: time }],
      ['runs', { agent: 'reader' }],
      ['runs', { until: time }],
    ] as const) {
      const steps: unknown[] = [];
      let cursor;
      do {
        const query = new URLSearchParams({ ...filter, limit: '2', ...(cursor && { cursor }) });
        const { body } = await server.request(token, `/v1/${kind}?${query}`);
        steps.push(...body.steps);
        cursor = body.next;
      } while (cursor);
      const flags = Object.entries(filter).flatMap(([name, value]) => [`--${name}`, value]);
      expect(steps).toEqual(await json(location, kind, ...flags));
      expect(steps.length).toBeGreaterThan(0);
    }
  });

  it('carry a listing on at another server', async () => {
    const location = await fresh();
    await filled(location);
    const [first, second] = [await serveHere(location), await startServer(location)];
    const token = await first.token('approver', 'carol');
    const ask = async (server, query) => (await server.request(token, `/v1/actions?order=newest&${query}`)).body;
    const [all, head] = [await ask(first, ''), await ask(first, 'limit=4')];
    expect([...head.steps, ...(await ask(second, `cursor=${head.next}`)).steps]).toEqual(all.steps);
    expect((await ask(second, `cursor=${'0'.repeat(24)}`)).error.code).toBe('conflict');
  });
});

it.each(['runs', 'actions'])('reads little more than the page of %s that was asked for', async (kind) => {
  const location = await freshSqlite();
  const gate = await governed(location);
  for (let at = 0; at < 60; at++) {
    const asked = { person: 'alice', agent: 'clerk', trigger: { content: 'Read it' } };
    await gate.custody.run(asked, (run) => run.tool('read', counting())({ at }));
  }
  const server = await serveHere(location);
  const token = await server.token('viewer');
  const describe = vi.spyOn(Describer.prototype, 'describe');
  onTestFinished(() => describe.mockRestore());
  const { body } = await server.request(token, `/v1/${kind}?order=newest&limit=10`);
  expect(body.steps).toHaveLength(10);
  expect(describe.mock.calls.flatMap(([lineages]) => lineages).length).toSatisfy((read) => read > 10 && read < 30);
});

it('prints with --server what it prints without', async () => {
  const location = await freshSqlite();
  const { runs } = await filled(location, 350);
  const server = await serveHere(location);
  const token = await server.token('viewer');
  const remote = { env: { CUSTODY_SERVER: server.url, CUSTODY_TOKEN: token } };
  const [denied] = await json(location, 'actions', '--outcome', 'denied');
  for (const args of [
    ['actions', '--json'],
    ['actions', '--limit', '1001'],
    ['runs', '--since', '9999w', '--until', '2100-01-01'],
    ['runs', '--person', 'nobody'],
    ['why', denied.id, runs[0]],
    ['why', 'missing'],
  ]) {
    const [there, here] = await Promise.all([custody(remote, ...args), custody(location, ...args)]);
    expect(there).toEqual(here);
  }
  for (const name of ['checkpoint', 'key']) {
    expect([(await server.request(token, `/v1/${name}`)).body]).toEqual(await json(location, name));
  }
});
