import { defineWorker } from 'agent-custody';
import type { z } from 'zod';
import { books, entry, type Items, inOrder, inPeriod, items, type Matched, matched, type Row } from '../books.js';
import { amountsOf, figuresIn, tiesOut } from '../tie-out.js';

const input = books.pick({ bank: true, policy: true }).extend({ entries: items(entry) });

/** How long a payment with no reference may take to reach the bank. */
const CLEARING_DAYS = 5;
const DAY_MS = 86_400_000;

type Described = Pick<Row, 'date' | 'reference' | 'description' | 'amount'>;

/** Surest first. Each gives the keys under which an entry looks for a bank row, and those under which one is found. */
const RULES: readonly Record<'wants' | 'offers', (row: Described) => string[]>[] = [
  {
    wants: (row) => referenceOf(row).map((reference) => `${reference} ${row.amount}`),
    offers: (row) => referencesIn(row).map((reference) => `${reference} ${row.amount}`),
  },
  { wants: referenceOf, offers: referencesIn },
  {
    wants: ({ date, amount }) => daysAround(date).map((day) => `${day} ${amount}`),
    offers: ({ date, amount }) => [`${Date.parse(date) / DAY_MS} ${amount}`],
  },
];

export function matchEntries({ entries, bank, policy }: z.infer<typeof input>): Items<Matched> {
  const free = new Set(inPeriod(bank, policy));
  const pairs = new Map<string, Row>();
  for (const { wants, offers } of RULES) {
    const take = shelve(free, offers);
    for (const [id, one] of inOrder(entries).filter(([id]) => !pairs.has(id))) {
      const row = take(wants({ ...one, amount: one.booked }));
      if (row) pairs.set(id, row);
    }
  }
  const booked = inOrder(entries).map(([id, one]) => [
    id,
    { ...one, banked: pairs.get(id)?.amount ?? null, bankRow: pairs.get(id)?.id ?? null },
  ]);
  const unbooked = [...free].map(({ id, date, reference, description, amount }) => [
    id,
    { date, reference, description, booked: null, banked: amount, bankRow: id },
  ]);
  return Object.fromEntries([...booked, ...unbooked]);
}

/** Gives a function that takes from `free` the earliest row under the first key that still has one. */
function shelve(free: Set<Row>, offers: (row: Row) => string[]): (keys: readonly string[]) => Row | undefined {
  const shelves = new Map<string, Row[]>();
  for (const row of [...free].reverse()) {
    for (const key of offers(row)) (shelves.get(key) ?? shelves.set(key, []).get(key))?.push(row);
  }
  return (keys) => {
    for (const shelf of keys.map((key) => shelves.get(key) ?? [])) {
      for (let row = shelf.pop(); row; row = shelf.pop()) if (free.delete(row)) return row;
    }
    return undefined;
  };
}

function referenceOf({ reference }: Described): string[] {
  return telling([reference]);
}

/** Banks often give the reference only as a word of the description. */
function referencesIn({ reference, description }: Described): string[] {
  return telling([reference, ...description.split(' ')]);
}

/** A reference such as "DD" or "1" says what kind of payment it is, not which. */
function telling(references: readonly string[]): string[] {
  const bare = references.map((text) =>
    text
      .toUpperCase()
      .replaceAll(/[^\p{L}\p{N}]/gu, '')
      .replace(/^0+/, ''),
  );
  return bare.filter((text) => text.length >= 3 && /\d/.test(text));
}

/** Nearest first. */
function daysAround(date: string): number[] {
  const day = Date.parse(date) / DAY_MS;
  return Array.from({ length: CLEARING_DAYS + 1 }, (_, apart) => [day + apart, day - apart]).flat();
}

export const match = defineWorker({
  agent: 'matcher',
  version: '1',
  description: 'Matches the entries against the bank statement',
  input,
  output: items(matched),
  run: matchEntries,
  check: ({ entries, bank, policy }, output) =>
    tiesOut(output, { ...figuresIn(entries), banked: amountsOf(bank, policy) }, policy),
});
