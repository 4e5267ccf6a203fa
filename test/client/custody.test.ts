import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { commit } from '../../src/client/committer.js';
import { connect, DeniedError, openCustody } from '../../src/index.js';
import { why } from '../../src/investigate/why.js';
import { revoke } from '../../src/operations/orders.js';
import { CONTRACT, counting, governed, hold } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { onBothStores } from '../support/stores.js';

const OWNED = `${CONTRACT}decisions:\n  refund: { owner: helper }\n`;
const joiner = fileURLToPath(new URL('joiner.js', import.meta.url));

for (const way of ['openCustody', 'connect']) {
  /** `gate` is another process on the same store: the operator's. */
  async function setUp(location, contract) {
    const gate = await governed(location, { contract });
    const server = way === 'connect' ? await serveHere(location) : undefined;
    const options: any = server ? { url: server.url, token: await server.token('admin') } : location;
    const warnings: string[] = [];
    const custody = await (server ? connect : openCustody)({ ...options, onWarning: (text) => warnings.push(text) });
    onTestFinished(() => custody.close());
    return {
      gate,
      custody,
      warnings,
      committer: async () => (server ? server.transport(await server.token('committer')) : gate.transport),
      run: (work, person = 'alice') =>
        custody.run({ person, agent: 'clerk', trigger: { channel: 'email', content: 'go' } }, work),
      chain: async (id) => (await why(gate.ledger, id)).chain,
      async elsewhere(headers, token) {
        const input = JSON.stringify({ options, headers, token });
        return JSON.parse((await promisify(execFile)(process.execPath, [joiner, input])).stdout);
      },
    };
  }
  const ownId = (_, action) => action.id;

  for (const [rules, contract, basis] of [
    ['under a contract', OWNED, 'enforced'],
    ['with no contract', null, 'reported'],
  ]) {
    onBothStores(`${way}(), ${rules}`, (fresh) => {
      it('traces a tool call through a delegation and a handoff to its trigger', async () => {
        const { run, chain, warnings } = await setUp(await fresh(), contract);
        const args = { rate: 0.1, note: null, nested: [{ text: 'naïve 😀' }], big: 1e21 };
        const id = await run((first) =>
          first.delegate({ agent: 'helper', task: 'look' }, (child) =>
            child.handoff({ agent: 'reader', content: 'yours' }, (next) => next.tool('read', ownId)(args)),
          ),
        );
        expect(await chain(id)).toMatchObject([
          { kind: 'trigger', person: 'alice', agent: 'clerk', channel: 'email', content: 'go' },
          { kind: 'delegation', from: 'clerk', agent: 'helper', task: 'look' },
          { kind: 'handoff', from: 'helper', agent: 'reader', content: 'yours' },
          { kind: 'action', agent: 'reader', basis, arguments: args, outcome: 'ok', result: id },
        ]);
        expect(warnings).toEqual([]);
      });

      it('records a decision, and a reply that used it', async () => {
        const { run, gate } = await setUp(await fresh(), contract);
        const decision = { type: 'route', chosen: 'a', alternatives: ['b'], model: 'm', temperature: 0.7, cost: 0.01 };
        await run(async (run) => {
          const { id } = await run.decide(decision);
          const reply = await run.reply(new Map([['done', true]]), { causes: [id] });
          expect(await gate.step(id)).toMatchObject({ ...decision, irreproducible: true });
          expect(await gate.step(reply.id)).toMatchObject({ content: [['done', true]], causes: [id] });
        });
      });

      it("records a tool's error, and throws that same error", async () => {
        const { run, gate } = await setUp(await fresh(), contract);
        const failure = new RangeError('no such file');
        let id;
        const failing = (_, action) => {
          id = action.id;
          throw failure;
        };
        await expect(run((run) => run.tool('read', failing)({}))).rejects.toBe(failure);
        expect(await gate.step(id)).toMatchObject({ outcome: 'error', result: { message: 'no such file' } });
      });

      it('records as unknown a tool that says so, or that throws after its caller gave up', async () => {
        const { run, gate } = await setUp(await fresh(), contract);
        const caller = new AbortController();
        const ids = [];
        const failing = (fail) => (_, action) => ids.push(action.id) && fail();
        const lost = failing(() => Promise.reject(Object.assign(new Error('lost'), { code: 'unknown-outcome' })));
        const abandoned = failing(() => {
          caller.abort();
          caller.signal.throwIfAborted();
        });
        await expect(run((run) => run.tool('read', lost)({}))).rejects.toThrow('lost');
        await expect(run((run) => run.tool('read', abandoned)({}, { signal: caller.signal }))).rejects.toThrow('abort');
        expect(await Promise.all(ids.map(async (id) => (await gate.step(id)).outcome))).toEqual(['unknown', 'unknown']);
      });

      it('keeps parallel runs and delegates apart', async () => {
        const { run, custody, gate } = await setUp(await fresh(), contract);
        const read = custody.tool('read', ownId);
        const later = (at) => sleep((at * 7) % 13).then(() => read({ at }));
        const calls = Array.from({ length: 12 }, (_, at) =>
          run(async (run) => {
            const ids = await Promise.all([later(at), run.delegate({ agent: 'reader' }, () => later(at + 1))]);
            const whose = { run: run.id, person: `person-${at}` };
            expect(await Promise.all(ids.map(gate.step))).toMatchObject([
              { ...whose, agent: 'clerk' },
              { ...whose, agent: 'reader' },
            ]);
          }, `person-${at}`),
        );
        await Promise.all(calls);
        expect(custody.current()).toBeUndefined();
      });

      it('runs nothing outside a run', async () => {
        const { custody } = await setUp(await fresh(), contract);
        const read = counting();
        await expect(custody.tool('read', read)({})).rejects.toMatchObject({ reason: 'no-context' });
        expect(read.calls).toEqual([]);
      });

      it('carries on in another process', async () => {
        const { run, chain, elsewhere } = await setUp(await fresh(), contract);
        const { action, agent } = await run((run) =>
          run.delegate({ agent: 'reader' }, (child) =>
            elsewhere({ ...child.headers(), 'X-Agent-ID': 'clerk' }, child.token),
          ),
        );
        expect(agent).toBe('reader');
        expect(await chain(action)).toMatchObject([
          { person: 'alice' },
          { agent: 'reader' },
          { agent: 'reader', basis },
        ]);
      });

      it('refuses bad input with the same code', async () => {
        const { run } = await setUp(await fresh(), contract);
        await expect(run((run) => run.decide({ confidence: 2 }))).rejects.toMatchObject({
          code: 'invalid-input',
          message: expect.stringContaining('confidence'),
        });
      });
    });
  }

  onBothStores(`${way}(), at the gate`, (fresh) => {
    it('runs a held call once it is approved, and not once it is rejected', async () => {
      const { run, gate } = await setUp(await fresh(), OWNED);
      const pay = counting();
      await run(async (run) => {
        const [first, second] = await Promise.all([1, 2].map((cents) => hold(run.tool('pay', pay), { cents })));
        expect(pay.calls).toEqual([]);
        await Promise.all([gate.approve(first.id), gate.reject(second.id)]);
        expect(await first.ended).toEqual({ result: 'done' });
        expect((await second.ended).error).toBeInstanceOf(DeniedError);
      });
      expect(pay.calls).toEqual([{ cents: 1 }]);
    });

    it('has the committer run a proposal', async () => {
      const { run, gate, committer } = await setUp(await fresh(), OWNED);
      const [wire, stop] = [counting('sent'), new AbortController()];
      const committing = { handlers: { wire }, signal: stop.signal, onEnded() {}, onWarning: expect.unreachable };
      const stopped = commit(await committer(), committing);
      const proposed = await run((run) =>
        run.propose('wire', { cents: 5 }, { onPending: ({ id }) => gate.approve(id) }),
      );
      stop.abort();
      await stopped;
      expect([proposed, wire.calls]).toMatchObject([{ outcome: 'ok', result: 'sent' }, [{ cents: 5 }]]);
    });

    it("denies a delegate its parent's tool, and any agent another's decision", async () => {
      const { run } = await setUp(await fresh(), OWNED);
      const write = counting();
      await run(async (run) => {
        await expect(run.decide({ type: 'refund' })).rejects.toMatchObject({ reason: 'not-owner' });
        const tool = run.tool('write', write);
        await expect(run.delegate({ agent: 'reader' }, () => tool({}))).rejects.toBeInstanceOf(DeniedError);
      });
      expect(write.calls).toEqual([]);
    });

    it('opens runs under a standing grant, until another process revokes it', async () => {
      const { custody, gate } = await setUp(await fresh(), OWNED);
      const { id, token } = await gate.grant();
      const read = counting();
      await custody.run({ token, trigger: {} }, async (run) => {
        await run.tool('read', read)({ at: 1 });
        await gate.call(revoke, { grant: id });
        await expect(run.tool('read', read)({ at: 2 })).rejects.toMatchObject({ reason: 'revoked' });
      });
      expect(read.calls).toEqual([{ at: 1 }]);
    });

    it('admits nothing on headers alone', async () => {
      const { run, elsewhere } = await setUp(await fresh(), OWNED);
      expect(await run((run) => elsewhere(run.headers(), undefined))).toEqual({ code: 'denied', reason: 'no-context' });
    });

    it('refuses arguments that JSON cannot hold', async () => {
      const { run } = await setUp(await fresh(), OWNED);
      const write = counting();
      for (const value of [Number.NaN, 1n, new Map(), '\ud800']) {
        await expect(run((run) => run.tool('write', write)({ value }))).rejects.toMatchObject({
          code: 'invalid-input',
        });
      }
      expect(write.calls).toEqual([]);
    });
  });
}
