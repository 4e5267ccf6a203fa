import { defineWorker } from 'agent-custody';
import type { z } from 'zod';
import { books, entry, type Items, inPeriod, items } from '../books.js';
import { amountsOf, tiesOut } from '../tie-out.js';

const input = books.pick({ ledger: true, policy: true });

export function extractEntries({ ledger, policy }: z.infer<typeof input>): Items<z.infer<typeof entry>> {
  const entries = inPeriod(ledger, policy).map(({ id, date, reference, description, amount }) => [
    id,
    { date, reference, description, booked: amount },
  ]);
  return Object.fromEntries(entries);
}

export const extract = defineWorker({
  agent: 'extractor',
  version: '1',
  description: "Takes the period's entries from the general ledger",
  input,
  output: items(entry),
  run: extractEntries,
  check: ({ ledger, policy }, output) =>
    tiesOut(output, { booked: amountsOf(ledger, policy), banked: new Map() }, policy),
});
