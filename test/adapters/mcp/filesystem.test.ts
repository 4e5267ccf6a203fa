import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { custody, json } from '../../support/cli.js';
import { scratch } from '../../support/scratch.js';
import { startServer } from '../../support/server.js';
import { onSqlite } from '../../support/stores.js';
import { FILESYSTEM, held, officialClient, setUp } from './support.js';

const contract = `
agents:
  clerk: { tools: [read_text_file, write_file, edit_file] }
tools:
  read_text_file: { effect: read }
  write_file: { effect: write, risk: 0.1 }
  edit_file: { effect: write, risk: 0.9, approvers: [controller] }
policies: policies.cedar
`;
const policies = `
permit (principal, action, resource);
@id("no-env") forbid (principal, action == Action::"write_file", resource) when { context.arguments.path like "*.env" };
`;

async function files(location) {
  const folder = realpathSync(scratch());
  const tally = join(folder, 'tally');
  writeFileSync(tally, '>');
  return {
    world: await setUp({ contract, policies }, location),
    folder,
    write: (name) => ({ name: 'write_file', arguments: { path: join(folder, name), content: 'hello' } }),
    /** Each execution adds one mark to the tally. */
    mark: { name: 'edit_file', arguments: { path: tally, edits: [{ oldText: '>', newText: '>|' }] } },
    marks: () => readFileSync(tally, 'utf8').length - 1,
  };
}

onSqlite('the official client and the filesystem server', (fresh) => {
  test.each(['embedded', 'against a server'])('an allow, a denial, an approval and a revocation, %s', async (mode) => {
    const { world, folder, write, mark, marks } = await files(await fresh());
    const flags = mode === 'embedded' ? [] : ['--server', (await startServer(world.place)).url];
    const client = await officialClient(world, ...flags, '--', ...FILESYSTEM, folder);
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name).sort()).toEqual(['edit_file', 'read_text_file', 'write_file']);

    const { id, result } = await held(client, mark);
    expect((await client.callTool(write('a.txt'))).isError).toBeUndefined();
    expect(await client.callTool(write('.env'))).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('rule no-env') }],
    });
    expect(marks()).toBe(0);
    expect((await custody(world.place, 'approve', id, '--as', 'carol')).status).toBe(0);
    expect((await result).isError).toBeUndefined();
    expect(marks()).toBe(1);

    expect((await custody(world.place, 'revoke', world.id)).status).toBe(0);
    expect((await client.callTool(write('b.txt'))).content[0].text).toContain('was revoked');
    await client.close();

    expect(readdirSync(folder).sort()).toEqual(['a.txt', 'tally']);
    expect(await world.outcomes()).toEqual(['denied', 'denied', 'ok', 'ok']);
    expect(await json(world.place, 'runs')).toMatchObject([{ person: 'alice', agent: 'clerk', channel: 'mcp' }]);
  });

  test('a call that was given up does not run on approval, and a retry on a new connection runs it once', async () => {
    const { world, folder, mark, marks } = await files(await fresh());
    const first = await officialClient(world, '--', ...FILESYSTEM, folder);
    const patience = new AbortController();
    const { id, result } = await held(first, mark, { signal: patience.signal });
    patience.abort();
    await expect(result).rejects.toThrow();
    await first.ping();
    await world.approve(id);
    await sleep(1200);
    await first.close();
    expect(marks()).toBe(0);

    const second = await officialClient(world, '--', ...FILESYSTEM, folder);
    expect((await held(second, mark).then(({ result }) => result)).isError).toBeUndefined();
    expect(await world.actions()).toMatchObject([{ id, outcome: 'ok' }]);
    expect((await held(second, mark)).id).not.toBe(id);
    expect(marks()).toBe(1);
  });
});
