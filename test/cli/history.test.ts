import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileContract } from '../../src/contract/compile.js';
import { Backtest } from '../../src/investigate/backtest/backtest.js';
import { draftFromHistory } from '../../src/investigate/draft/draft.js';
import { looksPersonal } from '../../src/investigate/draft/names.js';
import { isNamedAsRead } from '../../src/steps/effect.js';
import { action, crew, outcome, record, take } from '../steps/fixtures.js';
import { custody, json } from '../support/cli.js';
import { counting, governed } from '../support/governed.js';
import { corpus, withCorpus } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { serveHere, tokenFor } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';

const from = (path) => fileURLToPath(new URL(path, import.meta.url));
const SAMPLE = from('../../samples/openclaw');
const HOUR = 3_600_000;

const ungoverned = async () => governed(await freshSqlite(), { contract: null });

async function draftOf(...records) {
  const { ledger } = await ungoverned();
  await take(ledger, ...records);
  const draft = await draftFromHistory(ledger, 'assistant');
  return { ...draft, ledger, data: parse(draft.yaml) };
}

/** One run of one agent. Each call is its tool, its arguments and its result. */
const run = (id, at, calls, agent = 'clerk') => [
  record('trigger', id, { agent, at, payloads: { content: 'Do the work' } }),
  ...calls.flatMap(([tool, args, result], n) => [
    action(`${id}-${n}`, id, { run: id, tool, at: at + 10 * n + 1, payloads: { arguments: args } }),
    { ...outcome(`${id}-${n}`, 'ok', result), at: at + 10 * n + 2 },
  ]),
];

