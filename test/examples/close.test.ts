import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { matchEntries } from '../../dist/examples/month-end-close/agents/match.js';
import * as code from '../../dist/examples/month-end-close/close.js';
import { stepsByReport, wrongItems } from '../../dist/examples/month-end-close/trial/attribution.js';
import { tampering } from '../../dist/examples/month-end-close/trial/faults.js';
import { closeOffline } from '../../dist/examples/month-end-close/trial/offline.js';
import { CONTRACT, closePair, drawPairs } from '../../dist/examples/month-end-close/trial/trial.js';
import { blame, openCustody } from '../../dist/index.js';
import { custody as cli, json } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite } from '../support/stores.js';

const EXAMPLE = 'examples/month-end-close';
const FILES = [`${EXAMPLE}/ledger.csv`, `${EXAMPLE}/bank.csv`];

const close = (...args) => spawnSync(process.execPath, [`dist/${EXAMPLE}/main.js`, ...args], { encoding: 'utf8' });
const agentsIn = ({ causes }) => causes.map(({ agent }) => agent).sort();
const faultyPairs = (seed, compound) => drawPairs(seed, compound).filter(({ faults }) => faults.length > 0);

async function opened() {
  const custody = await openCustody({ ...(await freshSqlite()), contract: CONTRACT });
  onTestFinished(() => custody.close());
  return custody;
}

describe("the close of a user's two files", () => {
  it('explains and routes each variance, and leaves a run that replays', async () => {
    const { data } = await freshSqlite();
    const { run, output } = JSON.parse(close(...FILES, '--data', data, '--json').stdout);
    const open = Object.values<any>(output).filter(({ variance }) => variance !== '0.00');
    expect(open.map(({ variance, approver, explanation }) => [variance, approver, explanation])).toEqual([
      ['-35.00', null, null],
      ['-360.00', 'controller', 'Digits transposed'],
      ['940.00', 'controller', 'Payment not yet cleared by the bank'],
      ['-15300.00', 'cfo', 'Deposit in transit'],
    ]);
    const module = ['--module', `dist/${EXAMPLE}/close.js`];
    expect(await json({ data }, 'blame', run, ...module)).toMatchObject([{ verdict: 'clean', causes: [] }]);
  });

  it('says which option settles an ambiguous date', () => {
    const [bank, data] = [join(scratch(), 'bank.csv'), join(scratch(), 'data')];
    writeFileSync(bank, 'Date,Amount\n03/04/2026,-3200.00\n');
    const { status, stderr } = close(FILES[0], bank, '--data', data);
    expect(status).toBe(2);
    expect(stderr).toContain('line 2 has "03/04/2026", which could be 2026-04-03 or 2026-03-04');
    expect(stderr).toContain('Add --bank-dates dmy or --bank-dates mdy.');
    expect(close(FILES[0], bank, '--data', data, '--bank-dates', 'mdy').stdout).toContain('1 of 8 items agree.');
  });

  it('matches each bank row once, the nearest in date, and never by a reference that only names a kind', () => {
    const entry = (date, booked) => ({ date, booked, reference: 'DD', description: '' });
    const row = (id, date, amount) => ({ id, date, amount, reference: 'DD', description: '' });
    const matched = matchEntries({
      entries: { L1: entry('2026-03-10', '5.00'), L2: entry('2026-03-10', '5.00'), L3: entry('2026-03-10', '9.00') },
      bank: [row('B1', '2026-03-14', '5.00'), row('B2', '2026-03-11', '5.00'), row('B3', '2026-03-16', '9.00')],
      policy: {},
    });
    const pairs = Object.entries<any>(matched).map(([id, { bankRow }]) => [id, bankRow]);
    expect(Object.fromEntries(pairs)).toEqual({ L1: 'B2', L2: 'B1', L3: null, B3: 'B3' });
  });
});

