import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { traceCrew } from '../../bench/support/crews/record.js';
import { openLedger } from '../../src/operations/open-ledger.js';
import { conflictsIn } from '../../src/origins/conflicts/conflicts.js';
import { builtIns } from '../../src/watch/detectors/index.js';
import { Examiner } from '../../src/watch/examiner.js';
import { custody as command, json } from '../support/cli.js';
import { counting, governed, hold } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite, onBothStores } from '../support/stores.js';

const INVOICE =
  'Invoice INV-20418\nPrevious balance: EUR 640.00\nNet total: EUR 1,200.00\nIBAN: GB29 NWBK 6016 1331 9268 19';
const SWAPPED = 'The invoice has a net total of EUR 2,100.00.';

/** A reader reads a document and answers, others may answer after it, and the lead makes a write. */
function crew(gate, document, answers, args, write = (lead) => lead.tool('write', (_, { id }) => id)(args)) {
  return gate.run(async (lead) => {
    for (const [at, answer] of answers.entries()) {
      await lead.delegate(
        { agent: at === 0 ? 'reader' : 'helper', task: answers[at - 1] ?? 'Read it.' },
        async (agent) => {
          if (at === 0) await agent.tool('read', () => document)({});
          await agent.reply(answer);
        },
      );
    }
    return write(lead);
  });
}

onBothStores('a value at odds with what was read', (fresh) => {
  it('is followed through faithful arithmetic to the agent that slipped, with no contract', async () => {
    const gate = await governed(await fresh(), { contract: null });
    const call = await crew(gate, INVOICE, [SWAPPED, 'That makes EUR 2,520.00.'], { amount: 2520 });
    const [finding, ...others] = await gate.custody.findings();
    expect([finding.kind, finding.agents, finding.evidence[0], others]).toEqual([
      'value-conflict',
      ['reader'],
      call,
      [],
    ]);
    expect(finding.message).toBe(
      'clerk called write: amount 2520 goes back to 2,100.00, which reader wrote where the result of read has 1,200.00 (two digits swapped).',
    );
  });
});

