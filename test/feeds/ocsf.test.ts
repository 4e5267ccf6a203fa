import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { custody, json } from '../support/cli.js';
import { CONTRACT, counting, governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { dropGuards, freshSqlite, onBothStores, sql } from '../support/stores.js';
import { exported, SECRET, story, validate, withValidators } from './story.js';

const ofCall = (events, id) => events.filter(({ api }) => api?.request.uid === id);
const briefly = ({ metadata, action, disposition, status }) => [metadata.event_code, action, disposition, status];
const exportsIn = async (place) => (await json(place, 'disclosures')).filter(({ form }) => form === 'export');

onBothStores('OCSF events', (fresh) => {
  it('tell of calls, verdicts, approvals, orders and findings, with names and no other content', async () => {
    const place = await fresh();
    const { ids } = await story(place);
    const { read: events, text, said } = await exported(place, 'ocsf');
    expect(said).toMatchObject({ count: events.length, content: 'names' });
    expect(text).not.toContain(SECRET);

    const approved = ofCall(events, ids.approved);
    expect(approved.map(briefly)).toEqual([
      ['action', 'Held', 'Delayed', 'Unknown'],
      ['approval', undefined, 'Approved', 'Unknown'],
      ['admission', 'Allowed', 'Allowed', 'Unknown'],
      ['outcome', undefined, undefined, 'Success'],
    ]);
    for (const event of approved) {
      expect(event).toMatchObject({
        api: { operation: 'pay' },
        metadata: { correlation_uid: ids.run },
        unmapped: { tool: 'pay', agent: 'clerk', person: { name: 'alice' } },
      });
    }
    expect(approved[0].actor).toMatchObject({ app_name: 'clerk', user: { name: 'alice' } });
    expect(approved[1].actor).toEqual({ user: { name: 'carol', uid: expect.any(String) } });
    expect(ofCall(events, ids.rejected).slice(1).map(briefly)).toEqual([
      ['rejection', undefined, 'Rejected', 'Unknown'],
      ['outcome', 'Denied', 'Blocked', 'Failure'],
    ]);
    expect(ofCall(events, ids.lost).map(({ status }) => status)).toEqual(['Unknown', 'Unknown']);
    expect(events.filter(({ api }) => api?.operation === 'shred the files')).toMatchObject([
      { action_id: 2, status_code: 'undeclared-tool', actor: { app_name: 'reader', user: { name: 'alice' } } },
    ]);
    expect(events.filter(({ class_uid }) => class_uid === 3004).slice(-3)).toMatchObject([
      { activity_name: 'Suspend', entity: { type: 'agent', name: 'helper' } },
      { activity_name: 'Resume', entity: { type: 'agent', name: 'helper' } },
      { activity_name: 'Disable', disposition_id: 24, entity: { user: { name: 'dave' } } },
    ]);
    expect(events.filter(({ finding_info }) => finding_info?.uid === ids.finding)).toMatchObject([
      { status: 'New', unmapped: { tool: 'pay', agent: 'clerk', person: { name: 'alice' } } },
      { status: 'Acknowledged', is_alert: false },
    ]);
  });
});

describe('an OCSF export', () => {
  it('holds arguments only when asked, no names when told, and says what was erased', async () => {
    const place = await freshSqlite();
    const { ids } = await story(place);
    const withheld = await exported(place, 'ocsf', '--no-payloads');
    expect(withheld.text).not.toMatch(/alice|carol|dave|shred/);
    expect(await exportsIn(place)).toEqual([]);

    const full = await exported(place, 'ocsf', '--arguments', '--run', ids.run);
    expect(ofCall(full.read, ids.approved)[0].api.request.data).toEqual({ account: SECRET, amount: 1 });
    expect(await exportsIn(place)).toMatchObject([{ via: 'export', run: ids.run }]);

    await json(place, 'erase', '--person', 'alice', '--yes');
    const erased = await exported(place, 'ocsf', '--arguments');
    expect(erased.text).not.toMatch(new RegExp(`alice|${SECRET}`));
    expect(ofCall(erased.read, ids.approved)[0]).toMatchObject({
      actor: { user: { name: '[erased]' } },
      api: { request: { data: '[erased]' } },
    });
  });

  it('does not say that an observing gate blocked a call, and takes one run without another', async () => {
    const place = await freshSqlite();
    const crew = await governed(place, { contract: `mode: observe\n${CONTRACT}` });
    const call = (tool) =>
      crew.run(({ id }) =>
        crew.custody
          .tool(
            tool,
            counting(),
          )({})
          .then(() => id),
      );
    const [run] = [await call('shred'), await call('read')];
    const { read: events } = await exported(place, 'ocsf', '--run', run);
    expect(events.map(briefly)).toEqual([
      ['action', 'Observed', 'Detected', 'Unknown'],
      ['outcome', undefined, undefined, 'Success'],
    ]);
    expect(events[0].unmapped).toMatchObject({ basis: 'observed', verdict: 'denied', tool: 'shred' });
  });

  it('gives an imported call no verdict, and the agent and person that `actions` gives it', async () => {
    const place = await freshSqlite();
    await json(place, 'import', 'samples/openclaw');
    const calls = (await exported(place, 'ocsf')).read.filter(({ metadata }) => metadata.event_code === 'action');
    const listed = await json(place, 'actions');
    expect(listed.length).toBeGreaterThan(0);
    expect(
      calls.map(({ metadata, unmapped: it }) => [metadata.uid, it.tool, it.agent, it.person?.name ?? null]).sort(),
    ).toEqual(listed.map(({ id, tool, agent, person }) => [id, tool, agent, person]).sort());
    expect(calls.filter((event) => 'action_id' in event || event.unmapped.basis !== 'imported')).toEqual([]);
  });

  it('holds only the latest reading of an imported call', async () => {
    const place = await freshSqlite();
    const { ledger } = await governed(place);
    const first = await ledger.transact(async (transaction) => {
      const read = (body, status) => {
        const { id } = transaction.append({ kind: 'action', basis: 'imported', body });
        transaction.append({ kind: 'outcome', basis: 'imported', parent: id, body: { status } });
        return id;
      };
      const id = read({ tool: 'read' }, 'ok');
      read({ tool: 'write', replaces: id }, 'error');
      return id;
    });
    const call = { api: { operation: 'write', request: { uid: first } } };
    expect((await exported(place, 'ocsf')).read).toMatchObject([call, { ...call, status: 'Failure' }]);
    expect((await exported(place, 'prov')).read.activity).toEqual({
      [`ledger:${first}`]: expect.objectContaining({ 'custody:tool': 'write', 'custody:outcome': 'error' }),
    });
  });

  it.each(['ocsf', 'prov'])(
    'as %s, leaves no file when an entry is missing, and refuses bad options',
    async (format) => {
      const place = await freshSqlite();
      await governed(place);
      const out = join(scratch(), 'out');
      const run = async (...flags) => (await custody(place, 'export', '--format', format, ...flags)).stderr;
      expect(await run('--out', dirname(out))).toContain('names a file');
      expect(await run('--out', join(out, 'deeper'))).toContain('no folder');
      expect(await run('--out', out, '--arguments', '--no-payloads')).toContain('not both');
      expect(await run('--out', out, '--checkpoint', 'kept')).toContain('Only a bundle');
      expect(await run('--out', out, '--server', 'http://127.0.0.1:1')).toContain('the store itself');
      expect(existsSync(out)).toBe(false);
      await dropGuards(place);
      await sql(place, 'DELETE FROM entries WHERE seq = 3');
      expect(await run('--out', out)).toContain('Entry 3 is missing');
      expect(readdirSync(dirname(out))).toEqual([]);
    },
  );
});

withValidators("OCSF's own schemas", () => {
  it('accept every event, and refuse one that is damaged', async () => {
    const place = await freshSqlite();
    const { ledger, apply, run, custody: client } = await story(place);
    await client.run({ person: 'alice', agent: 'stranger', trigger: { content: 'go' } }, () => {}).catch(() => {});
    await ledger.transact(async (transaction) => {
      const { id } = transaction.append({ kind: 'action', basis: 'imported', at: 1.5, body: { tool: 'read' } });
      transaction.append({ kind: 'escalation', basis: 'enforced', parent: id, body: { roles: ['controller'] } });
      transaction.append({ kind: 'access-refusal', basis: 'enforced', body: { reason: 'data-class' } });
    });
    await apply(`mode: observe\n${CONTRACT}`);
    await run(() => client.tool('shred', counting())({}));
    await json(place, 'import', 'samples/openclaw');
    await json(place, 'stop');
    const good: any[] = [];
    for (const flags of [[], ['--arguments'], ['--no-payloads']]) good.push(await exported(place, 'ocsf', ...flags));
    expect(new Set(good[0].read.map(({ metadata }) => metadata.event_code)).size).toBe(13);

    const [call] = good[0].read.filter(({ action_id }) => action_id === 1);
    const damaged = [{ actor: undefined }, { disposition_id: 77 }, { time: '1' }, { tool: 'pay' }].map((change) => {
      const file = join(scratch(), 'damaged');
      writeFileSync(file, JSON.stringify({ ...call, ...change }));
      return file;
    });
    const results = await validate('ocsf', ...good.map(({ out }) => out), ...damaged);
    expect(results.map(({ faults }) => faults)).toEqual([
      ...[[], [], []],
      [expect.stringContaining("'actor' is a required property")],
      [expect.stringContaining('$.disposition_id')],
      [expect.stringContaining('$.time')],
      [expect.stringContaining("'tool' was unexpected")],
    ]);
  });
});
