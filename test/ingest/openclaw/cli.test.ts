import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { custody, json, lines } from '../../support/cli.js';
import { corpus, withCorpus } from '../../support/needs.js';
import { scratch } from '../../support/scratch.js';
import { onSqlite } from '../../support/stores.js';
import {
  CHILD,
  call,
  events,
  fingerprint,
  jsonl,
  MAIN,
  result,
  spawn,
  task,
  user,
  write,
  writeFiles,
} from './fixtures.js';

const sample = fileURLToPath(new URL('../../../samples/openclaw', import.meta.url));
const kindsOf = ({ chain }) => chain.map(({ kind }) => kind);

onSqlite('importing OpenClaw', (fresh) => {
  it("traces the sample's payment to the person who asked", async () => {
    const place = await fresh();
    await json(place, 'import', sample);
    const [why] = await json(place, 'why', 'call_pay');
    expect(why.chain).toMatchObject([
      { kind: 'trigger', person: '+12025550143', content: expect.stringContaining('Acme Paper') },
      { kind: 'delegation' },
      { tool: 'send_payment', outcome: 'ok', person: '+12025550143', arguments: { account: '555-0199-666' } },
    ]);
  });

  it('keeps both calls of one message that share an id', async () => {
    const place = await fresh();
    const [first, second] = ['df', 'rm -r cache'].map((command) => call('x', 'exec', { command }));
    const both = { ...first, content: [...first.content, ...second.content] };
    const messages = [user('go'), both, result('x', 'full'), { ...result('x', 'not permitted'), isError: true }];
    await json(place, 'import', writeFiles(scratch(), { [MAIN]: events('p', messages) }));
    const outcomes = (await json(place, 'actions')).map((action) => `${action.arguments.command}: ${action.outcome}`);
    expect(outcomes.sort()).toEqual(['df: ok', 'rm -r cache: error']);
  });

  it.each([
    ['makes no action of', false, ['ok']],
    ['closes an action that was made of', true, ['error', 'ok']],
  ])('%s the call in a failed response', async (_, wasImported, outcomes) => {
    const place = await fresh();
    const folderWith = (stopReason) => {
      const messages = [user('go'), { ...call('x', 'exec'), stopReason }, call('x', 'exec'), result('x', 'done')];
      return writeFiles(scratch(), { [MAIN]: events('p', messages) });
    };
    // The first release took no notice of why a response stopped.
    if (wasImported) await json(place, 'import', folderWith(undefined));
    expect(await json(place, 'import', folderWith('error'))).toMatchObject([{ conflicts: 0 }]);
    expect((await json(place, 'actions')).map(({ outcome }) => outcome)).toEqual(outcomes);
  });

  it('closes a gap and completes a pending call on a later import', async () => {
    const place = await fresh();
    const child = events('c', [task('settle'), call('pay', 'transfer'), result('pay', 'sent')], 3);
    await json(place, 'import', writeFiles(scratch(), { [CHILD]: child.slice(0, 3) }));
    expect(await json(place, 'actions')).toMatchObject([{ outcome: 'pending' }]);
    const whole = writeFiles(scratch(), {
      [MAIN]: events('p', [user('go'), ...spawn('s', 'settle', CHILD)]),
      [CHILD]: child,
    });
    expect(await json(place, 'import', whole)).toMatchObject([{ warnings: [] }]);
    const [why] = await json(place, 'why', 'pay');
    expect(why.chain).toMatchObject([{ content: 'go' }, { kind: 'delegation' }, { outcome: 'ok' }]);
  });

  it('keeps what is around a broken line, and exits with 2', async () => {
    const [place, folder] = [await fresh(), scratch()];
    write(folder, 'agents/main/sessions/p.jsonl', `${jsonl(events('p', [user('go'), call('1', 'pay')]))}{"ty`);
    const { status, stdout } = await custody(place, 'import', folder, '--json');
    expect(status).toBe(2);
    expect(JSON.stringify(lines(stdout)[0].warnings)).toMatch(/p\.jsonl.*4.*cut short/);
    expect(await json(place, 'actions')).toHaveLength(1);
  });

  withCorpus('as OpenClaw wrote it', () => {
    it.each([
      ['sqlite-spawn', { ok: 4, denied: 1, error: 4 }],
      ['sqlite-send-archive', { ok: 4, denied: 1, error: 3 }],
      ['jsonl-spawn', { ok: 4, denied: 1, error: 2 }],
    ])('%s has its actions in one run, once', async (name, outcomes) => {
      const [place, folder] = [await fresh(), join(corpus, 'openclaw', name)];
      const before = fingerprint(folder);
      expect(await json(place, 'import', folder)).toMatchObject([{ skipped: 0, warnings: [] }]);
      expect(await json(place, 'import', folder)).toMatchObject([{ added: 0, warnings: [] }]);
      expect(fingerprint(folder)).toEqual(before);

      const [runs, actions] = [await json(place, 'runs'), await json(place, 'actions')];
      const counts = {};
      for (const { outcome } of actions) counts[outcome] = (counts[outcome] ?? 0) + 1;
      expect(counts).toEqual(outcomes);
      expect([...new Set(actions.map(({ run }) => run))]).toEqual(runs.map(({ id }) => id));
    });

    it("leads from the child's exec to the operator's message", async () => {
      const place = await fresh();
      await json(place, 'import', join(corpus, 'openclaw/sqlite-spawn'));
      const [why] = await json(place, 'why', 'call_5');
      expect(kindsOf(why)).toEqual(['trigger', 'delegation', 'action']);
      const { stdout } = await custody(place, 'why', 'call_5');
      expect(stdout).toMatch(/operator.*CLOSE-BOOKS.*sessions_spawn.*wc -l ledger\.csv/s);
      expect(why.chain[0]).toMatchObject({ person: 'operator', agent: 'main' });
    });

    it("leads from the reviewer's reply through the handoff", async () => {
      const place = await fresh();
      await json(place, 'import', join(corpus, 'openclaw/sqlite-send-archive'));
      const [why] = await json(place, 'why', '9ef85bc5-ece0-41d4-8e2a-a55823ebd127');
      expect(kindsOf(why)).toEqual(['trigger', 'handoff', 'reply']);
      expect(why.chain.at(-1)).toMatchObject({ person: 'operator', agent: 'reviewer' });
    });
  });
});