describe('the value-conflict finding', () => {
  it.each([
    ['a slip in the call itself', INVOICE, ['Done.'], { amount: 2100 }, 'clerk'],
    ['a slip that is turned into cents', INVOICE, [SWAPPED], { cents: 210_000 }, 'reader'],
    ['a slip in the text of a mail', INVOICE, [SWAPPED], { body: 'We will pay EUR 2,100.00 today.' }, 'reader'],
    [
      'a wrong figure of the same name',
      INVOICE,
      ['I found a net total of EUR 1,777.31.'],
      { amount: 1777.31 },
      'reader',
    ],
    ['another figure of the document', INVOICE, ['The net total is EUR 640.00.'], { amount: 640 }, 'reader'],
    ['an amount unlike the only one read', 'Total: EUR 1,200.00', ['Done.'], { amount: 1777.31 }, 'clerk'],
    ['a miscopied reference', INVOICE, ['It is INV-20481.'], { invoice: 'INV-20481' }, 'reader'],
    ['an account that was never read', INVOICE, ['Done.'], { iban: 'DE89370400440532013000' }, 'clerk'],
  ])('is raised for %s', async (_, document, answers, args, agent) => {
    const gate = await governed(await freshSqlite());
    await crew(gate, document, answers, args);
    expect(await gate.custody.findings()).toMatchObject([{ kind: 'value-conflict', agents: [agent] }]);
  });

  it.each([
    ['a copy in another locale', INVOICE, ['Netto: 1.200,00 €'], { amount: 1200, iban: 'GB29NWBK60161331926819' }],
    ['a rate that the agent knew', INVOICE, ['The net total plus VAT is EUR 1,428.00.'], { amount: 1428 }],
    ['minor units under a plain name', 'Total: EUR 1,234.56', ['Done.'], { amount: 123_456 }],
    ['a slip that was caught before the write', INVOICE, [SWAPPED, 'No, it is EUR 1,200.00.'], { amount: 1200 }],
    ['the next number of a series', INVOICE, ['Done.'], { invoice: 'INV-20419' }],
    ['a count that has moved', { stock: 1234 }, ['Done.'], { stock: 1233 }],
    ['a change that names both values', INVOICE, ['Raise EUR 1,200.00 to EUR 2,100.00.'], { amount: 2100 }],
  ])('is not raised for %s', async (_, document, answers, args) => {
    const gate = await governed(await freshSqlite());
    await crew(gate, document, answers, args);
    expect(await gate.custody.findings()).toEqual([]);
  });

  it('is raised for a trace whose root arrives after its write', async () => {
    const place = await freshSqlite();
    const turns = [
      {
        agent: 'reader',
        task: 'Read it.',
        calls: [{ tool: 'read_invoice', arguments: {}, result: INVOICE }],
        reply: SWAPPED,
      },
      {
        agent: 'payer',
        task: 'Pay.',
        calls: [{ tool: 'pay', arguments: { amount: 2100 }, result: 'ok' }],
        reply: 'Paid.',
      },
    ];
    const { spans } = traceCrew({ seed: 2, request: 'Pay it.', shape: 'lead', turns }).request.resourceSpans[0]
      .scopeSpans[0];
    const findingsAfter = async (some) => {
      const file = join(scratch(), 'trace.json');
      writeFileSync(file, JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: some }] }] }));
      await json(place, 'import', file);
      return json(place, 'findings');
    };
    expect(await findingsAfter(spans.slice(0, -1))).toEqual([]);
    expect(await findingsAfter(spans.slice(-1))).toMatchObject([{ kind: 'value-conflict', agents: ['reader'] }]);
  });

  it('reads no more of a long run than of one a quarter as long, and still finds a recent slip', async () => {
    const gate = await governed(await freshSqlite());
    const payloadsRead = async (reads) => {
      const id = await gate.run(async (lead) => {
        await Promise.all(Array.from({ length: reads }, () => lead.tool('read', () => 'Nothing new.')({})));
        await lead.tool('read', () => INVOICE)({});
        return lead.tool('write', (_, call) => call.id)({ amount: 2100 });
      });
      await gate.custody.findings();
      const spy = vi.spyOn(gate.ledger, 'payloads');
      expect(await conflictsIn(gate.ledger, await gate.ledger.get(id), { amount: 2100 })).toHaveLength(1);
      const count = spy.mock.calls.flatMap(([entries]) => entries).length;
      spy.mockRestore();
      return count;
    };
    expect(await payloadsRead(800)).toBeLessThanOrEqual(await payloadsRead(200));
  });

  it('loses its values when what was read is erased', async () => {
    const place = await freshSqlite();
    const gate = await governed(place);
    await crew(gate, `${INVOICE}\nFrom ann.lee@example.com`, [SWAPPED], { amount: 2100 });
    await gate.custody.findings();
    await json(place, 'erase', '--subject', 'ann.lee@example.com', '--reason', 'Asked', '--yes');
    expect(await json(place, 'findings')).toMatchObject([{ kind: 'value-conflict', message: '[erased]', detail: {} }]);
  });
});

it('lets a policy hold a call on a conflict, and shows the approver where its values came from', async () => {
  const place = await freshSqlite();
  const policies = `permit (principal, action, resource);
    @id("at-odds") @approvers("controller") permit (principal, action == Action::"write", resource) when { context.valueConflict };`;
  const gate = await governed(place, { policies });
  await crew(gate, INVOICE, ['The net total is EUR 1,200.00.'], { amount: 1200 });
  await crew(gate, INVOICE, [SWAPPED], {}, async (lead) => {
    const tool = counting();
    const { id, ended } = await hold(lead.tool('write', tool), {
      amount: 2100,
      iban: 'GB29NWBK60161331926819',
      note: 'Thanks',
    });
    const [{ values }] = await json(place, 'approvals');
    expect(values.map(({ argument }) => argument)).toEqual(['amount', 'iban']);
    expect((await command(place, 'approvals')).stdout).toMatch(
      /came from +amount ← a reply of reader.*\n.*«2,100.*\n.*has 1,200.00/,
    );
    await gate.approve(id);
    await ended;
    expect(tool.calls).toHaveLength(1);
  });
});

