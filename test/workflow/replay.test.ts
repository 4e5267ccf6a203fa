import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { blame, replay, resumeWorkflow, runWorkflow } from '../../src/index.js';
import { erase } from '../proof/fixtures.js';
import { custody as cli, json } from '../support/cli.js';
import { counting, governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, onSqlite } from '../support/stores.js';
import { chain, crew, worker } from './crew.js';

const price = async ({ sku }, { call }) => ({ sku, cents: (await call('read', { sku })).cents * 2 });

/** A helper looks a price up and doubles it, after the decisions given. */
async function priced(location, ...decisions) {
  const gate = await governed(location);
  const lookUp = counting({ cents: 150 });
  const ids: any = { decisions: [] };
  await gate.run((clerk) =>
    clerk.delegate({ agent: 'helper', task: { sku: 'A-1' } }, async (helper) => {
      for (const decision of decisions) ids.decisions.push((await helper.decide(decision)).id);
      const output = await price({ sku: 'A-1' }, { call: (tool, args) => helper.tool(tool, lookUp)(args) });
      Object.assign(ids, { run: clerk.id, reply: (await helper.reply(output)).id });
    }),
  );
  const { parent: delegation } = (await gate.ledger.get(ids.reply)) as any;
  return { ...gate, ...ids, delegation, lookUp };
}

onSqlite('replay', (fresh) => {
  it('says same or different, with tools answered from the record and nothing recorded', async () => {
    const { custody, ledger, reply, delegation, lookUp } = await priced(await fresh());
    const size = await ledger.size();
    expect(await replay(custody, delegation, { steps: { helper: price } })).toMatchObject({
      id: reply,
      result: 'same',
    });
    const changed = async (input, context) => ({ cents: (await price(input, context)).cents + 1 });
    expect(await replay(custody, reply, { steps: { helper: changed } })).toMatchObject({
      result: 'different',
      differences: [
        { field: 'cents', recorded: 300, replayed: 301 },
        { field: 'sku', recorded: 'A-1' },
      ],
    });
    expect([lookUp.calls.length, await ledger.size()]).toEqual([1, size]);
  });

  it("gives a plan's step the seed and attempt that it had, also where that attempt failed", async () => {
    const { custody, start, record } = await crew({ runWorkflow, resumeWorkflow, module: '' }, await fresh());
    const draw = (_, { seed, attempt }) => (attempt === 1 ? Promise.reject(new Error('Busy.')) : { seed });
    const workflow = chain({ draw: worker(draw) }, { retries: 1, retryDelayMs: 1 });
    const { attempts } = (await record((await start(workflow)).run)).steps[0];
    for (const { delegation } of attempts)
      expect((await replay(custody, delegation, { workflow })).result).toBe('same');
    const newer = chain({ draw: worker(() => ({ seed: -1 }), { version: '2' }) });
    expect(await replay(custody, attempts[0].delegation, { workflow: newer })).toMatchObject({
      ...{ result: 'different', message: 'The step failed: Busy.' },
      versions: { recorded: '1', replayed: '2' },
    });
  });
});

describe('replay', () => {
  it("runs a decision again on its prompt, with the decision's seed", async () => {
    const decision = { type: 'pick', prompt: ['x', 'y'], chosen: 'y', model: 'm', temperature: 1, seed: 41 };
    const { custody, decisions } = await priced(await freshSqlite(), decision);
    const pick = (choices, { seed }) => choices[seed % 2];
    expect((await replay(custody, decisions[0], { steps: { pick } })).result).toBe('same');
  });

  it('says why a step cannot be reproduced', async () => {
    const location = await freshSqlite();
    const { custody, ledger, reply, delegation } = await priced(location);
    const reasonFor = async (helper?) => (await replay(custody, reply, { steps: helper && { helper } })).reason;
    expect(await reasonFor()).toBe('no-code');
    expect(await reasonFor((_, { call }) => call('read', { sku: 'B-2' }).catch(() => null))).toBe('inconclusive');
    expect(await reasonFor((input, context) => price(input, context).then(() => price(input, context)))).toBe(
      'inconclusive',
    );
    await erase(ledger, location, [(await ledger.get(delegation))?.seq as number]);
    expect(await reasonFor(price)).toBe('erased');

    const sampled = await priced(await freshSqlite(), { type: 'pick', chosen: 1, model: 'm', temperature: 0.7 });
    for (const id of [sampled.reply, sampled.decisions[0]]) {
      expect((await replay(sampled.custody, id, { steps: { helper: price, pick: () => 1 } })).reason).toBe('unseeded');
    }
  });

  it('lets no wrapped tool run, even when it is asked for from inside a run', async () => {
    const { custody, run, reply } = await priced(await freshSqlite());
    const write = counting();
    const helper = () => custody.tool('write', write)({});
    const [replayed] = await custody.run({ person: 'alice', agent: 'clerk', trigger: {} }, () =>
      Promise.all([replay(custody, reply, { steps: { helper } }), blame(custody, run, { trusted: { helper } })]),
    );
    expect([replayed.message, write.calls]).toEqual([expect.stringContaining('outside a run'), []]);
  });
});

