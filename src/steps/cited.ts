import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { entryMeant } from './find.js';
import { isStep, type StepEntry } from './index-steps.js';
import { type Lineage, Lineages } from './lineage.js';

/** What a user named, and the step that it belongs to. A finding about the ledger itself has none. */
export interface Cited {
  readonly named: Entry;
  readonly step?: StepEntry;
}

/** For a step, a finding, or any entry that a finding may cite, such as a tool's result or a read of shared state. */
export async function findCited(ledger: Ledger, text: string): Promise<Cited> {
  const named = await entryMeant(ledger, text);
  if (isStep(named)) return { named, step: named };
  const entries = named.kind === 'finding' ? await evidenceOf(ledger, named) : [named];
  const steps = (await new Lineages(ledger).of(entries)).flatMap((lineage) => stepAbove(lineage) ?? []);
  const run = named.run === undefined ? undefined : await ledger.get(named.run);
  const step = entries.find(isStep) ?? steps.at(-1) ?? (run && isStep(run) ? run : undefined);
  if (step || named.kind === 'finding') return { named, step };
  throw new CustodyError('not-found', `No step has the id "${text}". It is a ${named.kind} entry, outside any run.`);
}

/** In the order in which the finding cites it. */
export async function evidenceOf(ledger: Ledger, { causes = [] }: Entry): Promise<Entry[]> {
  return (await ledger.getAll(causes)).sort((a, b) => causes.indexOf(a.id) - causes.indexOf(b.id));
}

function stepAbove(lineage: Lineage): StepEntry | undefined {
  let at: Lineage | undefined = lineage;
  while (at && !isStep(at.entry)) at = at.above;
  return at?.entry as StepEntry | undefined;
}