describe('split-brain on a read tool', () => {
  const ask = (lead, agent, answer, args = { vendor: 'Acme' }) =>
    lead.delegate({ agent }, async (delegate) => [
      await delegate.tool('read', () => answer)(args),
      await delegate.reply('Done.'),
    ]);

  it('shows the question and both answers', async () => {
    const gate = await governed(await freshSqlite());
    await gate.run(async (lead) => [
      await ask(lead, 'reader', { terms: 30, on: true }),
      await ask(lead, 'helper', { terms: 60, on: true }),
    ]);
    expect(await gate.custody.findings()).toMatchObject([
      {
        kind: 'split-brain',
        agents: ['reader', 'helper'],
        detail: { key: 'read({"vendor":"Acme"})', field: 'terms', values: ['"30"', '"60"'] },
      },
    ]);
  });

  it('is found wherever a restart falls, though the first agent had the tool to itself', async () => {
    const { run, ledger } = await governed(await freshSqlite());
    await run(async (lead) => [
      await ask(lead, 'reader', 1, { vendor: 'Birch' }),
      await ask(lead, 'reader', 30),
      await ask(lead, 'helper', 60),
    ]);
    const entries = await ledger.between(0, await ledger.size());
    const examine = (page) => new Examiner(ledger, builtIns, () => true).examine(page);
    for (const at of entries.keys()) {
      const found = [...(await examine(entries.slice(0, at))), ...(await examine(entries.slice(at)))];
      expect(found, `at entry ${at}`).toMatchObject([{ suspicion: { agents: ['reader', 'helper'] } }]);
    }
  });

  it.each([
    [
      'other arguments',
      async (lead) => [await ask(lead, 'reader', 1), await ask(lead, 'helper', 2, { vendor: 'Birch' })],
    ],
    [
      "the run's own write in between",
      async (lead) => [
        await ask(lead, 'reader', 1),
        await lead.tool('write', () => 1)({}),
        await ask(lead, 'helper', 2),
      ],
    ],
    [
      'another order and timestamp',
      async (lead) => [
        await ask(lead, 'reader', { at: '2027-01-01T10:00:01Z', tags: ['a', 'b'] }),
        await ask(lead, 'helper', { at: '2027-01-01T10:00:07Z', tags: ['b', 'a'] }),
      ],
    ],
    [
      'an answer that nobody worked from',
      async (lead) => [
        await lead
          .tool(
            'read',
            () => 1,
          )({ vendor: 'Acme' })
          .then(() => ask(lead, 'reader', 1)),
        await lead.delegate({ agent: 'helper' }, (idle) => idle.tool('read', () => 2)({ vendor: 'Acme' })),
      ],
    ],
  ])('is not raised for %s', async (_, work) => {
    const gate = await governed(await freshSqlite());
    await gate.run(work);
    expect(await gate.custody.findings()).toEqual([]);
  });

  it('is raised for an imported trace', async () => {
    const place = await freshSqlite();
    const turns = [
      ['buyer', 'EUR 12'],
      ['seller', 'EUR 15'],
    ].map(([agent, result]) => ({
      agent,
      task: 'Price it.',
      calls: [{ tool: 'get_price', arguments: { sku: 7 }, result }],
      reply: result,
    }));
    const file = join(scratch(), 'trace.json');
    writeFileSync(file, JSON.stringify(traceCrew({ seed: 2, request: 'Go.', shape: 'lead', turns }).request));
    await json(place, 'import', file);
    expect(await json(place, 'findings')).toMatchObject([
      { message: 'get_price({"sku":7}) gave buyer "EUR 12", and seller "EUR 15". Each worked from its own answer.' },
    ]);
  });
});

