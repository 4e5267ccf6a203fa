import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { runWorkflow } from '../../src/index.js';
import { allOf, value } from '../../src/investigate/report/value.js';
import { custody, json } from '../support/cli.js';
import { CONTRACT, counting, governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite } from '../support/stores.js';
import * as crew from '../workflow/crew.js';
import { paymentsInEveryState } from './every-state.js';

const SAMPLE = fileURLToPath(new URL('../../samples/openclaw', import.meta.url));

/** The words on the page, with a bar wherever a cell or line ends. */
const read = (html) =>
  String(html)
    .replace(/^.*<body>/s, '')
    .replaceAll(/<\/?(span|i|strong)\b[^>]*>/g, '')
    .replaceAll(/(<[^>]+>\n?)+/g, '|')
    .replaceAll('&#39;', "'");

async function report(place, ...args: string[]) {
  const [{ out }] = await json(place, 'report', ...args, '--out', join(scratch(), 'report.html'));
  return read(readFileSync(out, 'utf8'));
}

describe('a lay reader of a report', () => {
  it('is told what became of each payment and who answered it, and the totals agree', async () => {
    const location = await freshSqlite();
    const { ids } = await paymentsInEveryState(location);
    const truths = {
      paid: ['Approved by carol and dave', 'Carried out'],
      resigned: ['Approved by carol and dave|erin signed, to no effect', 'Carried out'],
      waiting: [
        'Not yet approved. It still needs 2 signatures from the role controller',
        'Waiting, and not carried out',
      ],
      half: [
        'Not yet approved. It still needs 1 signature from the role controller|carol',
        'Waiting, and not carried out',
      ],
      rejected: ['Rejected by dave|carol signed', 'Rejected by dave, and not carried out'],
      expired: ['Signed, but never let through|carol signed', 'Expired while it waited, and not carried out'],
    };
    const period = await report(location, '--tool', 'pay');
    for (const [payee, [approval, outcome]] of Object.entries(truths)) {
      const row = period.slice(period.indexOf(ids[payee]), period.indexOf(`|payee|${payee}|`));
      expect(row).toContain(`|${approval}`);
      expect(`${row}|`).toContain(`|${outcome}|`);
      const run = await report(location, ids[payee]);
      expect(run).toContain(`|Outcome|${outcome}|Approval|${approval}`);
      expect(run.split('Who approved or rejected')[1]).toContain(`|pay (call 2)|${approval}`);
      expect(/Called pay|The call of pay/.test(run), payee).toBe(outcome === 'Carried out');
    }
    expect(period).toContain(
      '|Totals|Carried out|2|Waiting, and not carried out|2|Rejected by a person|1|Expired while it waited|1|All calls|6' +
        '|Of those, approved by a person and let through|2|Of those, with an exception|4|',
    );
    for (const page of [period, await report(location, ids.paid)]) {
      expect(page).toContain('Yours, Bob|payee|paid|total|1440|recipient › account|GB33-4471-0092|');
      expect(page).toContain('|lines › 24|item Part 24 price 60 |');
    }
    expect(await report(location, '--tool', 'pay', '--until', '2001-01-01')).toContain('|All calls|0|');

    const rows: any[] = parse((await custody(location, 'actions', '--csv')).stdout, { bom: true, columns: true });
    expect(rows.filter(({ approvers }) => approvers).map(({ id, approvers }) => [id, approvers])).toEqual([
      [ids.paid, 'carol, dave'],
      [ids.resigned, 'carol, dave'],
    ]);
    expect((await custody(location, 'why', ids.rejected)).stdout).toMatch(/signed +by carol/);
  });

  it('is told in words why a call was refused', async () => {
    const location = await freshSqlite();
    const gate = await governed(location);
    await gate.run((run) =>
      run
        .tool(
          'made_up',
          counting(),
        )({})
        .catch(() => {}),
    );
    expect(await report(location, '--tool', 'made_up')).toContain(
      '|Refused because the contract does not name the tool, and not carried out|',
    );
  });

  it('is told that an imported payment was made, and that its approval is not known', async () => {
    const location = await freshSqlite();
    await json(location, 'import', SAMPLE);
    const page = await report(location, 'call_pay');
    expect(page).toContain(
      "|Outcome|Carried out|Not judged by Custody|Approval|Not known. This call was read from another system's log",
    );
    expect(page).toContain('|send_payment (call 4)|Not known.');
    expect(await report(location, '--tool', 'send_payment')).not.toContain('Nobody');
  });

  it('is not told that an observing gate cleared a payment', async () => {
    const location = await freshSqlite();
    const gate = await governed(location, { contract: `mode: observe\n${CONTRACT}` });
    await gate.run((run) => run.tool('pay', counting())({ total: 5 }));
    const page = await report(location, '--tool', 'pay');
    expect(page).toContain('|Nobody was asked, since Custody was set to stop nothing|Carried out|Would have been held');
    expect(page).toContain('let through|0|');
  });

  it('is told who rejected a plan', async () => {
    const location = await freshSqlite();
    const gate = await governed(location, { contract: crew.CONTRACT });
    const workflow = crew.chain({ first: crew.worker(counting()) }, {}, { approvers: ['controller'] });
    const opening = { person: 'alice', agent: 'planner', trigger: { content: 'go' } };
    const { run, waitingFor } = await runWorkflow(gate.custody, workflow, opening);
    expect(await report(location, run)).toContain('Plan 1 was held for approval, and has not gone ahead.');
    await json(location, 'reject', waitingFor[0].id, '--as', 'dave', '--reason', 'Too soon.');
    expect(await report(location, run)).toMatch(/Plan 1, rejected by dave.*Too soon.*Plan 1 was rejected by dave/s);
  });
});

describe('a value in a report', () => {
  it('keeps both ends of a long text, and says how much lies between', () => {
    expect(read(value(`Dear${'.'.repeat(5000)}Total 9`))).toMatch(
      /^\|Dear\.+ … 2,011 characters left out … \.+Total 9\|$/,
    );
  });

  it('is a table though it was logged as the text of its JSON, with long numbers whole', () => {
    expect(read(value('{"account": 12345678901234567890, "memo": null, "tags": []}'))).toBe(
      '|account|12345678901234567890|memo|no value|tags|empty|',
    );
    expect(read(value('{"to": "a", "to": "b"}'))).toMatch(/to.*a.*to.*b/);
  });

  it("keeps a field's name as text", () => {
    expect(String(value({ '<b>\u202e': [{ '<u>': '<s>' }] }))).not.toMatch(/<[bus]>|\u202e/);
  });

  it('says where it cuts a list, and still has the fields after it', () => {
    const items = (length) => Array.from({ length }, (_, at) => at);
    expect(read(value({ a: items(25), z: [7] }))).toContain('|a › 20|19|a|and 5 more items|z › 1|7|');
    expect(read(allOf({ a: items(9999), total: 1 }))).toMatch(/^\|total\|1\|.*\|a › 9999\|9998\|$/);
    expect(read(allOf({ a: items(10_000), total: 1 }))).toMatch(/\|9998\|…\|and more, past the 10,000 rows/);
  });
});