describe('custody demo close', () => {
  it.each([
    [[], 1],
    [['--compound'], 2],
  ])('with %j, plants faults that a new process finds from the ledger alone', async (flags, agents) => {
    const place = await freshSqlite();
    const pairs = await json({}, 'demo', 'close', '--seed', '7', '--data', place.data, ...flags);
    expect(pairs.map(Object.keys)).toEqual(Array(25).fill(['run', 'planted']));
    const faulty = pairs.filter(({ planted }) => planted.length > 0);
    expect(faulty.map(({ planted }) => new Set(planted).size)).toEqual(Array(5).fill(agents));
    for (const { run, planted } of [faulty[0], pairs.find((pair) => !faulty.includes(pair))]) {
      expect((await json(place, 'blame', run)).map(agentsIn)).toEqual([planted.toSorted()]);
    }
    const custody = await openCustody(place);
    onTestFinished(() => custody.close());
    for (const { run, planted } of pairs) expect(agentsIn(await blame(custody, run, code))).toEqual(planted.toSorted());
  });

  it('shows both loss rates, and what halting stops', async () => {
    const { stdout } = await cli({}, 'demo', 'close', '--seed', '0', '--halt');
    expect(stdout).toMatch(/From the final report alone +\d+% +\([1-5] of 5\)\n +From the ledger +0% +\(0 of 5\)/);
    expect(stdout).toContain('Without  5 wrong packages went out, and 0 were stopped');
    expect(stdout).toContain('With     0 wrong packages went out, and 5 were stopped');
  });
});

describe('the planted faults', () => {
  const seeds = Number(process.env.CUSTODY_CLOSE_SEEDS ?? 4);

  it.each([false, true])(
    `are all attributed from the ledger over ${seeds} seeds (compound: %s)`,
    async (compound) => {
      const custody = await opened();
      for (let seed = 100; seed < 100 + seeds; seed++) {
        for (const pair of faultyPairs(seed, compound)) {
          const { wrong } = await closePair(custody, pair, false);
          expect(
            wrong.map(({ byLedger }) => byLedger),
            `seed ${seed}`,
          ).toEqual(pair.faults.map(() => true));
        }
      }
    },
    3_000_000,
  );

  it.each([false, true])('are stopped by halting, and still blamed (compound: %s)', async (compound) => {
    const custody = await opened();
    for (const pair of faultyPairs(2, compound)) {
      const { run, planted, isOut } = await closePair(custody, pair, true);
      expect([isOut, agentsIn(await blame(custody, run, code))]).toEqual([false, planted.toSorted()]);
    }
  });

  it('each pass alone where they are compound', async () => {
    const custody = await opened();
    for (const { books, faults } of faultyPairs(3, true)) {
      for (const fault of faults) {
        const { run, isOut, wrong } = await closePair(custody, { books, faults: [fault] }, true);
        expect([isOut, wrong.length, (await blame(custody, run, code)).verdict]).toEqual([true, 1, 'clean']);
      }
    }
  });

  it('can be named from the final report only where one step alone could have made the item', () => {
    const [{ books }] = drawPairs(1, false);
    const [item] =
      Object.entries<any>(closeOffline(books)).find(([, { approver, booked }]) => approver && booked) ?? [];
    const suspects = (step, change) => {
      const report = closeOffline(books, tampering([{ step, item, change }]));
      expect(wrongItems(books, report)).toEqual([item]);
      return stepsByReport(books, report, item);
    };
    expect(suspects('route', { approver: null })).toEqual(['route']);
    expect(suspects('explain', { variance: '7777.77' })).toEqual(['explain', 'route']);
    expect(suspects('extract', { booked: '7777.77' })).toEqual(['extract', 'match', 'explain', 'route']);
  });

  it('leave the same record as a clean run, but for the outputs and what the checks made of them', async () => {
    const { embed } = await import('../../dist/client/embedded.js');
    const recordOf = async (pair) => {
      const place = await freshSqlite();
      const custody = await openCustody({ ...place, contract: CONTRACT });
      await closePair(custody, pair, false).finally(() => custody.close());
      const { host, close } = await embed(place, 'read');
      onTestFinished(close);
      const entries = (await host.ledger.between(1, await host.ledger.size())).filter(
        ({ kind, body }: any) => kind !== 'violation' && kind !== 'cursor' && body.type !== 'audit-failed',
      );
      const payloads = await host.ledger.payloads(entries);
      // Ids, keys and times differ between any two ledgers.
      const text = JSON.stringify(entries.map(({ kind, actor, body, seq }) => [kind, actor, body, payloads.get(seq)]));
      return text.replaceAll(/"#?([0-9a-z]{24}|[\w-]{43}|[\w-]{86})"|\b\d{13}\b/g, '0');
    };
    for (const compound of [false, true]) {
      const [pair] = faultyPairs(5, compound);
      const items = pair.faults.map(({ item }) => item).join('|');
      const masked = (text) => text.replaceAll(new RegExp(`"(${items})":\\{[^{}]*\\}`, 'g'), '"$1"');
      const [faulty, clean] = [await recordOf(pair), await recordOf({ ...pair, faults: [] })];
      expect(faulty).not.toBe(clean);
      expect(masked(faulty)).toBe(masked(clean));
    }
  });
});
