import { expect, it } from 'vitest';
import { resume, revoke } from '../../src/operations/orders.js';
import { decide } from '../../src/operations/runs.js';
import { plantEntry } from '../support/content.js';
import { CONTRACT, counting, governed } from '../support/governed.js';
import { freshSqlite, onBothStores, sql } from '../support/stores.js';
import { admitted, denied, pending, stepwise } from './fixtures.js';

const MIDDLING = CONTRACT.replace('risk: 0.1', 'risk: 0.5, approvers: [controller]');
const APPROVED = `${CONTRACT}approvals: { approvers: [controller] }\n`;
const POLICIES = `permit (principal, action, resource);
  @id("large") @risk("0.8") permit (principal, action == Action::"write", resource) when { context.arguments has large };
  @id("mild") forbid (principal, action == Action::"write", resource) when { context.arguments has mild };
  @id("grave") @onViolation("suspend") forbid (principal, action == Action::"write", resource) when { context.arguments has grave };`;

const fail = () => {
  throw new Error('no network');
};

onBothStores('verdicts', (fresh) => {
  it('only denies an undeclared tool, and suspends a grant and its descendants for one outside it', async () => {
    const gate = await stepwise(await fresh());
    const clerk = await gate.open();
    const [reader, sibling] = [await clerk.delegate('reader'), await clerk.delegate('reader')];
    const below = await reader.delegate('reader');
    for (const tool of ['made_up', 'constructor'])
      expect(await reader.use(tool)).toMatchObject(denied('undeclared-tool'));
    expect(await reader.use('write')).toMatchObject(denied('outside-grant'));
    expect(await below.use('read')).toMatchObject(denied('suspended'));
    expect(gate.ran).toEqual([]);
    expect(await sibling.use('read')).toMatchObject(admitted);
    await gate.call(resume, { grant: reader.grant });
    expect(await below.use('read')).toMatchObject(admitted);
  });

  it('suspends the agent everywhere if the contract says so', async () => {
    const gate = await stepwise(await fresh(), { contract: `${CONTRACT}onViolation: suspend-agent` });
    const [one, other] = [await gate.open(null, { agent: 'reader' }), await gate.open(null, { agent: 'reader' })];
    await one.use('write');
    expect([await other.use('read'), await (await gate.open()).delegate('reader')]).toMatchObject(
      Array(2).fill(denied('suspended')),
    );
    expect(gate.ran).toEqual([]);
  });

  it("records a policy's denial in full, and suspends only for one that asks", async () => {
    const gate = await stepwise(await fresh(), { contract: `${APPROVED}policies: p.cedar`, policies: POLICIES });
    const clerk = await gate.open();
    const { id } = await clerk.use('write', { mild: 1 });
    const [{ id: contract }] = await gate.entries('contract');
    expect(await gate.ledger.get(id)).toMatchObject({
      body: { contract, verdict: 'denied', reason: 'policy', rule: 'mild' },
    });
    expect(await gate.step(id)).toMatchObject({ arguments: { mild: 1 }, outcome: 'denied' });
    expect(await clerk.use('write', { large: 1 })).toMatchObject(pending);
    expect(await clerk.use('write', { grave: 1 })).toMatchObject(denied('policy', { rule: 'grave' }));
    expect(await clerk.use('read')).toMatchObject(denied('suspended'));
    expect(gate.ran).toEqual([]);
  });

  it('lets confidence and the scoring function raise the risk, and never lower it', async () => {
    const gate = await stepwise(await fresh(), {
      contract: APPROVED,
      auditor: { score: (call) => call.arguments.score },
    });
    const clerk = await gate.open();
    const reason = async (tool, score, confidence) =>
      (await gate.step((await clerk.use(tool, { score }, { confidence })).id)).reason;
    expect(await reason('pay', 0, 1)).toBe('high-risk');
    expect(await reason('read', 0.7, 1)).toBe('high-risk');
    expect(await reason('read', 0.69, 1)).toBe('unchecked');
    expect(await reason('read', 0, 0.8)).toBe('unchecked');
    expect(gate.ran).toEqual([]);
    expect(await reason('read', 0.19, 0.81)).toBe('low-risk');
  });

  it("confirms with the auditor's checks, none of which can change the call", async () => {
    const seen = [];
    const meddle = (call) => {
      seen.push(structuredClone(call));
      call.arguments.cents = 900;
      return true;
    };
    const gate = await stepwise(await fresh(), {
      contract: MIDDLING,
      auditor: { checks: { write: { a: meddle, b: meddle } } },
    });
    const write = counting();
    await gate.run((run) => run.tool('write', write)({ cents: 5 }));
    expect(write.calls).toEqual([{ cents: 5 }]);
    expect(seen).toMatchObject(Array(2).fill({ person: 'alice', agent: 'clerk', arguments: { cents: 5 } }));
    const [{ body }] = await gate.entries('confirmation');
    expect([...(await gate.ledger.spell(body.checks)).values()]).toEqual(['a', 'b']);
  });

  it('denies when a check or the scoring function fails, throws or answers nonsense', async () => {
    const auditor: any = {};
    const gate = await stepwise(await fresh(), { auditor });
    const clerk = await gate.open();
    const checks = [() => false, () => 'no such payee', () => 1, () => {}, fail, async () => fail(), 'yes'];
    const scores = [() => Number.NaN, () => -1, () => 2, () => '0', () => {}, fail];
    for (const damage of [
      ...checks.map((check) => ({ checks: { read: { check } } })),
      ...scores.map((score) => ({ score })),
    ]) {
      Object.assign(auditor, { checks: undefined, score: undefined }, damage);
      expect(await clerk.use('read')).toMatchObject(denied('check-failed'));
    }
    expect(gate.ran).toEqual([]);
  });

  it('refuses and escalates a decision that the agent does not own', async () => {
    const contract = `${CONTRACT}decisions: { refund: { owner: helper, escalateTo: controller } }`;
    const gate = await stepwise(await fresh(), { contract });
    const clerk = await gate.open();
    const refusal = await gate.call(decide, { type: 'refund' }, clerk.token);
    expect(refusal).toMatchObject(denied('not-owner'));
    expect(await gate.entries('escalation')).toMatchObject([{ parent: refusal.id, body: { roles: ['controller'] } }]);
    expect(await gate.call(decide, { type: 'refund' }, (await clerk.delegate('helper')).token)).toMatchObject({
      status: 'recorded',
    });
  });

  it('only marks its verdicts when it observes, but still honours a revocation', async () => {
    const gate = await stepwise(await fresh(), { contract: `${CONTRACT}mode: observe` });
    const reader = await (await gate.open()).delegate('reader', { tools: ['pay'] });
    const helper = await (await gate.open()).delegate('helper');
    await Promise.all([reader.use('write'), reader.use('made_up'), helper.use('pay')]);
    const verdicts = (await gate.entries('action')).map(({ basis, body }) => `${basis} ${body.reason}`);
    expect(verdicts.sort()).toEqual(['observed high-risk', 'observed outside-grant', 'observed undeclared-tool']);
    expect(await gate.entries('suspension')).toEqual([]);
    await gate.call(revoke, { grant: reader.grant });
    expect(await reader.use('read')).toMatchObject(denied('revoked'));
    expect(gate.ran).toHaveLength(3);
  });

  it('admits nothing once the ledger holds a kind that it does not know', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const read = counting();
    await gate.run(async (run) => {
      const [{ tenant, seq }] = await sql(location, 'SELECT tenant, seq FROM entries ORDER BY seq DESC LIMIT 1');
      const entry = {
        basis: 'enforced',
        body: {},
        id: '0'.repeat(24),
        kind: 'curfew',
        seq: Number(seq) + 1,
        time: Date.now(),
        v: 1,
      };
      await plantEntry(location, { tenant, seq: entry.seq, id: entry.id, bytes: JSON.stringify(entry) });
      await expect(run.tool('read', read)({})).rejects.toMatchObject({ reason: 'unknown-kind' });
    });
    expect(read.calls).toEqual([]);
  });

  it('puts nothing that a user wrote into an entry', async () => {
    const mark = 'zelda@example.com';
    const auditor = { checks: { write: { [mark]: () => mark } } };
    const gate = await stepwise(await fresh(), { auditor });
    const clerk = await gate.open(null, { person: mark });
    await gate.reject((await clerk.use('pay', { [mark]: mark })).id, 'carol', mark);
    await Promise.all([
      clerk.use(mark),
      clerk.use('write', mark),
      clerk.delegate(mark),
      clerk.delegate('helper', { tools: [mark] }),
    ]);
    await gate.call(decide, { type: mark, model: mark, chosen: mark }, clerk.token);
    await gate.call(revoke, { person: mark, reason: mark });
    expect(JSON.stringify(await gate.entries())).not.toContain('zelda@');
  });
});

it('denies when a check never answers', async () => {
  const gate = await stepwise(await freshSqlite(), {
    auditor: { checks: { read: { hang: () => new Promise(() => {}) } } },
  });
  const message = expect.stringContaining('no answer');
  expect(await (await gate.open()).use('read')).toMatchObject(denied('check-failed', { message }));
  expect(gate.ran).toEqual([]);
});

it('keeps a credential that a check quotes out of its denial', async () => {
  const lookUp = () => Promise.reject(new Error('Cannot reach postgres://app:k9Zq2xLw7@db.example.com/vendors'));
  const gate = await stepwise(await freshSqlite(), { auditor: { checks: { read: { lookUp } } } });
  const message = expect.stringMatching(/app:\[redacted: .*\]@db\.example\.com/);
  expect(await (await gate.open()).use('read')).toMatchObject(denied('check-failed', { message }));
});
