import { z } from 'zod';
import { money } from './money.js';

const described = { date: z.iso.date(), reference: z.string(), description: z.string() };

/** One transaction of either file. Money in is positive. */
export const row = z.object({ id: z.string(), line: z.int(), ...described, amount: money });

export const policy = z.object({
  /** YYYY-MM. Without one, every row counts. */
  period: z
    .string()
    .regex(/^\d{4}-(0[1-9]|1[0-2])$/, 'expected a month such as 2026-03')
    .optional(),
  /** A larger variance is explained, and goes to the controller. */
  threshold: money,
  /** A larger variance goes to the CFO. */
  escalation: money,
  /** How far the agents' figures may be from the files, in all, before the close is wrong. */
  tolerance: money,
});

/** The content of a close's trigger. */
export const books = z.object({ ledger: z.array(row), bank: z.array(row), policy });

// Each agent adds to the items that it is given. They are keyed by the id of their row, so a field's path names the row.
export const entry = z.object({ ...described, booked: money });
export const matched = z.object({
  ...described,
  booked: money.nullable(),
  banked: money.nullable(),
  bankRow: z.string().nullable(),
});
export const explained = matched.extend({ variance: money, explanation: z.string().nullable() });
export const routed = explained.extend({ approver: z.enum(['controller', 'cfo']).nullable() });

export type Row = z.infer<typeof row>;
export type Policy = z.infer<typeof policy>;
export type Books = z.infer<typeof books>;
export type Matched = z.infer<typeof matched>;
export type Explained = z.infer<typeof explained>;
export type Routed = z.infer<typeof routed>;
export type Items<Item> = Record<string, Item>;

export function items<Item extends z.ZodType>(item: Item): z.ZodRecord<z.ZodString, Item> {
  return z.record(z.string(), item);
}

export function mapItems<From, To>(given: Items<From>, change: (item: From) => To): Items<To> {
  return Object.fromEntries(Object.entries(given).map(([id, item]) => [id, change(item)]));
}

/** In the files' order, which a record's keys do not keep. */
export function inOrder<Item>(given: Items<Item>): [string, Item][] {
  return Object.entries(given).sort(
    ([a], [b]) => b.charCodeAt(0) - a.charCodeAt(0) || Number(a.slice(1)) - Number(b.slice(1)),
  );
}

export function inPeriod(rows: readonly Row[], { period = '' }: Policy): Row[] {
  return rows.filter(({ date }) => date.startsWith(period));
}

export const DEFAULT_POLICY: Policy = { threshold: '100.00', escalation: '10000.00', tolerance: '1.00' };
