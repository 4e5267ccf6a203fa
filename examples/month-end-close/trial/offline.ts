import { explainVariances } from '../agents/explain.js';
import { extractEntries } from '../agents/extract.js';
import { matchEntries } from '../agents/match.js';
import { routeItems } from '../agents/route.js';
import type { Books, Items, Routed } from '../books.js';

export const STEPS = ['extract', 'match', 'explain', 'route'] as const;

export type StepName = (typeof STEPS)[number];

/** Changes a step's output on its way out. */
export type Tamper = <Item extends object>(step: StepName, output: Items<Item>) => Items<Item>;

/** The close's package, worked out with no ledger. */
export function closeOffline({ ledger, bank, policy }: Books, tamper: Tamper = (_, output) => output): Items<Routed> {
  const entries = tamper('extract', extractEntries({ ledger, policy }));
  const matched = tamper('match', matchEntries({ entries, bank, policy }));
  const explained = tamper('explain', explainVariances({ items: matched, policy }));
  return tamper('route', routeItems({ items: explained, policy }));
}
