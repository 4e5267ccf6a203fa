import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { call, result, say, task, user } from '../../ingest/openclaw/fixtures.js';
import { CHILD, gateway, MAIN, REVIEWER, routed } from './support.js';

const KINDS = ['trigger', 'delegation', 'handoff', 'action', 'decision', 'reply', 'outcome', 'conflict'];

async function imported(host) {
  const entries = await Promise.all(KINDS.map(host.entries));
  return (entries.flat() as any[]).filter(({ basis }) => basis === 'imported').map(({ kind }) => kind);
}

/** `onStored` runs whenever OpenClaw has written something of which the plugin has yet to hear. */
async function story(host, onStored?) {
  const parent = await host.turn(MAIN, 'Close the books', { senderId: 'U1', onStored });
  await parent.call('read', { path: 'a' }, { id: 'same', onStored });
  await parent.call('read', { path: 'b' }, { id: 'same', onStored });
  await parent.call('made-up', {}, { onStored });
  await parent.spawn();
  await parent.call(
    'sessions_send',
    { message: 'Review it' },
    { details: { runId: 'review-run', sessionKey: REVIEWER } },
  );
  await parent.reply('Delegated.');
  const child = await host.turn(CHILD, task('Sum it').content, { runId: 'child-run', onStored });
  await child.call('write', { path: 'sum' }, { deferred: true, onStored });
  await child.reply('350');
  await (await host.turn(REVIEWER, ...routed(MAIN, 'Review it', 'review-run'))).reply('Fine.');
  await (await host.turn(MAIN, ...routed(REVIEWER, 'Fine.'))).reply('REPLY_SKIP');
  await (await host.turn(MAIN, 'Done', { runId: `announce:v1:${CHILD}:child-run` })).reply('It is 350.');
}

it('adds nothing that the plugin recorded, and attaches the sender to the enforced run', async () => {
  const host = await gateway();
  await story(host);
  const before = [await host.runs(), await host.actions()];
  expect(await host.importFolder()).toMatchObject({ conflicts: 0, warnings: [] });
  expect(await imported(host)).toEqual([]);
  expect([await host.runs(), await host.actions()]).toEqual(before);
  const spans = await Promise.all((await host.entries('span')).map(({ id }) => host.gate.step(id)));
  expect(new Set(spans.map((span) => span?.run))).toEqual(new Set([before[0][0].id]));
  expect(spans).toContainEqual(expect.objectContaining({ name: 'trigger', person: 'U1', content: 'Close the books' }));
  expect(await host.importFolder()).toMatchObject({ added: 0, warnings: [] });
});

it('adds nothing twice, and has no call denied, when it follows and reads each step before the plugin hears of it', async () => {
  const [host, seen] = [await gateway(), new Map()];
  await story(host, () => host.importFolder(seen));
  expect(await host.importFolder(seen)).toMatchObject({ warnings: [] });
  expect(await imported(host)).toEqual([]);
  expect((await host.actions()).map(({ outcome }) => outcome)).toEqual(['ok', 'ok', 'denied', 'ok', 'ok', 'ok']);
  expect(await host.importFolder()).toMatchObject({ added: 0, warnings: [] });
});

it('attaches what happened while the server was down, and lets it change no enforced action', async () => {
  const host = await gateway();
  const turn = await host.turn(MAIN, 'Go');
  const running = await turn.begin('write', {});
  await host.server.stop();
  await running.end();
  await turn.call('read');
  await host.importFolder();
  const [run] = await host.runs();
  expect(await host.actions()).toMatchObject([
    { tool: 'write', basis: 'enforced', outcome: 'pending' },
    { tool: 'read', basis: 'imported', outcome: 'denied', run: run.id, person: 'alice' },
  ]);
});

it("keeps a transcript's other version of a call beside the one that was judged", async () => {
  const host = await gateway();
  const { runId } = await host.turn(MAIN, 'Go');
  host.store(MAIN, call('c1', 'write', { path: 'logged' }, runId));
  await host.fire('before_tool_call', { toolName: 'write', params: { path: 'judged' }, runId, toolCallId: 'c1' });
  host.store(MAIN, result('c1', 'done'));
  expect(await host.importFolder()).toMatchObject({ conflicts: 1 });
  expect((await host.chain('c1')).at(-1)).toMatchObject({ arguments: { path: 'judged' }, conflicts: 1 });
  expect(await host.importFolder()).toMatchObject({ added: 0, conflicts: 0 });
});

it("is not hidden by a token that reports the same call without the folder's secret", async () => {
  const host = await gateway();
  const turn = await host.turn(MAIN, 'Go');
  await turn.call('write', {}, { id: 'c1' });
  writeFileSync(join(host.folder, 'custody/link-secret'), 'the secret of another folder');
  await host.importFolder();
  expect((await host.actions()).map(({ basis }) => basis).sort()).toEqual(['enforced', 'imported']);
});

it('imports history from before the plugin in full, with its pending call', async () => {
  const host = await gateway();
  const timestamp = Date.now() - 3_600_000;
  for (const message of [user('Hi'), say('Hello', 'r1'), user('Go'), call('c1', 'read', {}, 'r2')])
    host.store(MAIN, { ...message, timestamp });
  await host.importFolder();
  expect(await host.runs()).toHaveLength(2);
  expect(await host.actions()).toMatchObject([{ basis: 'imported', outcome: 'pending' }]);
});

it('imports nothing, and says why, when the secret cannot be read', async () => {
  const host = await gateway();
  await (await host.turn(MAIN, 'Go')).reply('Done.');
  rmSync(join(host.folder, 'custody/link-secret'));
  mkdirSync(join(host.folder, 'custody/link-secret'));
  expect(await host.importFolder()).toMatchObject({
    added: 0,
    warnings: [expect.stringMatching(/link-secret: no transcript/)],
  });
});
