import { z } from 'zod';
import type { Ledger } from '../ledger/ledger.js';
import { findRun } from '../steps/find.js';
import type { FindingFilter } from '../watch/listing.js';
import { name, reference } from './fields.js';

export const findingFilter = z.strictObject({
  run: reference.optional(),
  kind: name.optional(),
  agent: name.optional(),
  open: z.boolean().optional().describe('Only those that nobody has acknowledged.'),
  halting: z.boolean().optional().describe('Only those that suspended an agent or halted a run.'),
});

export async function findingFilterOf(
  ledger: Ledger,
  { run, ...rest }: z.output<typeof findingFilter>,
): Promise<FindingFilter> {
  return { ...rest, run: run && (await findRun(ledger, run)) };
}
