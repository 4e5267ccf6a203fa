import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { entriesOfRun } from '../../src/steps/run-entries.js';
import { verifyBundle } from '../../src/verify.js';
import { append, exported, open } from '../proof/fixtures.js';
import { scratch } from '../support/scratch.js';
import { damaged, misshapen, runs } from './damage.js';

const valuesIn = (text: string) =>
  text
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

it.each(['a ledger', 'one run'])(
  'a damaged bundle of %s passes only if its entries and content are unchanged',
  async (what) => {
    const ledger = await open({ data: scratch() });
    const { id } = await ledger.transact((transaction) => {
      const run = transaction.newId();
      return transaction.append({
        kind: 'trigger',
        id: run,
        run,
        basis: 'reported',
        body: {},
        payloads: { content: 'Pay.' },
      });
    });
    for (const run of [id, undefined, id])
      await append(ledger, { kind: 'reply', run, parent: run, payloads: { content: 'Paid.' } });
    const folder = await exported(
      ledger,
      what === 'one run' ? { run: { id, steps: () => entriesOfRun(ledger, id) } } : {},
    );
    const files = Object.fromEntries(
      readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]),
    );
    const verify = (given) =>
      verifyBundle((name) => (name in given ? [Buffer.from(given[name])] : undefined), { key: ledger.genesis.key });
    expect((await verify(files)).ok).toBe(true);

    const damages = Object.entries(files).flatMap(([name, text]) => {
      const asLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
      const values = name.endsWith('.jsonl') ? valuesIn(text) : name.endsWith('.json') ? [JSON.parse(text)] : undefined;
      const ways = values ? [damaged(text), misshapen(values).map(asLines)] : [damaged(text)];
      return ways.map((way) => way.map((changed) => ({ [name]: changed })));
    });
    const property = fc.asyncProperty(fc.oneof(...damages), async (change) => {
      const given = { ...files, ...change };
      const { ok, problems } = await verify(given).catch((error) => {
        expect(error.code).toBe('newer-format');
        return { ok: false, problems: [error] };
      });
      if (!ok) return void expect(problems).not.toEqual([]);
      for (const name of ['entries.jsonl', 'payloads.jsonl'])
        expect(valuesIn(given[name])).toEqual(valuesIn(files[name]));
    });
    await fc.assert(property, runs(600));
  },
);