describe('the commands', () => {
  function moduleWith(source) {
    const path = join(scratch(), 'crew.mjs');
    writeFileSync(path, source);
    return ['--module', path];
  }
  const TRIPLE = "{ helper: async ({ sku }, { call }) => ({ sku, cents: (await call('read', { sku })).cents * 3 }) }";

  it('replay, dispute and blame a run, here and through a server', async () => {
    const location = await freshSqlite();
    const { run, reply, delegation, ledger } = await priced(location);
    const module = moduleWith(`export const steps = ${TRIPLE}, trusted = steps;`);
    const server = await serveHere(location);
    const remote = async (role, person?) => ({
      env: { CUSTODY_SERVER: server.url, CUSTODY_TOKEN: await server.token(role, person) },
    });
    const viewer = await remote('viewer');
    expect(await cli(viewer, 'replay', reply, ...module)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('cents: recorded 300, replayed 450'),
    });

    const disputing = ['dispute', delegation, '--field', 'cents', '--value', '450', '--reason', 'The markup is 3.'];
    expect((await cli(viewer, ...disputing)).status).toBe(1);
    const [{ id }] = await json(await remote('approver', 'carol'), ...disputing);
    const entry: any = await ledger.get(id);
    expect([entry.kind, entry.parent, entry.actor.type]).toEqual(['dispute', reply, 'person']);
    expect(await ledger.payloadsOf(entry)).toEqual({ field: 'cents', value: 450, reason: 'The markup is 3.' });

    for (const place of [location, viewer]) {
      expect(await json(place, 'blame', run, ...module)).toMatchObject([
        { causes: [{ agent: 'helper', share: 1, evidence: 'replay' }] },
      ]);
    }
    const { body } = await server.request(viewer.env.CUSTODY_TOKEN, `/v1/runs/${run}/blame`);
    expect(body.causes).toMatchObject([{ agent: 'helper', evidence: 'first-appearance' }]);
  });

  it('trace a disputed payment in an imported run to the email that asked for it', async () => {
    const place = await freshSqlite();
    await json(place, 'import', 'samples/openclaw');
    await json(place, 'dispute', 'call_pay', '--field', 'account', '--value', '"555-0100-123"');
    expect(await json(place, 'blame', 'call_pay')).toMatchObject([
      { causes: [{ kind: 'source', step: 'read_email' }] },
    ]);
  });

  it('keep every digit of a long right value', async () => {
    const location = await freshSqlite();
    const { reply, ledger } = await priced(location);
    const [{ id }] = await json(location, 'dispute', reply, '--field', 'cents', '--value', '9007199254740993');
    expect(await ledger.payloadsOf((await ledger.get(id)) as any)).toMatchObject({ value: '9007199254740993' });
  });

  it('say what to do about a wrong field, value or module', async () => {
    const location = await freshSqlite();
    const { reply } = await priced(location);
    const refusals = [
      [['dispute', reply, '--field', 'total'], 'There is no field total. Try one of: cents, sku'],
      [['dispute', reply, '--field', 'cents', '--value', '300'], 'cents already is 300'],
      [['dispute', reply, '--field', 'sku', '--value', 'B-2'], 'Text goes in double quotes'],
      [['replay', reply, ...moduleWith('export const other = 1;')], 'exports none of workflow, steps'],
    ] as const;
    for (const [args, message] of refusals) {
      expect(await cli(location, ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    }
  });
});
