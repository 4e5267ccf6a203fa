import Big from 'big.js';
import { type Books, DEFAULT_POLICY, type Row } from '../books.js';
import { spell } from '../money.js';
import type { Random } from './random.js';

const PERIOD = '2026-03';
const SUPPLIERS = ['Alder Freight', 'Birch Paper', 'Cedar Power', 'Elm Leasing', 'Hazel Catering'];
const CUSTOMERS = ['Larch Clinics', 'Maple Legal', 'Rowan Foods', 'Willow Press'];

type Transaction = Omit<Row, 'id' | 'line'>;

/** A made-up month: invoices that the bank shows too, one booked for another amount, one in transit, and a fee. */
export function generateBooks(random: Random): Books {
  const first = random.between(1000, 9000);
  const ledger = Array.from({ length: random.between(12, 20) }, (_, at) => invoice(random, first + at));
  const [inTransit, misbooked] = random.some(ledger, 2);
  const cleared = ledger
    .filter((one) => one !== inTransit)
    .map((one) => ({
      ...one,
      date: dayOf(Number(one.date.slice(-2)) + random.between(0, 3)),
      amount: one === misbooked ? spell(fromCents(random.between(15_000, 90_000)).plus(one.amount)) : one.amount,
    }));
  const fee = {
    date: dayOf(31),
    reference: '',
    description: 'Account fee',
    amount: spell(fromCents(-random.between(1500, 25_000))),
  };
  return {
    ledger: rowsOf('L', ledger),
    bank: rowsOf('B', [...cleared, fee]),
    policy: { ...DEFAULT_POLICY, period: PERIOD },
  };
}

function invoice(random: Random, number: number): Transaction {
  const isReceipt = random.between(0, 2) === 0;
  return {
    date: dayOf(random.between(1, 28)),
    reference: `INV-${number}`,
    description: random.one(isReceipt ? CUSTOMERS : SUPPLIERS),
    amount: spell(fromCents(random.between(20_000, 1_500_000) * (isReceipt ? 1 : -1))),
  };
}

function rowsOf(prefix: string, transactions: readonly Transaction[]): Row[] {
  const sorted = transactions.toSorted((a, b) => Date.parse(a.date) - Date.parse(b.date));
  return sorted.map((one, at) => ({ id: `${prefix}${at + 1}`, line: at + 2, ...one }));
}

function dayOf(day: number): string {
  return `${PERIOD}-${String(day).padStart(2, '0')}`;
}

export function fromCents(cents: number): Big {
  return new Big(cents).div(100);
}