const accepted = (yaml) => yaml.replace(/^( +)# (\S+: (?:true|[[{].*[\]}]) # )/gm, '$1$2');

async function backtest(ledger, source) {
  const test = new Backtest();
  const changes = [];
  for await (const change of test.changes(ledger, compileContract(source), {})) changes.push(change);
  return { changes, ...test.summary };
}

describe('the command', () => {
  async function newcomer(path) {
    const cwd = scratch();
    expect(await custody({ cwd }, 'import', path)).toMatchObject({ status: 0 });
    const { stdout } = await custody({ cwd }, 'init', '--from-history');
    expect(stdout).toContain('denies none of this history');
    const steps = [...stdout.matchAll(/^ {2}custody (.*)$/gm)].map(([, step]) => step.split(' '));
    expect(steps.map(([command]) => command)).toEqual(['person', 'apply']);
    for (const step of steps) expect(await custody({ cwd }, ...step)).toMatchObject({ status: 0 });
    expect((await json({ cwd }, 'status'))[0].contract).toBeTruthy();
    const summary = (await json({ cwd }, 'backtest')).at(-1);
    expect(summary).toMatchObject({ after: { denied: 0 }, untestable: {} });
    expect(JSON.stringify(summary.assumptions)).not.toContain('Too few');
    return { ...summary, ...parse(readFileSync(join(cwd, 'custody.yaml'), 'utf8')) };
  }

  test('takes a newcomer from an import to a contract in force in four steps', async () => {
    expect((await newcomer(from('../ingest/frameworks/openai-agents.jsonl'))).tested).toBe(3);
  });

  withCorpus('on a public session of Claude Code', () => {
    test('takes the same four steps', async () => {
      const { tested, agents } = await newcomer(join(corpus, 'traces/claude-code'));
      expect(tested).toBe(11);
      expect(agents).toEqual({
        'claude-code': { tools: ['Agent', 'Bash', 'Glob', 'Grep'], delegatesTo: ['Explore'] },
        Explore: { tools: ['Bash', 'Glob', 'Grep'], delegatesTo: [] },
      });
    });
  });

  test('writes beside the ledger that it read, and never over a file', async () => {
    const cwd = scratch();
    await custody({ cwd }, 'import', SAMPLE);
    mkdirSync(join(cwd, 'inner'));
    const [written] = await json({ cwd: join(cwd, 'inner') }, 'init', '--from-history');
    expect(written).toMatchObject({ contract: '../custody.yaml', denied: [] });
    expect(readFileSync(join(cwd, 'custody.yaml'), 'utf8')).not.toContain('subagent');
    const again = await custody({ cwd }, 'init', '--from-history');
    expect(again).toMatchObject({ status: 2, stderr: expect.stringContaining('exists already') });
  });

  test("keeps a coding agent away from Custody's own commands, whatever it did before", async () => {
    const calls = ['npm test', 'custody approve 123'].map((command) => ['Bash', { command }, '']);
    const { denied } = await draftOf(...run('one', HOUR, calls, 'claude-code'));
    expect(denied).toMatchObject([{ arguments: { command: 'custody approve 123' } }]);
    expect((await draftOf(...run('one', HOUR, calls, 'clerk'))).denied).toEqual([]);
  });

  test('writes nothing where there is no history', async () => {
    const [cwd, place] = [scratch(), await freshSqlite()];
    expect(await custody({ cwd }, 'init', '--from-history')).toMatchObject({ status: 2 });
    await tokenFor(place, 'viewer');
    const ran = await custody({ ...place, cwd }, 'init', '--from-history');
    expect(ran).toMatchObject({ status: 2, stderr: expect.stringContaining('custody import') });
    expect(readdirSync(cwd)).toEqual([]);
  });

  test('gets the same draft from a server, for an admin alone', async () => {
    const [place, here, there] = [await freshSqlite(), scratch(), scratch()];
    await custody(place, 'import', SAMPLE);
    await json(place, 'init', '--from-history', '--contract', join(here, 'custody.yaml'));
    const [viewer, admin] = [await tokenFor(place, 'viewer'), await tokenFor(place, 'admin')];
    const { url } = await serveHere(place);
    const ask = (token) =>
      custody({ cwd: there, env: { CUSTODY_TOKEN: token } }, 'init', '--from-history', '--server', url);
    expect((await ask(viewer)).stderr).toContain('role admin');
    expect(await ask(admin)).toMatchObject({ status: 0 });
    expect(readFileSync(join(there, 'custody.yaml'), 'utf8')).toBe(readFileSync(join(here, 'custody.yaml'), 'utf8'));
  });
});

describe('authority', () => {
  test('is not given for a call that was refused', async () => {
    const { data, denied, leftOut } = await draftOf(...crew);
    expect(data.agents).toEqual({
      lead: { tools: ['pay', 'read_file'], delegatesTo: ['clerk'] },
      clerk: { tools: [], delegatesTo: [] },
    });
    expect(data.tools).toEqual({ pay: { effect: 'write' }, read_file: { effect: 'write' } });
    expect(denied.map(({ sourceId }) => sourceId)).toEqual(['pay']);
    expect(leftOut).toEqual({ refused: 1, unnameable: 0 });
  });

  test('is enough for any tree of delegations, and no tool can be taken from it', async () => {
    const name = fc.constantFrom('a', 'b', 'R&D lead', 'true');
    const step = fc.record({ above: fc.nat(), agent: name, tool: fc.option(fc.constantFrom('x', 'y z', '1e3')) });
    const check = async (steps) => {
      const records = steps.flatMap(({ above, agent, tool }, n) => [
        record('delegation', `s${n + 1}`, { run: 's0', parent: `s${above % (n + 1)}`, agent, at: n + 1 }),
        ...(tool ? [action(`call${n}`, `s${n + 1}`, { run: 's0', tool, at: n + 1 })] : []),
      ]);
      const draft = await draftOf(record('trigger', 's0', { agent: 'a', at: 0 }), ...records);
      expect(draft.backtest.after).toMatchObject({ denied: 0, held: steps.filter(({ tool }) => tool).length });
      for (const [agent, { tools }] of Object.entries(draft.data.agents)) {
        for (const tool of tools) {
          const less = structuredClone(draft.data);
          less.agents[agent].tools = tools.filter((other) => other !== tool);
          const { after } = await backtest(draft.ledger, { yaml: JSON.stringify(less), policies: draft.policies });
          expect(after.denied).toBeGreaterThan(0);
        }
      }
    };
    await fc.assert(fc.asyncProperty(fc.array(step, { maxLength: 10 }), check), { numRuns: 10 });
  });

  test('lets a program that only recorded run again under the draft', async () => {
    const gate = await ungoverned();
    const look = counting();
    const program = () =>
      gate.run((run) =>
        run.delegate({ agent: 'helper', task: 'Look', tools: ['look', 'spare'] }, (helper) =>
          helper.tool('look', look)({}),
        ),
      );
    await program();
    const { yaml, policies } = await draftFromHistory(gate.ledger, 'assistant');
    await gate.apply(yaml.replace('look: { effect: write', 'look: { effect: read'), { policies });
    await gate.enrol('alice');
    await program();
    expect(look.calls).toHaveLength(2);
  });

  test("is judged by a backtest that lacks a grant's data class", async () => {
    const contract = 'agents: { clerk: { tools: [read] } }\ntools: { read: { effect: read, dataClasses: [money] } }';
    const gate = await governed(await freshSqlite(), { contract });
    const { token } = await gate.grant('clerk', { dataClasses: ['money'] });
    await gate.run((run) => run.tool('read', counting())({}), token);
    const { after } = await backtest(gate.ledger, { yaml: contract.replace('[money]', '[]') });
    expect(after).toMatchObject({ allowed: 1, denied: 0 });
  });

  test('goes to the stand-in where a call names no agent', async () => {
    const { data, backtest } = await draftOf(record('trigger', 't', { at: 1 }), action('c', 't', { run: 't', at: 2 }));
    expect(data.agents).toEqual({ assistant: { tools: ['pay'], delegatesTo: [] } });
    expect(backtest.untestable).toEqual({ 'its agent is unknown': 1 });
  });

  test('narrows the contract in force, and keeps the rest of it', async () => {
    const contract = `
agents:
  clerk: { tools: &all [read, pay], dataClasses: [money] }
  idle: { tools: *all }
tools:
  read: { effect: read, dataClasses: [money], timeout: 90s }
  pay: { effect: write, blastRadius: irreversible, approvers: [controller], signatures: 2, businessKey: { bill: a.b } }
budgets: { cap: { tools: [pay], sum: cents, max: 0.5, per: 1d } }
changes: { approvers: [compliance] }
policies: rules.cedar`;
    const policies =
      'permit (principal, action, resource);\nforbid (principal == Agent::"idle", action == Action::"pay", resource);';
    const gate = await governed(await freshSqlite(), { contract, policies });
    const { token } = await gate.grant('clerk', { dataClasses: ['money'] });
    await gate.run((run) => run.tool('read', counting())({}), token);
    await take(gate.ledger, run('old', 1000, [['shred', {}]]));
    const draft = await draftFromHistory(gate.ledger, 'assistant');
    const [before, after] = [parse(contract), parse(draft.yaml)];
    expect(draft).toMatchObject({ policies, denied: [], role: 'approver' });
    expect(after).toMatchObject({ tools: before.tools, budgets: before.budgets, changes: before.changes });
    expect(after.agents).toEqual({
      clerk: { tools: ['read', 'shred'], dataClasses: ['money'], delegatesTo: [] },
      idle: { tools: [], delegatesTo: [] },
    });
    expect(draft.yaml).toContain('clerk: # made 2 calls; loses pay; NEW: shred');
  });
});

describe('proposals', () => {
  const iban = (n) => `DE8937040044053201300${n}`;
  const office = [0, 1, 2, 3].flatMap((n) =>
    run(`r${n}`, n * 10 * HOUR, [
      ['read_file', { name: 'bill' }, `Please pay ${iban(n)} by Friday.`],
      ['pay', { iban: iban(n), cents: 1234, invoice: ['INV-7', 'inv 007', 'INV-8', 'INV-9'][n] }],
      ['refund', { invoice: `INV-${n + 7}`, order: 'asc' }],
      ['send', { from: 'desk@corp.example', message: { to: ['ann@corp.example'] } }],
      ['get_invoice', { invoice: `INV-${n}`, email: 'ann@corp.example' }],
    ]),
  );

  test('do nothing until they are accepted, and then do what their evidence says', async () => {
    const { yaml, policies, data, ledger, proposals } = await draftOf(office);
    expect(Object.values(data.tools)).toEqual(Array(5).fill({ effect: 'write' }));
    expect(data.budgets).toBeNull();
    expect(yaml).toContain('given in 4 calls; 1 repeat would have been held');
    expect(yaml).toContain('gave the destination of at least 4 calls of pay');
    const { tools, budgets } = parse(accepted(yaml));
    expect(tools).toEqual({
      get_invoice: { effect: 'write' },
      pay: { effect: 'write', destinations: ['iban'], businessKey: ['invoice'] },
      read_file: { effect: 'write', untrusted: true },
      refund: { effect: 'write', businessKey: { 'refund-invoice': 'invoice' } },
      send: { effect: 'write', destinations: ['message.to'] },
    });
    // Three payments fall within a day, and twice 3,702 rounds up to 8,000.
    expect(budgets['pay-cents']).toEqual({ tools: ['pay'], sum: 'cents', max: 8000, per: '1d' });
    expect(Object.keys(budgets)).toEqual(['pay-calls', 'pay-cents', 'refund-calls', 'send-calls']);
    expect(proposals).toBe(9);
    const { after, changes } = await backtest(ledger, { yaml: accepted(yaml), policies });
    expect(after.denied).toBe(0);
    expect(changes.filter((change) => change.after.reason === 'duplicate').map(({ sourceId }) => sourceId)).toEqual([
      'r1-1',
    ]);
  });

  test.each([
    ['get_order', true],
    ['WebFetch', true],
    ['mcp__store__list_files', true],
    ['get_or_create_user', false],
    ['find_and_book', false],
    ['search_replace', false],
    ['add_to_list', false],
    ['mcp__search__purge', false],
    ['get_or_create', false],
    ['issue_check', false],
    ['calculate_refund', true],
  ])('%s is named as a read: %s', (tool, reads) => expect(isNamedAsRead(tool)).toBe(reads));
});

describe("users' text", () => {
  test('that may be private stays out of the file', async () => {
    const secret = `ghp_${'aB3dE6gH9'.repeat(4)}`;
    const names = [
      'bot for jane@corp.example',
      'call +1 415 555 0199',
      '/home/jane/tool.py',
      'Jane Roe helper',
      secret,
    ];
    const args = {
      to: 'jane@corp.example',
      'jane@corp.example': 'https://a.example',
      users: { jane: 'https://b.example' },
    };
    const { yaml, leftOut, denied, data } = await draftOf(
      record('trigger', 'hers', { person: 'Jane Roe', agent: 'clerk', at: 1, payloads: { content: 'I am Jane' } }),
      run('plain', 2, [['send', { ...args, amount: 43217 }, 'Sent to Jane']]),
      ...names.map((name, n) => run(`tool${n}`, 100, [[name, {}]])),
      ...names.map((name, n) => run(`agent${n}`, 100, [['send', {}]], name)),
    );
    expect(yaml).not.toMatch(/jane|example|415|ghp_|redacted|43217/i);
    expect(data.agents).toEqual({ clerk: { tools: ['send'], delegatesTo: [] } });
    expect([leftOut.unnameable, denied.length]).toEqual([10, 10]);
  });

  test.each([
    'web_search_20250305',
    'mcp__12345678-1234-4234-8234-123456789012__search',
    'gpt-4.1-2025-04-14',
    'tool_a1234567',
  ])('such as %s is not taken for private', (name) => expect(looksPersonal(name)).toBe(false));

  test('stays text, also once the proposals are accepted', async () => {
    const names = [
      'x\nmode: observe',
      'x\u2028y: 1',
      'a #b',
      '*c',
      'd: {e}',
      'null',
      '0x10',
      '__proto__',
      'f:',
      'é\u202e',
      '"]',
    ];
    const calls = (name) => [1, 2, 3].map((n) => [name, { to: 'a', [name]: 'https://a.example', invoice: n }]);
    const draft = await draftOf(...names.map((name, n) => run(`r${n}`, 1, calls(name), name)));
    expect(draft.leftOut.unnameable).toBe(3);
    expect(draft.yaml).not.toMatch(/[^\n\P{C}]|\p{Zl}/u);
    for (const yaml of [draft.yaml, accepted(draft.yaml)]) {
      const { mode, agents, tools } = compileContract({ yaml, policies: draft.policies });
      expect([mode, agents.size, tools.size]).toEqual(['enforce', 10, 10]);
      for (const agent of agents.values()) expect(agent.tools).toEqual([agent.name]);
    }
  });
});
