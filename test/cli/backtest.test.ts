import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { compileContract } from '../../src/contract/compile.js';
import { Backtest } from '../../src/investigate/backtest/backtest.js';
import { rejudge } from '../../src/investigate/backtest/rejudge.js';
import { admitAction, proposeAction } from '../../src/operations/actions.js';
import { backtestContract } from '../../src/operations/forensics.js';
import { proposeRead } from '../../src/operations/reads.js';
import { action, record, take } from '../steps/fixtures.js';
import { custody, json } from '../support/cli.js';
import { dropPayloads } from '../support/content.js';
import { governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { dropGuards, freshSqlite, onBothStores, sql } from '../support/stores.js';

const SAMPLE = fileURLToPath(new URL('../../samples/openclaw', import.meta.url));

const contractOf = ({ reads = 1000, cents = 1e6, risk = 0.1, cap = 1000, more = '', helper = 'read, pay' } = {}) => ({
  yaml: `
agents:
  clerk: { tools: [read, pay] }
  helper: { tools: [${helper}] }
tools:
  read: { effect: read }
  pay: { effect: write, risk: ${risk}, approvers: [controller], ${more} }
budgets:
  reads: { tools: [read], calls: ${reads}, per: 1h }
  payees: { tools: [pay], sum: cents, max: ${cents}, per: 3h, by: payee }
approvals: { approvers: [controller] }
policies: policies.cedar
`,
  policies: `permit (principal, action, resource);
@id("cap") forbid (principal, action == Action::"pay", resource) when { context.arguments.cents > ${cap} };`,
});

async function under({ yaml, policies }, location?, auditor?) {
  const gate = await governed(location ?? (await freshSqlite()), { contract: yaml, policies, auditor });
  const propose = (run, tool, args, more = {}) =>
    gate.call(proposeAction, { run: run.id, tool, arguments: args, ...more }, run.token);
  const admit = (run, id) => gate.approve(id).then(() => gate.call(admitAction, { action: id }, run.token));
  return { ...gate, propose, admit };
}

async function backtest(ledger, source, options = {}) {
  const test = new Backtest();
  const changes = [];
  for await (const change of test.changes(ledger, compileContract(source), options)) changes.push(change);
  return { changes, ...test.summary };
}

async function retrials(ledger, source, selection = {}) {
  const all = [];
  for await (const page of rejudge(ledger, compileContract(source), selection)) all.push(...page);
  return all;
}

/** The same calls for the same seed, whatever the gate answers. `answer` deals with each one that is held. */
async function work(gate, seed, answer) {
  let state = seed;
  const below = (bound) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
  const calls = async (run) => {
    for (let count = 0; count < 5; count++) {
      gate.advance(below(3) * 420_000);
      const args = { cents: below(1200), payee: `p${below(2)}`, invoice: below(25) };
      const { id, status } = await gate.propose(run, below(2) ? 'pay' : 'read', args, {
        confidence: below(8) ? 1 : 0.2,
      });
      if (status === 'pending') await answer(run, id);
    }
  };
  const standing = await gate.grant();
  for (let runs = 0; runs < 12; runs++) {
    const budgets = below(2) ? { reads: 1 } : undefined;
    const inRun = (run) => calls(run).then(() => run.delegate({ agent: 'helper', budgets }, calls));
    await gate.run(inRun, below(2) ? standing.token : undefined);
  }
}

const TIGHT = { reads: 3, cents: 2500, cap: 900, more: 'businessKey: [invoice]' };

onBothStores('a backtest', (fresh) => {
  it.each([1, 2])('gives the verdicts that the real gate gives under that contract (seed %i)', async (seed) => {
    const [loose, tight] = [await under(contractOf(), await fresh()), await under(contractOf(TIGHT))];
    for (const gate of [loose, tight]) await work(gate, seed, gate.admit);
    const real = (await retrials(tight.ledger, contractOf(TIGHT))).map(({ proposal }) => proposal.body);
    const simulated = await retrials(loose.ledger, contractOf(TIGHT));
    const grounds = ({ verdict, reason, rule }) => [verdict, reason, rule];
    expect(simulated.map(({ verdict }) => grounds(verdict))).toEqual(real.map(grounds));
    expect(real.map(({ reason }) => reason)).toEqual(expect.arrayContaining(['over-budget', 'duplicate', 'policy']));

    const verdicts = (list) => list.map(({ verdict }) => verdict);
    const { proposal: middle } = simulated[70];
    const since = await retrials(loose.ledger, contractOf(TIGHT), { since: middle.time });
    expect(verdicts(since)).toEqual(verdicts(simulated.filter(({ proposal }) => proposal.time >= middle.time)));
    const over = simulated.findLast(({ verdict }) => verdict.reason === 'over-budget');
    expect(verdicts(await retrials(loose.ledger, contractOf(TIGHT), { among: [over.proposal] }))).toEqual([
      over.verdict,
    ]);
  });
});

it.each([3, 4])('finds no change under the same contract, however people answered (seed %i)', async (seed) => {
  const source = contractOf({ ...TIGHT, risk: 0.9 });
  const gate = await under(source);
  let [held, late] = [0, () => {}];
  await work(gate, seed, async (run, id) => {
    gate.advance(1000);
    if (++held % 3 === 0) return gate.reject(id);
    if (held % 5 === 0) return;
    await late();
    late = () => gate.admit(run, id);
  });
  expect(await backtest(gate.ledger, source)).toMatchObject({ changes: [], tested: 120 });
  expect(held).toBeGreaterThan(10);
});

describe('a recorded grant', () => {
  it('widens with the contract, unless it was narrowed on purpose', async () => {
    const gate = await under(contractOf({ helper: 'read' }));
    const args = { cents: 1, payee: 'p' };
    const wide = await gate.run((run) =>
      run.delegate({ agent: 'helper' }, (child) => gate.propose(child, 'pay', args)),
    );
    await gate.run((run) =>
      run.delegate({ agent: 'clerk', tools: ['read'] }, (child) => gate.propose(child, 'pay', args)),
    );
    const { changes } = await backtest(gate.ledger, contractOf());
    expect(changes).toMatchObject([
      { id: wide.id, before: { reason: 'outside-grant' }, after: { verdict: 'allowed' } },
    ]);
  });

  it('is refused where the contract forbids the delegation, and stays revoked under any contract', async () => {
    const place = await freshSqlite();
    const gate = await under(contractOf(), place);
    await gate.run(async (run) => {
      await run.delegate({ agent: 'helper' }, (child) => gate.propose(child, 'read', {}));
      await json(place, 'revoke', run.grant);
      await gate.propose(run, 'read', {});
    });
    const { yaml, policies } = contractOf();
    const [beneath, revoked] = await retrials(gate.ledger, {
      policies,
      yaml: yaml.replace('clerk: {', '$& delegatesTo: [],'),
    });
    expect(beneath).toMatchObject({ verdict: { reason: 'not-delegable' }, link: { agent: 'helper' } });
    expect(beneath.link.above).toMatchObject({ agent: 'clerk', denial: undefined });
    expect(revoked.verdict).toMatchObject({ verdict: 'denied', reason: 'revoked' });
  });
});

it('keeps what the checks said at the time, unless their code is given', async () => {
  const source = contractOf({ risk: 0.5 });
  const checking = (most) => ({ checks: { pay: { small: ({ arguments: { cents } }) => cents <= most } } });
  const gate = await under(source, undefined, checking(10));
  await gate.run((run) => Promise.all([5, 50].map((cents) => gate.propose(run, 'pay', { cents, payee: 'p' }))));
  expect(await backtest(gate.ledger, source)).toMatchObject({ changed: 0, after: { allowed: 1, denied: 1 } });
  const { changes } = await backtest(gate.ledger, source, { auditor: checking(100) });
  expect(changes).toMatchObject([{ arguments: { cents: 50 }, after: { reason: 'confirmed' } }]);
});

it('matches an imported name that holds spaces to its spelling with underscores', async () => {
  const { ledger } = await under(contractOf());
  await take(
    ledger,
    record('trigger', 'asks', { person: 'ann', agent: 'Crew Manager', at: 1 }),
    action('asked', 'asks', { tool: 'Ask a coworker', at: 2 }),
  );
  const yaml = 'agents: { Crew_Manager: { tools: [Ask_a_coworker] } }\ntools: { Ask_a_coworker: { effect: read } }';
  expect(await backtest(ledger, { yaml })).toMatchObject({ changed: 0, after: { allowed: 1 } });
});

it('does not take the reading of a resource for an undeclared tool', async () => {
  const gate = await under(contractOf());
  await gate.run((run) => gate.call(proposeRead, { uri: 'file:///notes' }, run.token));
  const { changes, untestable } = await backtest(gate.ledger, contractOf());
  expect([changes, Object.values(untestable)]).toEqual([[], [1]]);
});

it('says which actions it cannot test, and gives work that comes back to an agent its own authority', async () => {
  const place = await freshSqlite();
  const { ledger } = await under(contractOf(), place);
  const paying = { payloads: { arguments: { cents: 1, payee: 'p' } } };
  await take(
    ledger,
    record('trigger', 'asks', { person: 'ann', agent: 'clerk', at: 1 }),
    record('delegation', 'down', { parent: 'asks', agent: 'helper', at: 2 }),
    action('beneath', 'down', { at: 3, ...paying }),
    record('handoff', 'back', { parent: 'down', agent: 'clerk', at: 4 }),
    action('returned', 'back', { at: 5, ...paying }),
    action('bare', 'asks', { at: 6 }),
    action('orphan', 'missing', { at: 7, ...paying }),
    action('erased', 'asks', { at: 8, ...paying }),
  );
  const source = contractOf({ helper: 'read' });
  const { seq } = (await retrials(ledger, source)).at(-1).proposal;
  await dropGuards(place);
  await dropPayloads(place, (payload) => payload.seq === seq && payload.name === 'arguments');
  expect(await backtest(ledger, source)).toMatchObject({
    changes: [{ sourceId: 'beneath', before: null, after: { reason: 'outside-grant', suspends: true } }],
    tested: 2,
    untestable: {
      'its arguments were erased': 1,
      'its agent is unknown': 1,
      'the contract reads arguments that its source did not record': 1,
    },
  });
});

it('shows what a first contract would have done to imported logs, here and on a server, and records only the view', async () => {
  const place = { ...(await freshSqlite()), cwd: scratch() };
  await json(place, 'import', SAMPLE);
  const reads = ['read_email', 'sessions_spawn', 'lookup_vendor'];
  writeFileSync(
    join(place.cwd, 'custody.yaml'),
    `agents:\n  main: { tools: [${reads}, send_payment] }\ntools:\n${reads.map((tool) => `  ${tool}: { effect: read }\n`).join('')}` +
      '  send_payment: { effect: write, blastRadius: irreversible, approvers: [controller] }\n',
  );
  const [{ size }] = await sql(place, 'SELECT count(*) AS size FROM entries');
  const printed = await json(place, 'backtest');
  expect(printed).toMatchObject([
    { sourceId: 'call_pay', before: null, after: { verdict: 'held', reason: 'high-risk' } },
    { kind: 'summary', tested: 4, changed: 1, before: { ungated: 4 }, after: { reviewShare: 0.25 } },
  ]);
  const { stdout } = await custody(place, 'backtest', '--run', 'call_pay');
  expect(stdout).toMatch(/ungated +held \(high-risk\).*25\.0% to a person.*entry for "main".*Too few people/s);
  expect(await json(place, 'backtest', '--until', '2020-01-01')).toMatchObject([{ tested: 0 }]);
  const added = await sql(place, "SELECT bytes ->> 'kind' AS kind FROM entries WHERE seq >= ?", size);
  expect(added).toEqual([{ kind: 'disclosure' }]);

  const server = await serveHere({ data: place.data });
  const env = { CUSTODY_SERVER: server.url, CUSTODY_TOKEN: await server.token('admin') };
  expect(await json({ cwd: place.cwd, env }, 'backtest')).toEqual(printed);
});

it('includes all of the last millisecond of a period that a server is asked for', async () => {
  const { ledger, transport } = await under(contractOf(), await freshSqlite());
  await take(
    ledger,
    record('trigger', 'asks', { person: 'ann', agent: 'clerk', at: 1 }),
    action('late', 'asks', { at: 2.5, payloads: { arguments: { cents: 1, payee: 'p' } } }),
  );
  const tested = async (ms) =>
    (await transport.call(backtestContract, { ...contractOf(), until: new Date(ms).toISOString() })).summary.tested;
  expect([await tested(1), await tested(2)]).toEqual([0, 1]);
});
