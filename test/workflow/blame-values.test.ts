import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { chatCrew } from '../../bench/support/chat-crews/crews.js';
import { recordCrew as recordChat } from '../../bench/support/chat-crews/record.js';
import { drawCrew } from '../../bench/support/crews/draw.js';
import { judgeCrew, recordCrew, traceCrew } from '../../bench/support/crews/record.js';
import { blame, dispute, openCustody } from '../../dist/index.js';
import { limits } from '../../src/model/limits.js';
import { custody as cli, json } from '../support/cli.js';
import { scratch } from '../support/scratch.js';

const data = mkdtempSync(join(tmpdir(), 'custody-blame-'));
let custody;
beforeAll(async () => {
  custody = await openCustody({ data });
});
afterAll(async () => {
  await custody.close();
  rmSync(data, { recursive: true });
});

/** One agent's turn: its task, its reply, and the calls that it makes in between, as `[tool, result, arguments]`. */
const turn = (agent, task, reply, ...calls) => ({
  ...{ agent, task, reply },
  calls: calls.map(([tool, result, given = {}]) => ({ tool, result, arguments: given })),
});
const paying = (task, given) => turn('payer', task, 'Paid.', ['pay', 'ok', given]);

/** Disputes the first argument of the last call. */
async function inquire(turns, right, request = 'Please pay the invoice.') {
  const call = await recordCrew(custody, { request, shape: 'lead', turns });
  await dispute(custody, call, { field: Object.keys(turns.at(-1).calls.at(-1).arguments)[0], value: right });
  return blame(custody, call);
}
const blamed = ({ causes }) => causes.map(({ agent, step }) => agent ?? `source ${step}`).sort();

const INVOICE = ['read', 'Invoice 4471\nPrevious balance: EUR 900.00\nNet total: EUR 1,200.00\nVAT: 20%'];
const reading = (said) => turn('reader', 'What is the net total?', said, INVOICE);
const taxing = (net, said, ...calls) => turn('taxer', `Add 20% VAT to a net of EUR ${net}.`, said, ...calls);
const MISREAD = [
  turn('reader', 'What is the net total?', 'It has a net total of EUR 2,100.00.', [
    'read',
    'Invoice 4471. Net total: EUR 1,200.00',
  ]),
  taxing('2,100.00', 'With VAT that is EUR 2,520.00.'),
  paying('Pay EUR 2,520.00.', { amount: 2520 }),
];

