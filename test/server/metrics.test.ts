import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { endpointAt } from '../../src/feeds/webhooks/send.js';
import { CustodyError } from '../../src/model/errors.js';
import { endAction, proposeAction } from '../../src/operations/actions.js';
import { formatVerifierKey } from '../../src/proof/note.js';
import { exposition, gauge } from '../../src/server/metrics/exposition.js';
import { addressesOf } from '../../src/witness/address.js';
import { blocks } from '../docs/manual.js';
import { governed } from '../support/governed.js';
import { needing } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { dropGuards, freshSqlite, sql } from '../support/stores.js';
import { startWitness } from '../witness/fixtures.js';
import { eventually, listening } from './loopback.js';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const RULES = at('../../monitoring/alerts.yml');
const PROMTOOL = at('../peers/prometheus/.promtool/promtool');
const alerts = parse(readFileSync(RULES, 'utf8')).groups.flatMap(({ rules }) => rules);

/** A server with a witness, and a webhook whose receiver is down until `receiver.status` is changed. */
async function monitored() {
  const location = await freshSqlite();
  const crew = await governed(location);
  const witness = await startWitness([formatVerifierKey((await crew.ledger.keyChain()).current)]);
  const receiver = { status: 503 };
  const url = await listening((_request, _body, response) => response.writeHead(receiver.status).end());
  const server = await serveHere(location, {
    witnesses: addressesOf([witness]),
    witnessEveryMs: 50,
    webhooks: [endpointAt(new URL(url), `whsec_${Buffer.alloc(32, 1).toString('base64')}`)],
  });
  const [viewer, { token }] = [await server.token('viewer'), await crew.grant()];
  const { body: run } = await server.request(token, '/v1/runs', { trigger: { content: 'go' } });
  const { call } = server.transport(token);
  const text = async () => (await server.request(viewer, '/metrics')).body;
  return {
    ...{ location, crew, witness, receiver, server, call, text },
    propose: (tool, args = {}) => call(proposeAction, { run: run.id, tool, arguments: args }),
    async scrape() {
      const samples = [...(await text()).matchAll(/^custody_(.+) (\S+)$/gm)];
      return Object.fromEntries(samples.map(([, series, value]) => [series, Number(value)]));
    },
  };
}

const verdicts = (tool, verdict, reason) =>
  `verdicts_total{tool="${tool}",verdict="${verdict}",reason="${reason}",basis="enforced"}`;

