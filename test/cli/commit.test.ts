import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { proposeAction } from '../../src/operations/actions.js';
import { custody, json, lines, start } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';

const CONTRACT = `
agents:
  clerk: { tools: [wire, upsert, send] }
tools:
  wire: { effect: write, risk: 0.9, approvers: [controller], executor: committer, timeout: 2s }
  upsert: { effect: write, risk: 0, executor: committer, timeout: 2s, idempotent: true }
  send: { effect: write, risk: 0, executor: committer }
`;

/** Each effect is a line in a file. With HOLD set, a handler then waits until the file "go" exists. */
const HANDLERS = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
setInterval(() => {}, 1000); // As a connection pool would, this keeps the process alive.
async function handle(args, { id }) {
  appendFileSync('effects', JSON.stringify({ id, args }) + '\\n');
  while (process.env.HOLD && !existsSync('go')) await sleep(20);
  return 'sent';
}
export const handlers = { wire: handle, upsert: handle, send: handle };
`;

const COMMIT = ['commit', '--module', 'handlers.mjs'];
const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 25 });

async function setUp(location) {
  const cwd = scratch();
  writeFileSync(join(cwd, 'handlers.mjs'), HANDLERS);
  const gate = await governed(location, { contract: CONTRACT });
  const place = { ...location, cwd };
  const effects = () => (existsSync(join(cwd, 'effects')) ? lines(readFileSync(join(cwd, 'effects'), 'utf8')) : []);
  const propose = async (tool, args) =>
    (await gate.run((run) => gate.call(proposeAction, { tool, arguments: args }, run.token))).id;
  const outcomeOf = async (id) => (await gate.step(id)).outcome;
  async function holdAfterEffect() {
    const committer = start({ ...place, env: { HOLD: '1' } }, ...COMMIT);
    await until(() => expect(effects()).toHaveLength(1));
    return committer;
  }
  async function crashAfterEffect(id) {
    const { child, ended } = await holdAfterEffect();
    child.kill('SIGKILL');
    await ended;
    await until(async () => expect(await outcomeOf(id)).toBe('unknown'));
  }
  return { gate, place, effects, propose, outcomeOf, holdAfterEffect, crashAfterEffect };
}

onBothStores('custody commit', (fresh) => {
  it('leaves an effect unknown after a kill, never repeats it, and lets a person settle it', async () => {
    const { gate, place, effects, propose, crashAfterEffect } = await setUp(await fresh());
    const id = await propose('wire', { cents: 5 });
    expect(await json(place, ...COMMIT, '--once')).toEqual([]);
    await gate.approve(id);
    await crashAfterEffect(id);

    expect(await json(place, ...COMMIT, '--once')).toEqual([]);
    expect(await json(place, 'status')).toMatchObject([{ unknown: { count: 1, latest: [{ id }] } }]);
    await json(place, 'settle', id, '--outcome', 'ok', '--as', 'dave', '--reason', 'It is on the statement.');
    expect(await gate.step(id)).toMatchObject({ outcome: 'ok', settlement: { person: 'dave' } });
    expect((await custody(place, 'settle', id, '--outcome', 'error', '--as', 'dave')).status).toBe(1);
    expect(effects()).toEqual([{ id, args: { cents: 5 } }]);
  });

  it('runs an idempotent tool again after a kill, with the same key', async () => {
    const { gate, place, effects, propose, crashAfterEffect } = await setUp(await fresh());
    const id = await propose('upsert', { row: 1 });
    await crashAfterEffect(id);
    expect(await json(place, ...COMMIT, '--once')).toEqual([{ id, tool: 'upsert', outcome: 'ok' }]);
    expect(effects()).toEqual([id, id].map((key) => ({ id: key, args: { row: 1 } })));
    expect(await gate.step(id)).toMatchObject({ outcome: 'ok', attempt: 2 });
  });

  it('runs each action once between two committers', async () => {
    const { place, effects, propose } = await setUp(await fresh());
    const committers = [1, 2].map(() => start({ ...place, env: { HOLD: '1' } }, ...COMMIT, '--json'));
    await until(() => expect(committers.every(({ seen }) => seen.stderr.includes('Committing'))).toBe(true));
    const ids = await Promise.all(Array.from({ length: 60 }, (_, at) => propose('send', { at })));
    // Each takes eight and then waits, so both are known to be in the race.
    await until(() => expect(effects()).toHaveLength(16));
    writeFileSync(join(place.cwd, 'go'), '');
    await until(() => expect(effects().length).toBeGreaterThanOrEqual(ids.length));
    for (const { child } of committers) child.kill('SIGTERM');
    expect(await Promise.all(committers.map(({ ended }) => ended))).toEqual([0, 0]);
    expect(
      effects()
        .map(({ id }) => id)
        .sort(),
    ).toEqual(ids.sort());
  });
});

it('finishes what it has taken when interrupted', async () => {
  const { place, propose, outcomeOf, holdAfterEffect } = await setUp(await freshSqlite());
  const id = await propose('send', {});
  const { child, ended } = await holdAfterEffect();
  child.kill('SIGINT');
  writeFileSync(join(place.cwd, 'go'), '');
  expect([await ended, await outcomeOf(id)]).toEqual([0, 'ok']);
});

it("commits through a server with a committer's token alone, and does not pass an absent server off as idle", async () => {
  const { place, propose, effects } = await setUp(await freshSqlite());
  const server = await serveHere({ data: place.data });
  const through = async (role) => ({
    cwd: place.cwd,
    env: { CUSTODY_SERVER: server.url, CUSTODY_TOKEN: await server.token(role) },
  });
  const id = await propose('send', {});
  expect((await custody(await through('viewer'), ...COMMIT, '--once')).status).toBe(1);
  expect(effects()).toEqual([]);
  expect(await json(await through('committer'), ...COMMIT, '--once')).toEqual([{ id, tool: 'send', outcome: 'ok' }]);
  await server.stop();
  expect((await custody(await through('committer'), ...COMMIT, '--once')).status).toBe(2);
});

it.each(['export default { pay() {} };', 'export const handlers = { pay: 1 };'])(
  'refuses the module `%s`',
  async (code) => {
    const cwd = scratch();
    writeFileSync(join(cwd, 'handlers.mjs'), code);
    const { status, stderr } = await custody({ cwd }, ...COMMIT);
    expect([status, stderr]).toEqual([2, expect.stringContaining('export const handlers')]);
  },
);
