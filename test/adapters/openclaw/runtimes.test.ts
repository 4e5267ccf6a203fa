// The Codex and Copilot runtimes, which fire no `before_agent_run`.
import { expect, it } from 'vitest';
import { revoke } from '../../../src/operations/orders.js';
import { CHILD, gateway, MAIN, REVIEWER, routed, shape } from './support.js';

const asks = false;

it('opens a run for a turn that never asked, and judges its calls', async () => {
  const host = await gateway();
  const turn = await host.turn(MAIN, 'Total the ledger', { asks });
  const read = await turn.call('read');
  expect((await turn.call('exec')).blocked).toMatch(/does not declare/);
  await turn.reply('It is 350.');

  expect(await host.chain(read.id)).toMatchObject([
    { person: 'alice', content: 'Total the ledger' },
    { outcome: 'ok' },
  ]);
  expect([(await host.entries('decision')).length, (await host.entries('run-end')).length]).toEqual([3, 1]);
});

it('gives a sub-agent and the receiver of a message their narrowed grants', async () => {
  const host = await gateway();
  const turn = await host.turn(MAIN, 'Go', { asks });
  await turn.spawn();
  const read = await (await host.turn(CHILD, 'Sum it', { asks })).call('read');
  await turn.call('sessions_send', { message: 'Check it' }, { details: { runId: 'sent' } });
  const [prompt, context] = routed(MAIN, 'Check it', 'sent');
  const edit = await (await host.turn(REVIEWER, prompt, { ...context, asks })).call('edit');

  expect(shape(await host.chain(read.id))).toContain('delegation main');
  expect(edit.blocked).toMatch(/does not hold the tool "edit"/);
  expect(await host.runs()).toHaveLength(1);
});

it('blocks each call of a turn that could not begin, with the true reason', async () => {
  const host = await gateway();
  const [prompt, context] = routed(MAIN, 'Nobody sent this');
  expect((await (await host.turn(REVIEWER, prompt, { ...context, asks })).call('read')).blocked).toMatch(
    /Another agent/,
  );
  await host.gate.call(revoke, { grant: host.grants.main.id });
  expect((await (await host.turn(MAIN, 'Go', { asks })).call('read')).blocked).toMatch(/revoked/);
  expect(await host.actions()).toEqual([]);
});

it('records who sent the message that opened a run under a shared token', async () => {
  const host = await gateway();
  await host.turn(MAIN, 'Go', { senderId: 'U1' });
  await host.gate.call(revoke, { person: 'slack:U1' });

  expect((await host.entries('trigger'))[0].body.sender).toEqual(expect.any(String));
  expect((await (await host.turn(MAIN, 'Go', { senderId: 'U1', asks })).call('read')).blocked).toMatch(/disabled/);
});