it('counts verdicts, waiting approvals, unknown outcomes and admissions, and names nothing undeclared', async () => {
  const { crew, call, propose, scrape, text } = await monitored();
  const [write] = [await propose('write'), await propose('read'), await propose('read')];
  const held = [await propose('pay', { n: 1 }), await propose('pay', { n: 2 }), await propose('pay', { n: 3 })];
  await call(endAction, { action: write.id, status: 'unknown' });
  const before = await scrape();
  expect(before).toMatchObject({ approvals_waiting: 3, unknown_outcomes_total: 1, unknown_outcomes_open: 1 });
  expect(before.approval_oldest_seconds).toBeGreaterThan(0);

  await crew.approve(held[0].id);
  await crew.reject(held[1].id);
  await call(endAction, { action: write.id, status: 'ok' });
  await propose('mail_jane_doe');
  expect(await scrape()).toMatchObject({
    [verdicts('read', 'allowed', 'low-risk')]: 2,
    [verdicts('pay', 'held', 'high-risk')]: 3,
    [verdicts('pay', 'denied', 'rejected')]: 1,
    [verdicts('(undeclared)', 'denied', 'undeclared-tool')]: 1,
    approvals_waiting: 1,
    unknown_outcomes_total: 1,
    unknown_outcomes_open: 0,
    admission_duration_seconds_count: 7,
    'admission_duration_seconds_bucket{le="+Inf"}': 7,
    ledger_damaged: 0,
  });
  expect(await text()).not.toMatch(/jane|alice|carol|"#/);
});

it('says how far a witness and the webhooks lag, until they catch up', async () => {
  const { witness, receiver, propose, scrape } = await monitored();
  const [ofWitness, ofWebhooks] = ['{destination="witness",name="one.example"}', '{destination="webhooks"}'];
  await eventually(async () => expect(await scrape()).toMatchObject({ [`lag_seconds${ofWitness}`]: 0 }));
  await witness.stop();
  await propose('pay');
  const behind = await scrape();
  expect(behind).toMatchObject({ [`lag_entries${ofWitness}`]: 1 });
  expect(behind[`lag_entries${ofWebhooks}`]).toBeGreaterThan(0);
  receiver.status = 200;
  await eventually(async () => expect(await scrape()).toMatchObject({ [`lag_entries${ofWebhooks}`]: 0 }));
  expect((await scrape())[`lag_seconds${ofWitness}`]).toBeGreaterThan(0);
});

it('reports a damaged ledger, and leaves out only what it cannot read', async () => {
  const { location, crew, server, propose, scrape } = await monitored();
  await crew.ledger.settle();
  const { id } = await propose('read');
  await dropGuards(location);
  await sql(location, `UPDATE entries SET bytes = '{}' WHERE bytes LIKE '%"id":"${id}"%'`);
  const figures = await scrape();
  expect(figures).toMatchObject({ ledger_damaged: 1, admission_duration_seconds_count: 1 });
  expect(figures).not.toHaveProperty('unknown_outcomes_total');
  await server.stop().catch((error) => expect(error).toBeInstanceOf(CustodyError));
});

it('serves every metric and label that the rules use', async () => {
  const { propose, text } = await monitored();
  await propose('undeclared');
  const expressions = alerts.map(({ expr }) => expr).join('\n');
  await eventually(async () => {
    const samples = (await text()).split('\n');
    const used = [...expressions.matchAll(/(custody_\w+)(?:\{(.*?)\})?/g)];
    expect(used.length).toBeGreaterThan(8);
    for (const [, name, matchers = ''] of used) {
      const series = samples.filter((line) => line.split(/[{ ]/)[0] === name).join('\n');
      expect(series, name).not.toBe('');
      for (const [, label, values] of matchers.matchAll(/(\w+)=~?"(.*?)"/g)) {
        for (const value of values.split('|')) expect(series).toContain(`${label}="${value}"`);
      }
    }
  });
});

it('keeps a label as text', () => {
  const text = exposition([gauge('x', 'X.', [{ labels: { name: 'a"} 1\n\\' }, value: 2 }])]);
  expect(text).toContain('custody_x{name="a\\"} 1\\n\\\\"} 2\n');
});

needing(existsSync(PROMTOOL), 'promtool (sh test/peers/prometheus/install)')('promtool', () => {
  function promtool(args: string[], input?: string) {
    const { status, stdout, stderr } = spawnSync(PROMTOOL, args, { input, encoding: 'utf8' });
    expect(status, stdout + stderr).toBe(0);
  }

  it("accepts a real server's metrics", async () => {
    const { propose, text } = await monitored();
    await propose('pay');
    await eventually(async () => expect(await text()).toContain('custody_lag_seconds{'));
    promtool(['check', 'metrics'], await text());
  });

  it('accepts the rules, and each fires when it should', () => {
    const cases = at('../peers/prometheus/alerts.test.yml');
    promtool(['check', 'rules', RULES]);
    promtool(['test', 'rules', cases]);
    for (const { alert } of alerts) expect(readFileSync(cases, 'utf8')).toContain(`alertname="${alert}"`);
  });

  it("accepts the manual's configuration", () => {
    const file = join(scratch(), 'prometheus.yml');
    writeFileSync(file, blocks('docs/monitoring.md', 'yaml')[0]);
    promtool(['check', 'config', '--syntax-only', file]);
  });
});
