import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { revoke } from '../../../src/operations/orders.js';
import { CHILD, gateway, MAIN, REVIEWER, routed, shape } from './support.js';

const UNTRACED = /no call that Custody admitted accounts for it/;
const announcement = { runId: `announce:v1:${CHILD}:child-run` };

it.each([CHILD, 'agent:main:dashboard:d1'])('keeps %s waiting until its spawn has returned its key', async (key) => {
  const host = await gateway();
  const parent = await host.turn(MAIN, 'Close the books');
  const [other, spawn] = [
    await parent.begin('sessions_spawn', { task: 'Other' }),
    await parent.begin('sessions_spawn', { task: 'Sum it' }),
  ];
  const starting = host.turn(key, '[Subagent Context] Sum it');
  await parent.call('read');
  await spawn.end({ details: { childSessionKey: key, runId: 'child-run' } });
  const { id } = await (await starting).call('read');
  expect(await host.chain(id)).toMatchObject([
    { content: 'Close the books' },
    { kind: 'delegation', task: 'Sum it', causes: [(await host.gate.step(spawn.id))?.id] },
    { person: 'alice', outcome: 'ok' },
  ]);
  await other.end();
});

it("lets a person's turn start once a spawn's own turn has ended without its result", async () => {
  const host = await gateway();
  const parent = await host.turn(MAIN, 'Go');
  await parent.begin('sessions_spawn', { task: 'Sum it' });
  const starting = host.turn(REVIEWER, 'Hello');
  await parent.reply('Aborted.');
  expect((await starting).blocked).toBeUndefined();
});

it('stops a child of an agent that its parent may not delegate to', async () => {
  const host = await gateway();
  await (await host.turn(MAIN, 'Go')).spawn('agent:loner:subagent:c1');
  const child = await host.turn('agent:loner:subagent:c1', 'Sum it');
  expect(child.blocked).toMatch(/may not delegate to "loner"/);
  expect((await child.call('read')).blocked).toBeDefined();
  expect(await host.entries('refusal')).toHaveLength(1);
});

it.each([
  ['a sub-agent that no admitted call spawned', CHILD, ['Sum it', {}]],
  ['a report on such a sub-agent', MAIN, ['Done', announcement]],
  ['a message that no admitted call sent', REVIEWER, routed(MAIN, 'Review it')],
])('gives no standing grant to %s', async (_, session, [prompt, context]) => {
  const host = await gateway();
  expect((await host.turn(session, prompt, context)).blocked).toMatch(UNTRACED);
  expect(await host.runs()).toEqual([]);
});

it.each([announcement, { runId: `announce:requester-settle:main:${MAIN}:unknown-run,child-run` }])(
  'takes the report $runId up in the run that spawned the child',
  async (context) => {
    const host = await gateway();
    await (await host.turn(MAIN, 'First')).spawn();
    await (await host.turn(MAIN, 'Second')).reply('Yes.');
    const { id } = await (await host.turn(MAIN, 'A background task completed.', context)).call('write');
    expect(await host.chain(id)).toMatchObject([{ content: 'First' }, { outcome: 'ok' }]);
  },
);

it('carries children and their reports across a restart, with no token on disk, and still obeys a revocation', async () => {
  const host = await gateway();
  const grandchild = 'agent:reviewer:subagent:g1';
  await (await host.turn(MAIN, 'Go')).spawn();
  await (await host.turn(CHILD, 'Sum it')).spawn(grandchild, 'grandchild-run');
  await host.turn(grandchild, 'Sum it');
  host.restart();
  const resumed = await host.turn(grandchild, 'Carry on');
  const chain = await host.chain((await resumed.call('write')).id);
  expect(shape(chain)).toEqual(['trigger main', 'delegation main', 'delegation reviewer', 'action reviewer']);
  expect(await host.entries('delegation')).toHaveLength(2);
  const kept = join(host.folder, 'custody/spawns');
  expect(
    readdirSync(kept)
      .map((name) => readFileSync(join(kept, name)))
      .join(),
  ).not.toMatch(/cst_|Sum it/);

  await host.gate.call(revoke, { run: chain[0].id });
  host.restart();
  for (const [session, context] of [
    [grandchild, {}],
    [MAIN, announcement],
  ]) {
    expect((await (await host.turn(session, 'Carry on', context)).call('read')).blocked).toMatch(/was revoked/);
  }
});

it("narrows a receiver to the sender's tools, and gives the sender its own grant back with the answer", async () => {
  const host = await gateway();
  const sender = await host.turn(MAIN, 'Get it reviewed');
  const send = await sender.begin('sessions_send', { sessionKey: REVIEWER, message: 'Review it' });
  const receiver = await host.turn(REVIEWER, ...routed(MAIN, 'Review it', 'review-run'));
  expect(await host.chain((await receiver.call('write')).id)).toMatchObject([
    { content: 'Get it reviewed' },
    { kind: 'handoff', from: 'main', agent: 'reviewer', content: 'Review it' },
    { person: 'alice', outcome: 'ok' },
  ]);
  await receiver.reply('Fine.');
  await send.end({ details: { runId: 'review-run', sessionKey: REVIEWER } });
  await host.turn(MAIN, 'Something else');

  const answered = await host.turn(MAIN, ...routed(REVIEWER, 'Fine.'));
  expect(await host.chain((await answered.spawn()).id)).toMatchObject([
    { content: 'Get it reviewed' },
    { outcome: 'ok' },
  ]);
  const announcing = await host.turn(REVIEWER, ...routed(MAIN, 'Agent-to-agent announce step.'));
  expect((await announcing.call('edit')).blocked).toMatch(/does not hold the tool "edit"/);
  expect(await host.entries('handoff')).toHaveLength(2);
});

it('tells the messages of two runs apart, by run id once the call has returned and by text until then', async () => {
  const host = await gateway();
  const send = async (prompt, message) => (await host.turn(MAIN, prompt)).begin('sessions_send', { message });
  await (await send('One', 'Check')).end({ details: { runId: 'r1' } });
  await (await send('Two', 'Check')).end({ details: { runId: 'r2' } });
  await send('Three', 'Check');
  await send('Four', 'Check this');
  const triggers: string[] = [];
  for (const [text, runId] of [['Check this'], ['Check', 'r2'], ['Check'], ['Check', 'r1']]) {
    const { id } = await (await host.turn(REVIEWER, ...routed(MAIN, text, runId))).call('read');
    triggers.push((await host.chain(id))[0].content);
  }
  expect(triggers).toEqual(['Four', 'Two', 'Three', 'One']);
});