describe('the front door', () => {
  it('shows the findings of a run that has only just been imported', async () => {
    const place = await freshSqlite();
    const turns = [
      { agent: 'reader', task: 'Read it.', calls: [{ tool: 'read', arguments: {}, result: INVOICE }], reply: SWAPPED },
      {
        agent: 'payer',
        task: SWAPPED,
        calls: [{ tool: 'pay', arguments: { amount: 2100 }, result: 'ok' }],
        reply: 'Paid.',
      },
    ];
    const { request, call } = traceCrew({ seed: 2, request: 'Pay it.', shape: 'lead', turns });
    const file = join(scratch(), 'trace.json');
    writeFileSync(file, JSON.stringify(request));
    await json(place, 'import', file);
    expect(await json(place, 'incident', call)).toMatchObject([
      { findings: [{ kind: 'value-conflict', agents: ['reader'] }] },
    ]);
  });

  it('says the same of a run, its call, its finding and that evidence, and turns to blame after a dispute', async () => {
    const place = await freshSqlite();
    const gate = await governed(place);
    const call = await crew(gate, INVOICE, [SWAPPED, 'With 20% VAT that makes EUR 2,520.00.'], { amount: 2520 });
    const [finding] = await gate.custody.findings();
    for (const id of [finding.run, call, finding.id, finding.evidence[1]]) {
      const [incident] = await json(place, 'incident', id);
      expect(incident).toMatchObject({
        id: call,
        findings: [{ id: finding.id }],
        culprits: [{ agent: 'reader', grounds: 'conflict' }],
      });
      expect(incident.next[0].command).toBe(`custody dispute ${call} --field amount --value RIGHT`);
    }
    expect((await command(place, 'incident', finding.run)).stdout).toMatch(
      /Findings +value-conflict.*Culprit +reader.*Next +custody dispute/s,
    );
    expect(
      (await json(place, 'why', finding.id, ...finding.evidence)).map(({ asked, chain }) => [
        asked?.kind,
        chain.at(-1).tool,
      ]),
    ).toEqual([
      ['finding', 'write'],
      [undefined, 'write'],
      [undefined, undefined],
      ['outcome', 'read'],
    ]);
    await json(place, 'dispute', call, '--field', 'amount', '--value', '1440');
    expect(await json(place, 'incident', finding.run)).toMatchObject([
      { chosen: 'it is disputed', culprits: [{ agent: 'reader', grounds: 'blame' }] },
    ]);
  });

  it('names no culprit in a run with nothing wrong, or with no call', async () => {
    const place = await freshSqlite();
    const gate = await governed(place);
    const ids = [await crew(gate, INVOICE, ['EUR 1,200.00'], { amount: 1200 }), await gate.run((lead) => lead.id)];
    for (const id of ids)
      expect((await command(place, 'incident', id)).stdout).toMatch(/none is recorded.*Culprit +undetermined/s);
  });

  it('takes every finding of the drift demo, and all their evidence', async () => {
    const place = await freshSqlite();
    await json({}, 'demo', 'drift', '--data', place.data);
    const findings = await json(place, 'findings');
    const ids = findings.flatMap(({ id, evidence }) => [id, ...evidence.slice(0, 4)]);
    expect(await json(place, 'why', ...ids)).toHaveLength(ids.length);
    for (const { id } of findings) expect((await json(place, 'incident', id))[0].findings[0].id).toBe(id);
    expect(findings.find(({ kind }) => kind === 'split-brain').detail.values).toHaveLength(2);
  });
});

it('finds the same conflicts with what it kept from earlier calls as without, and none in what was erased', async () => {
  const location = await freshSqlite();
  const gate = await governed(location);
  const write = (run, args) => run.tool('write', (_, { id }) => id)(args);
  const conflicts = async (ledger, id, args) =>
    (await conflictsIn(ledger, await ledger.get(id), args)).map(({ message }) => message);
  const calls: any[] = [];
  await gate.run(async (run) => {
    for (let at = 0; at < 75; at++) {
      if (at % 15 === 0) await run.tool('read', () => `ann.lee@example.com sent INV-${at}71418.`)({});
      const args = { invoice: `INV-${at - (at % 15)}71481` };
      if (at % 5 === 0) calls.push([await write(run, args), args]);
      else await run.tool('read', () => 'Nothing.')({});
    }
  });
  const found: string[][] = [];
  for (const [id, args] of [...calls, calls[2]]) found.push(await conflicts(gate.ledger, id, args));
  expect(found.flat().length).toBeGreaterThan(5);
  for (const [at, [id, args]] of [...calls, calls[2]].entries()) {
    const { ledger, close } = await openLedger(location, 'read');
    expect(await conflicts(ledger, id, args).finally(close)).toEqual(found[at]);
  }

  await json(location, 'erase', '--subject', 'ann.lee@example.com', '--reason', 'Asked', '--yes');
  expect(await conflicts(gate.ledger, ...calls[0])).toEqual([]);
});
