import { expect, it, onTestFinished, vi } from 'vitest';
import { commit } from '../../../src/client/committer.js';
import { connect } from '../../../src/client/custody.js';
import { revoke } from '../../../src/operations/orders.js';
import { script } from '../../peers/frameworks/hosts/script.js';
import { counting } from '../../support/governed.js';
import { serveHere } from '../../support/server.js';
import { CAP, FREE, HELD, load, lookUp, office, refund, withFrameworks } from './support.js';

const REFUND = { order: 'A17', cents: 4200 };

for (const name of ['langchain', 'langgraph', 'ai-sdk', 'openai-agents']) {
  const host = await load(name);
  const pass = (): any => [host.passing.tool, host.passing.args];

  async function playing(turns, options?) {
    const world = await office(options);
    const models = script(turns);
    return { ...world, models, crew: host.drive(world.custody, models, world.shop) };
  }

  withFrameworks(name, () => {
    it.each([false, true])('runs what is allowed, and says who set it off (streaming: %s)', async (stream) => {
      const t = await playing({ support: [[lookUp()], [pass()]], payments: [[refund()]] }, { contract: FREE });
      const run = await t.run(async (run) => (await t.crew.start({ stream })) ?? run);

      expect([t.shop.lookUp.calls, t.shop.refund.calls]).toEqual([[{ order: 'A17' }], [REFUND]]);
      expect(t.models.heard()).toEqual(expect.arrayContaining(['42 euros', 'refunded']));
      const [action] = await t.actions({ tool: 'refund' });
      expect(await t.chain(action.id)).toMatchObject([
        { kind: 'trigger', person: 'alice', agent: 'support', content: 'Refund order a17.' },
        { kind: host.passing.kind, person: 'alice', from: 'support', agent: 'payments' },
        {
          kind: 'action',
          person: 'alice',
          agent: 'payments',
          basis: 'enforced',
          arguments: REFUND,
          result: 'refunded',
        },
      ]);
      const grants = await t.entries(run.id, 'grant');
      expect(grants.map(({ body }) => body.tools)).toEqual([['look_up', 'refund'], ['refund']]);
      expect(await t.step(action.causes[0])).toMatchObject({ kind: 'decision', agent: 'payments' });
      expect(t.warnings).toEqual([]);
    });

    it.each([false, true])('records each model call once (streaming: %s)', async (stream) => {
      const t = await playing({ support: [[lookUp()]] });
      const run = await t.run(async (run) => (await t.crew.start({ stream })) ?? run);

      const decisions = await Promise.all((await t.entries(run.id, 'decision')).map(({ id }) => t.step(id)));
      const settings = {
        agent: 'support',
        model: 'scripted',
        temperature: 0.2,
        seed: 7,
        inputTokens: 11,
        outputTokens: 3,
      };
      expect(decisions).toMatchObject([settings, settings]);
      expect(decisions.map(({ prompt, chosen }: any) => JSON.stringify([prompt, chosen]))).toEqual([
        expect.stringMatching(/Refund order a17\..*look_up/),
        expect.stringMatching(/42 euros.*Done\./),
      ]);
    });

    it('tells the model why a call is denied, and runs the parallel calls that are not', async () => {
      const calls = [refund(9000), refund(1), lookUp('b'), lookUp('b'), refund(2)];
      const t = await playing({ support: [calls] }, { contract: FREE, policies: CAP });
      await t.run(() => t.crew.start());

      expect(t.shop.refund.calls.map(({ cents }: any) => cents).sort()).toEqual([1, 2]);
      expect(t.shop.lookUp.calls).toHaveLength(2);
      expect(t.models.heard()).toContainEqual(
        expect.stringMatching(/denied this, and nothing was run.*policy, rule cap/),
      );
      expect((await t.actions()).map(({ outcome }) => outcome).sort()).toEqual(['denied', 'ok', 'ok', 'ok', 'ok']);
    });

    it('denies a sub-agent a tool that only the agent above it holds', async () => {
      const contract = FREE.replace('payments: { tools: [refund] }', 'payments: { tools: [look_up] }');
      const t = await playing({ support: [[pass()]], payments: [[refund()]] }, { contract });
      await t.run(() => t.crew.start());

      expect(t.shop.refund.calls).toEqual([]);
      expect(t.models.heard()).toContainEqual(expect.stringContaining('outside-grant'));
    });

    it('pauses for an approval, and repeats nothing on resuming', async () => {
      const t = await playing({ support: [[lookUp(), refund()]] });
      await t.run(async () => {
        const paused = await t.crew.start();
        expect(t.shop.refund.calls).toEqual([]);
        await t.approve((await t.held()).id);
        expect(await t.crew.resume(paused)).toBeUndefined();
      });

      expect([t.shop.lookUp.calls.length, t.shop.refund.calls]).toEqual([1, [REFUND]]);
      expect(t.models.heard().sort()).toEqual(['42 euros', 'refunded']);
      expect((await t.actions()).map(({ outcome }) => outcome)).toEqual(['ok', 'ok']);
    });

    it('resumes with nothing in memory, through a server', async () => {
      const t = await playing({ support: [[lookUp(), refund()]] });
      const { paused, ...place } = await t.run(async (run) => ({
        paused: await t.crew.start(),
        headers: run.headers(),
        token: run.token,
      }));
      await t.approve((await t.held()).id);

      const { url } = await serveHere(t.location);
      vi.resetModules();
      const custody = await (await import('../../../src/index.js')).connect({ url });
      const crew = (await load(name)).drive(custody, t.models, t.shop);
      await custody.join(place, () => crew.resume(paused));

      expect([t.shop.lookUp.calls.length, t.shop.refund.calls]).toEqual([1, [REFUND]]);
      expect((await t.actions()).map(({ outcome }) => outcome)).toEqual(['ok', 'ok']);
    });

    it("admits a sub-agent's call on its approval, under the grant that it had", async () => {
      const t = await playing({ support: [[pass()]], payments: [[refund()]] });
      const run = await t.run(async (run) => {
        const starting = t.crew.start();
        const { id } = await t.held();
        // The AI SDK cannot pause a sub-agent, so there the call waits where it is.
        if (name !== 'ai-sdk') await starting;
        await t.approve(id);
        const paused = await starting;
        if (paused) await t.custody.join({ headers: run.headers(), token: run.token }, () => t.crew.resume(paused));
        return run;
      });

      expect(t.shop.refund.calls).toEqual([REFUND]);
      expect(await t.actions()).toMatchObject([{ agent: 'payments', outcome: 'ok', approvals: [{ person: 'carol' }] }]);
      expect(await t.entries(run.id, host.passing.kind)).toHaveLength(1);
    });

    it("runs nothing on the host's yes alone, nor after the host has given up", async () => {
      const t = await playing({ support: [[refund()]] });
      await t.run(async () => {
        const paused = await t.crew.start();
        await t.crew.resume(paused, { signal: AbortSignal.timeout(300) }).catch(() => {});
        await t.approve((await t.held()).id);
        await new Promise((resolve) => setTimeout(resolve, 600));
      });

      expect(t.shop.refund.calls).toEqual([]);
      expect(await t.actions()).toMatchObject([{ outcome: 'pending' }]);
    });

    it('tells the model of a rejection', async () => {
      const t = await playing({ support: [[refund()]] });
      await t.run(async () => {
        const paused = await t.crew.start();
        await t.reject((await t.held()).id);
        await t.crew.resume(paused);
      });

      expect(t.shop.refund.calls).toEqual([]);
      expect(t.models.heard()).toEqual([expect.stringMatching(/denied this.*rejected/)]);
    });

    it('stops a sub-agent when the grant above it is revoked', async () => {
      const world = await office({ contract: FREE });
      const models = script({ support: [[pass()]], payments: [[refund(1)], [refund(2)]] });
      await world.run((run) => {
        const revoking = async (args) => {
          await world.call(revoke, { grant: run.grant });
          return world.shop.refund(args);
        };
        return host.drive(world.custody, models, { ...world.shop, refund: revoking }).start();
      });

      expect(world.shop.refund.calls).toEqual([{ order: 'A17', cents: 1 }]);
      expect(models.heard()).toContainEqual(expect.stringMatching(/denied this.*revoked/));
    });

    it.each([
      ['that a person approved', HELD],
      ['that needs no approval, without pausing', FREE],
    ])("gives the committer's result of a call %s", async (_, contract) => {
      const t = await playing(
        { support: [[refund()]] },
        { contract: contract.replace('[controller]', '[controller], executor: committer') },
      );
      const stop = new AbortController();
      const handlers = { refund: counting('committed') };
      const committing = commit(t.transport, { handlers, signal: stop.signal, onEnded() {}, onWarning() {} });
      onTestFinished(() => {
        stop.abort();
        return committing;
      });
      await t.run(async () => {
        const paused = await t.crew.start();
        expect(paused !== undefined).toBe(contract === HELD);
        if (!paused) return;
        await t.approve((await t.held()).id);
        await t.crew.resume(paused);
      });

      expect([t.shop.refund.calls, handlers.refund.calls]).toEqual([[], [REFUND]]);
      expect(t.models.heard()).toEqual(['committed']);
    });

    it('runs nothing while the gate is down', async () => {
      const world = await office({ contract: FREE });
      const server = await serveHere(world.location);
      const warnings: string[] = [];
      const custody = await connect({
        url: server.url,
        token: await server.token('admin'),
        onWarning: (text) => warnings.push(text),
      });
      const models = script({ support: [[refund()]] });
      await world.run(async () => {
        await server.stop();
        await host.drive(custody, models, world.shop).start();
      }, custody as any);

      expect(world.shop.refund.calls).toEqual([]);
      expect(models.heard()).toEqual([expect.stringMatching(/gave no verdict.*could not be reached/)]);
      expect(warnings).toContainEqual(expect.stringContaining('A model call was not recorded.'));
    });

    it('runs nothing outside a run', async () => {
      const t = await playing({ support: [[lookUp()]] });
      await t.crew.start();

      expect(t.shop.lookUp.calls).toEqual([]);
      expect(t.models.heard()).toEqual([expect.stringMatching(/outside a run.*no-context/)]);
    });

    it('only records where there is no contract', async () => {
      const t = await playing({ support: [[pass()]], payments: [[refund()]] }, { contract: null });
      await t.run(() => t.crew.start());

      expect(t.shop.refund.calls).toEqual([REFUND]);
      expect(await t.actions()).toMatchObject([
        { person: 'alice', agent: 'payments', basis: 'reported', outcome: 'ok' },
      ]);
    });

    it("records a tool's failure, and leaves the host to tell the model", async () => {
      const world = await office();
      const models = script({ support: [[lookUp()]] });
      const failing = () => Promise.reject(new Error('The shop is shut.'));
      await world.run(() => host.drive(world.custody, models, { ...world.shop, lookUp: failing }).start());

      expect(await world.actions()).toMatchObject([{ outcome: 'error' }]);
      expect(models.heard()).toEqual([expect.stringMatching(/The shop is shut|An error occurred/)]);
    });

    it('tells the model not to repeat an irreversible write that threw', async () => {
      const world = await office({ contract: FREE.replace('risk: 0.1', 'risk: 0.1, blastRadius: irreversible') });
      const models = script({ support: [[pass()]], payments: [[refund()]] });
      const failing = () => Promise.reject(new Error('The line dropped.'));
      await world.run(() => host.drive(world.custody, models, { ...world.shop, refund: failing }).start());

      expect(await world.actions()).toMatchObject([{ outcome: 'unknown' }]);
      expect(models.heard()).toContainEqual(
        expect.stringMatching(/^(?!.*try again).*The tool failed: .*Do not repeat/s),
      );
    });

    it('proposes nothing for arguments that the schema refuses', async () => {
      const t = await playing({ support: [[['refund', { order: 'a17', cents: 'all' }]]] }, { contract: FREE });
      await t.run(() => t.crew.start());

      expect([t.shop.refund.calls, await t.actions(), t.models.heard().length]).toEqual([[], [], 1]);
    });
  });
}
