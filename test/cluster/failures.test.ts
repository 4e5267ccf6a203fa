import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { overHttp } from '../../src/client/http.js';
import { throughOutage } from '../../src/client/waiting.js';
import { connect } from '../../src/index.js';
import { revoke } from '../../src/operations/orders.js';
import { grant } from '../../src/operations/runs.js';
import { json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { needing } from '../support/needs.js';
import { postgresPrograms } from '../support/postgres-server.js';
import { signAndAnswer } from '../support/signing.js';
import { keysOf } from '../support/stores.js';
import { startCluster } from './cluster.js';

const CONTRACT = `
agents:
  clerk: { tools: [write, pay, send, wire] }
  helper: { tools: [write, pay, send, wire] }
tools:
  write: { effect: write, risk: 0, timeout: 4s }
  pay: { effect: write, risk: 0.9, timeout: 4s, approvers: [controller] }
  send: { effect: write, risk: 0, timeout: 4s, executor: committer }
  wire: { effect: write, risk: 0.9, timeout: 4s, approvers: [controller], executor: committer }
approvals: { expireAfter: 10s }
`;

const PATIENCE_MS = 90_000;
const eventually = (check) => vi.waitFor(check, { timeout: PATIENCE_MS, interval: 500 });

/** Six agents that delegate, call each kind of tool and leave a finding, while their grants are revoked under them. */
async function startLoad({ url, servers, place, effect }) {
  const admin = overHttp({ url, token: await servers[0].token('admin') });
  const carol = overHttp({ url, token: await servers[0].token('approver', 'carol') });
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const surprises: unknown[] = [];
  const tolerate = (error) => /^(denied|unavailable|unknown-outcome)$/.test(error.code) || surprises.push(error);
  const insist = (request) => throughOutage(request, stop.signal, () => {});
  const onPending = ({ id }) =>
    insist(() => signAndAnswer(carol, keysOf(place), { proposal: id, answer: 'approval' })).catch(() => {});
  const work = (meanwhile) => async (run) => {
    await run.handoff({ agent: 'helper' }); // It carries no constraint, which is a `coverage-gap`.
    await run.delegate({ agent: 'helper' }, (helper) => {
      const call = (tool) => helper.tool(tool, effect)({}, /pay|wire/.test(tool) ? { onPending } : {});
      const calls = ['write', 'pay', 'send', 'send', 'send', 'wire'].map(call);
      return Promise.all([...calls, meanwhile()].map((each) => each?.catch(tolerate)));
    });
  };
  const agent = async () => {
    const { id, token }: any = await admin.call(grant, { agent: 'clerk', person: 'alice' });
    const custody = await connect({ url, token, onWarning: () => {} });
    const revoking = () => sleep(Math.random() * 300).then(() => insist(() => admin.call(revoke, { grant: id })));
    for (const meanwhile of [() => {}, revoking])
      await custody.run({ trigger: {}, constraints: ['Be brief'] }, work(meanwhile));
  };
  const agents = Array.from({ length: 6 }, async () => {
    while (!stop.signal.aborted) await agent().catch(tolerate);
  });
  return async () => {
    stop.abort();
    await Promise.all(agents);
    expect(surprises).toEqual([]);
  };
}

needing(postgresPrograms() !== undefined, "PostgreSQL's server programs")('three servers and two committers', () => {
  it('lose nothing, repeat nothing and honour each revocation, while each is killed and PostgreSQL crashes', async () => {
    const cluster = await startCluster((place) => governed(place, { contract: CONTRACT }));
    const { postgres, place, gate, servers, committers, effects, alerts, acknowledged } = cluster;
    const endLoad = await startLoad(cluster);
    // Each fault strikes just after an effect, which has then not been reported.
    const nextEffectOf = (at) => {
      const count = () => effects().filter(({ pid }) => pid === committers[at].child.pid).length;
      const before = count();
      return vi.waitUntil(() => count() > before, { timeout: PATIENCE_MS, interval: 20 });
    };
    await nextEffectOf(0).then(() => Promise.all([cluster.killServer(0), cluster.killCommitter(0)]));
    await nextEffectOf(1).then(() => Promise.all([cluster.killServer(1), cluster.killCommitter(1)]));
    await nextEffectOf(1).then(() => cluster.killServer(2));
    writeFileSync(join(place.cwd, 'kept'), await gate.ledger.checkpoint());
    await nextEffectOf(0).then(postgres.crash);
    await sleep(4000).then(postgres.start); // Longer than a client's own three tries.
    await Promise.all([0, 1].map(nextEffectOf));
    await endLoad();

    let entries: any[] = [];
    const all = (kind) => entries.filter((entry) => entry.kind === kind);
    const under = (id, kind) => all(kind).filter(({ parent }) => parent === id);
    const endOf = (id) => under(id, 'outcome').at(-1)?.body.status;
    await eventually(async () => {
      entries = await gate.ledger.between(0, 1e6);
      expect(all('action').filter(({ id, body }) => body.verdict !== 'denied' && !endOf(id))).toEqual([]);
      // What a committer did and lived to tell is known, however long the database was away.
      const living = effects().filter(({ pid }) => committers.some(({ child }) => child.pid === pid));
      expect(living.filter(({ id }) => endOf(id) !== 'ok')).toEqual([]);
      // One finding for each handoff, and an alert for all that needs a person.
      const gaps = all('finding').filter(({ body }) => body.type === 'coverage-gap');
      expect(gaps.map(({ run }) => run).sort()).toEqual(
        all('handoff')
          .map(({ run }) => run)
          .sort(),
      );
      const due = entries.filter(
        ({ kind, body }) => kind === 'finding' || body.verdict === 'held' || body.status === 'unknown',
      );
      expect([...new Set(alerts)]).toEqual(due.map(({ id }) => id));
    });
    // A sender that dies, or loses the database, may leave one alert in doubt.
    expect(alerts.length - new Set(alerts).size).toBeLessThanOrEqual(4);

    const byId = new Map(entries.map((entry) => [entry.id, entry]));
    expect(acknowledged.filter(({ id }) => !byId.has(id))).toEqual([]);
    const admitted = [...acknowledged.filter(({ status }) => status === 'admitted'), ...effects()];
    expect(admitted.filter(({ id }) => under(id, 'admission').length !== 1)).toEqual([]);

    const done = new Set(effects().map(({ id }) => id));
    expect(done.size).toBe(effects().length);
    expect(all('action').filter(({ id }) => endOf(id) === 'ok' && !done.has(id))).toEqual([]);

    const revokedAt = new Map(all('revocation').map(({ seq, body }) => [body.subject.id, seq]));
    const isRevoked = (id, seq) => id && (revokedAt.get(id) < seq || isRevoked(byId.get(id).grant, seq));
    expect(all('admission').filter(({ seq, parent }) => isRevoked(byId.get(parent).grant, seq))).toEqual([]);
    expect(all('outcome').filter(({ body }) => body.reason === 'revoked')).not.toEqual([]);
    expect(new Set([...done].map((id) => byId.get(id).body.tool)).size).toBe(4);

    for (const { child } of committers) child.kill('SIGTERM');
    expect(await Promise.all([...committers.map(({ ended }) => ended), ...servers.map(({ stop }) => stop())])).toEqual([
      0, 0, 0, 0, 0,
    ]);
    expect(await json(place, 'verify', '--checkpoint', 'kept')).toMatchObject([{ ok: true, trust: 'checkpoint' }]);
  }, 300_000);
});