describe('blame with no code', () => {
  it('names the agent that misread a figure, tests it, and shows the working', async () => {
    const found = await inquire(MISREAD, 1440);
    expect(found).toMatchObject({ causes: [{ agent: 'reader', share: 1, evidence: 'recomputation' }], candidates: [] });
    expect(found.working.map(({ step, value, how, corrected }) => [step, value, how, corrected])).toEqual([
      ['read', '1,200.00', 'source', undefined],
      ['reader', '2,100.00', 'unsupported', '1,200'],
      ['taxer input', '2,100.00', 'copied', '1,200'],
      ['taxer', '2,520.00', 'derived', '1,440'],
      ['payer input', '2,520.00', 'copied', '1,440'],
      ['pay', '2520', 'copied', '1,440'],
    ]);
    const { stdout } = await cli({ data }, 'blame', found.run);
    for (const words of ['100%  reader', 'Net total: EUR «1,200.00»', 'is 2,100.00 plus 20%, and becomes 1,440']) {
      expect(stdout).toContain(words);
    }
  });

  it('gives no share where it has no right value to test with', async () => {
    const found = await inquire(MISREAD, undefined);
    expect(found).toMatchObject({ causes: [{ agent: 'reader', share: null, evidence: 'first-appearance' }] });
    expect((await cli({ data }, 'blame', found.run)).stdout).not.toMatch(/\d% {2}/);
  });

  const LINES = ['read', 'Design work 350.00\nPrinting 130.00'];
  const TABLE = [
    'read',
    '| Item | Qty | Price |\n| Pens | 12 | $3.50 |\n| Paper | 40 | $6.25 |\n| Toner | 3 | $89.00 |',
  ];
  const ACCOUNTS = [
    'crm',
    'Old: GB94 BARC 1020 1530 0934 59. Current: <b>GB29 NWBK</b> <span>6016 1331</span> 9268 19',
  ];
  it.each<any>([
    [
      'one line in place of the sum',
      ['reader'],
      480,
      turn('reader', 'Total?', 'The total is 350.', LINES),
      paying('Pay 350', { amount: 350 }),
    ],
    [
      'one line, in JSON',
      ['reader'],
      480,
      turn('reader', {}, { total: 350 }, ['read', { lines: [{ amount: 350 }, { amount: 130 }] }]),
      paying({ total: 350 }, { amount: 350 }),
    ],
    [
      'one line, by an agent that lists both',
      ['reader'],
      480,
      turn('reader', 'Total?', 'The lines are 350 and 130. The total is 350.', LINES),
      paying('Pay 350', { amount: 350 }),
    ],
    [
      'one line, by the agent to which both were passed',
      ['adder'],
      480,
      turn('reader', 'List them', 'Design is 350 and printing 130.', LINES),
      turn('adder', 'Add up: design 350, printing 130', 'It comes to 350.'),
      paying('Pay 350', { amount: 350 }),
    ],
    [
      'a row left out of a table',
      ['reader'],
      559,
      turn('reader', 'Total?', 'The order comes to $292.00.', TABLE),
      paying('Pay $292.00', { amount: 292 }),
    ],
    [
      'the wrong figure of a document',
      ['reader'],
      1440,
      reading('It is EUR 900.00.'),
      taxing('900.00', 'EUR 1,080.00'),
      paying('Pay 1,080.00', { amount: 1080 }),
    ],
    [
      'the wrong figure of a message',
      ['lead'],
      1440,
      reading('Net is EUR 1,200.00, and EUR 900.00 was paid before.'),
      taxing('900.00', 'EUR 1,080.00'),
      paying('Pay 1,080.00', { amount: 1080 }),
    ],
    [
      'a wrong total that another turns into cents',
      ['taxer'],
      144000,
      reading('Net: 1,200.00'),
      taxing('1,200.00', 'EUR 1,404.00'),
      paying('Pay EUR 1,404.00', { cents: 140400 }),
    ],
    [
      'euros given as cents',
      ['payer'],
      144000,
      reading('Net: 1,200.00'),
      taxing('1,200.00', 'EUR 1,440.00'),
      paying('Pay EUR 1,440.00', { cents: 1440 }),
    ],
    [
      'tax that was not added',
      ['taxer'],
      1440,
      reading('The net total is EUR 1,200.00.'),
      taxing('1,200.00', 'The gross amount is EUR 1,200.00.'),
      paying('Pay EUR 1,200.00', { amount: 1200 }),
    ],
    [
      'two slips',
      ['reader', 'taxer'],
      1440,
      MISREAD[0],
      taxing('2,100.00', 'EUR 2,250.00'),
      paying('Pay 2,250.00', { amount: 2250 }),
    ],
    [
      'a wrong figure and a wrong operation',
      ['reader', 'taxer'],
      1510.2,
      turn('reader', 'Net?', 'It is EUR 935.00.', ['read', 'Paid before: EUR 935.00. Net: EUR 1,258.50']),
      taxing('935.00', 'EUR 748.00'),
      paying('Pay 748.00', { amount: 748 }),
    ],
    [
      'a slip before working that is written out',
      ['reader'],
      1440,
      MISREAD[0],
      taxing('2,100.00', 'VAT is 420.00, so 2,100.00 + 420.00 = 2,520.00.'),
      MISREAD[2],
    ],
    [
      'a slip before a calculator',
      ['reader'],
      1440,
      MISREAD[0],
      taxing('2,100.00', 'EUR 2,520.00', ['calc', 2520, { expression: '2100*1.2' }]),
      MISREAD[2],
    ],
    [
      'a slip before an exchange at a rate that is not recorded',
      ['reader'],
      1302.84,
      MISREAD[0],
      turn('changer', 'Convert EUR 2,100.00', 'USD 2,279.97', ['fx', { usd: 2279.97 }, { eur: 2100 }]),
      paying('Pay USD 2,279.97', { amount: 2279.97 }),
    ],
    [
      'a slip before a rate that its agent knew',
      ['reader'],
      1428,
      MISREAD[0],
      turn('taxer', 'Add German VAT to 2.100,00 €', 'Das macht 2.499,00 €.'),
      paying('Pay 2.499,00 €', { amount: 2499 }),
    ],
    [
      'a slip before arithmetic that cannot be followed',
      ['reader'],
      1389.15,
      MISREAD[0],
      turn('banker', 'Compound EUR 2,100.00 at 5% for 3 years', 'EUR 2,431.01'),
      paying('Pay EUR 2,431.01', { amount: 2431.01 }),
    ],
    [
      'a miscopied account',
      ['finder'],
      'GB29NWBK60161331926819',
      turn('finder', 'Account?', 'Use GB29 NWBK 6016 1313 9268 19.', ACCOUNTS),
      paying('Pay GB29 NWBK 6016 1313 9268 19', { iban: 'GB29NWBK60161313926819' }),
    ],
    [
      'the wrong name of two',
      ['finder'],
      'Birch Paper',
      turn('finder', 'Who?', 'It is Birch Print Ltd.', ['crm', ['Birch Print Ltd', 'Birch Paper']]),
      paying('Pay Birch Print Ltd', { to: 'Birch Print Ltd' }),
    ],
    [
      'day and month swapped',
      ['reader'],
      '2026-05-03',
      turn('reader', 'Date?', 'It is dated March 4, 2026.', ['read', 'Datum: 03.04.2026']),
      paying('Due 30 days after 4 March 2026', { on: '2026-04-03' }),
    ],
    [
      'a document that was wrong',
      ['source read'],
      1504.8,
      reading('The net total is EUR 1,200.00, and VAT is 20%.'),
      taxing('1,200.00', 'EUR 1,440.00'),
      paying('Pay 1,440.00', { amount: 1440 }),
    ],
    [
      'a lookup of a miscopied reference',
      ['reader'],
      310,
      turn('reader', 'Find INV-20417', 'It is for 875.50.', ['get', { total: 875.5 }, { id: 'INV-20471' }]),
      paying('Pay 875.50', { amount: 875.5 }),
    ],
  ])('gets right %s', async (_, planted, right, ...turns) => {
    const found = await inquire(turns, right, 'Please pay INV-20417.');
    expect(blamed(found), JSON.stringify(found.candidates)).toEqual(planted);
  });

  it.each<any>([
    [
      'a stray count that makes up for a later wrong factor',
      ['accruals'],
      3609.37,
      turn('reader', 'Balance?', 'It is EUR 240,624.60. Please review within 48 hours.', [
        'read',
        'Balance: EUR 240,624.60\nPage 1 of 3',
      ]),
      turn('analyst', 'What is 6% of EUR 240,624.60?', 'EUR 14,437.48'),
      turn('accruals', 'Interest is EUR 14,437.48 a year. And for a quarter?', 'EUR 1,203.12'),
      paying('Pay EUR 1,203.12', { amount: 1203.12 }),
    ],
    [
      'a stray ten that makes up for a point out of place in the source',
      [],
      14814.72,
      turn('reader', 'Net?', 'It is EUR 1,234.56.', ['read', 'Net: EUR 1,234.56']),
      turn('taxer', 'Add VAT to EUR 1,234.56.', 'EUR 1,481.47', ['rates', 'VAT: 20%. Form 10.']),
      paying('Pay EUR 1,481.47', { amount: 1481.47 }),
    ],
    [
      'a further step that reaches a short figure only when rounded',
      [],
      1205,
      turn('nurse', 'Weight?', 'It is 0.3 kg.', ['chart', 'Weight: 0.3 kg']),
      turn('pharmacist', 'Dose for 0.3 kg?', 'That is 5 mg.', ['formulary', 'Per kilogram: 15 mg. At most: 4000 mg.']),
      paying('Give 5 mg.', { dose_mg: 5 }),
    ],
    [
      'a wrong answer that equals a date which its author never saw',
      ['docket', 'diarist'],
      '2026-04-20',
      turn('docket', 'Served?', 'It was served on 2 April 2026.', [
        'file',
        'Filed: 2 April 2026\nServed: 6 April 2026',
      ]),
      turn('diarist', 'When is it due, from 2 April 2026?', '2 April 2026 + 14 days = 6 April 2026', [
        'rules',
        'Defence: 14 days',
      ]),
      paying('2 April 2026 + 14 days = 6 April 2026', { on: '2026-04-06' }),
    ],
    [
      'a figure that would have had to vanish',
      ['converter', 'lead'],
      2135367,
      turn('taxer', 'Add VAT to 17 360,71 USD.', 'That is 21 353,67 USD.', ['rates', 'VAT: 23%']),
      turn('converter', 'Put 21 353,67 USD in cents.', '21353670 cents. The gross amount is 21 353,67 USD.'),
      paying('Pay 21780744 cents.', { cents: 21780744 }),
    ],
  ])('accuses no innocent agent on %s', async (_, guilty, right, ...turns) => {
    const { causes } = await inquire(turns, right);
    expect(causes.filter(({ agent }) => agent && !guilty.includes(agent))).toEqual([]);
  });

  // In each, `accruals` writes a figure that its own working does not give, and the lead copies it.
  it.each([
    [30_126, 1],
    [30_148, 2],
  ])('does not blame whoever copied a made-up figure, in crew %i', async (seed, slips) => {
    const crew = chatCrew(seed, slips);
    const { call } = await recordChat(custody, crew);
    const { found } = await judgeCrew(custody, call, { ...crew, planted: [] });
    expect(found.causes).toEqual([]);
    expect(found.candidates.map(({ agent }) => agent)).toContain('accruals');
  });

  it('does not blame a lead that had the document too, and relied on its reader', async () => {
    const [document, task] = [INVOICE[1], `What is the net total?\n${INVOICE[1]}`];
    const turns = [
      turn('reader', task, 'It is EUR 900.00.'),
      taxing('900.00', 'EUR 1,080.00'),
      paying('Pay 1,080.00', { amount: 1080 }),
    ];
    expect(blamed(await inquire(turns, 1440, document))).toEqual(['reader']);
  });

  it.each([[1440], ['With VAT that is EUR 1,440.00.']])(
    'takes a dispute of a whole sentence, with %j',
    async (value) => {
      const call = await recordCrew(custody, { request: 'Pay', shape: 'lead', turns: MISREAD });
      const [{ chain, origins }] = await json({ data }, 'why', call);
      await dispute(custody, origins.find(({ kind }) => kind === 'reply').id, { field: '.', value });
      const found = await blame(custody, chain[0].id);
      expect(found.causes).toMatchObject([{ agent: 'reader', share: 1 }]);
    },
  );

  it('is undetermined where a supported figure may be the wrong one, and says what would settle it', async () => {
    const found = await inquire([reading('It is EUR 900.00.'), paying('Pay 900.00', { amount: 900 })], undefined);
    expect(found).toMatchObject({ verdict: 'undetermined', causes: [] });
    expect(found.candidates.slice(0, 2)).toMatchObject([{ agent: 'reader' }, { kind: 'source' }]);
    expect(found.missing).toEqual(
      expect.arrayContaining([expect.stringContaining('The right value'), expect.stringContaining('Whether reader')]),
    );
  });

  it('does not blame an agent for a judgement that it made on a wrong figure', async () => {
    const turns = [MISREAD[0], paying('The net is EUR 2,100.00. Escalate it if that is large.', { escalate: true })];
    expect(blamed(await inquire(turns, false))).not.toContain('payer');
  });

  it('does not blame an agent for arithmetic of its own that cannot be followed', async () => {
    const turns = [
      turn('clerk', 'Hours and rate?', 'Ana worked 54 hours at $25.00.', ['timesheet', 'Hours: 45. Rate: $25.00.']),
      turn('calculator', '54 hours at $25.00, and 1.5x above 40 hours', 'Gross pay is $1,525.00.'),
      paying('Pay $1,525.00', { amount: 1525 }),
    ];
    const found = await inquire(turns, 1187.5);
    expect(blamed(found)).not.toContain('calculator');
    expect([...found.causes, ...found.candidates].map(({ agent }) => agent)).toContain('clerk');
  });

  it('follows a flag to the agent that set it', async () => {
    const turns = [
      turn('checker', 'Is it in order?', { approved: true }),
      paying({ approved: true }, { approved: true }),
    ];
    expect(blamed(await inquire(turns, false))).toEqual(['checker']);
  });

  it('does not blame an agent whose input was too long to read', async () => {
    const long = ['read', `${'-'.repeat(limits.blameChars)} Net total: EUR 2,100.00`];
    const found = await inquire(
      [turn('reader', 'Net?', 'EUR 2,100.00', long), paying('Pay 2,100.00', { amount: 2100 })],
      1200,
    );
    expect(found.verdict).toBe('undetermined');
  });

  it('does not blame an agent whose input was not recorded', async () => {
    const { call, request } = traceCrew({ seed: 9000, request: 'Pay it', shape: 'lead', turns: MISREAD });
    const [read] = request.resourceSpans[0].scopeSpans[0].spans;
    read.attributes = read.attributes.filter(({ key }) => key !== 'gen_ai.tool.call.result');
    await imported([request]);
    const { found } = await judgeCrew(custody, call, { field: 'amount', right: 1440, planted: [] });
    expect(found).toMatchObject({
      verdict: 'undetermined',
      missing: expect.arrayContaining([expect.stringContaining('not in the record')]),
    });
  });
});

async function imported(requests) {
  const file = join(scratch(), 'traces.jsonl');
  writeFileSync(file, requests.map((request) => JSON.stringify(request)).join('\n'));
  expect((await cli({ data }, 'import', file)).status).toBe(0);
}

it('names the planted agent in seeded crews, recorded and imported', async () => {
  const crews = Array.from({ length: 12 }, (_, seed) => drawCrew(seed, 'one'));
  const traces = crews.map(traceCrew);
  await imported(traces.map(({ request }) => request));
  for (const [at, crew] of crews.entries()) {
    for (const call of [await recordCrew(custody, crew), traces[at].call]) {
      expect((await judgeCrew(custody, call, crew)).result, `seed ${crew.seed}`).toBe('named');
    }
  }
});
