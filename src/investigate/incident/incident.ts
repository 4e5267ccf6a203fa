import type { Contract } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Explanation, Source } from '../../origins/origin.js';
import { sourceOf } from '../../origins/source.js';
import { type Lineage, Lineages } from '../../steps/lineage.js';
import type { Step } from '../../steps/step.js';
import { ToolTraits } from '../../steps/tool-traits.js';
import { exposureOf } from '../exposure/exposure.js';
import { why } from '../why.js';
import { firstStop, gatesAmong } from './gates.js';
import { overviewOf } from './overview.js';
import type { Incident, Overview, Sent } from './report.js';
import { subjectOf } from './subject.js';

/** What went wrong in a run, with how its call in question came about, and where a contract would have stopped it. */
export async function incidentOf(
  ledger: Ledger,
  id: string,
  proposed: Contract | undefined,
): Promise<Incident | Overview> {
  const subject = await subjectOf(ledger, id, proposed);
  const entry = subject.call;
  if (!entry) return overviewOf(ledger, subject);
  const explanation = await why(ledger, entry.id);
  const { chain, unsearched = [] } = explanation;
  const traits = await ToolTraits.in(ledger, proposed);
  const source = await sourceOf(ledger, traits, entry, explanation);
  const sent = await sentIn(ledger, traits, explanation, source);
  const start = source ?? chain.find(({ kind }) => kind !== 'gap');
  const readBack = source?.carriers.filter(({ kind, id }) => kind === 'action' && !source.changes?.includes(id));
  const exposure = await exposureOf(ledger, start?.id as Id, { proposed, readBack: readBack?.map(({ id }) => id) });

  const origins = [...(source ? [source, ...source.carriers] : []), ...sent];
  const messages = origins.flatMap(({ evidence }) => evidence.flatMap(({ through = [] }) => through));
  const needed = await withChains(ledger, [entry.id, ...origins.map((origin) => origin.id), ...messages]);
  const { gates, assumptions } = await gatesAmong(ledger, needed, proposed);
  const action = chain.at(-1) as Step;
  return {
    ...(await overviewOf(ledger, subject, { action, explanation, source, traits })),
    ...{ id: entry.id, action, chain, source, sent, exposure, gates },
    stop: firstStop(gates)?.step.id,
    caveats: [...assumptions, ...unsearched.map((words) => `Not searched for origins: ${words}.`)],
  };
}

async function sentIn(
  ledger: Ledger,
  traits: ToolTraits,
  { origins, arguments: args }: Explanation,
  source: Source | undefined,
): Promise<Sent[]> {
  const causes = new Set([source, ...(source?.carriers ?? [])].map((origin) => origin?.id));
  const explaining = new Set(args.map(({ origin }) => origin));
  const sent: Sent[] = [];
  for (const origin of origins) {
    const isData = ['action', 'fact', 'state-write'].includes(origin.kind) && origin.strength !== 'weak';
    if (!isData || causes.has(origin.id) || !explaining.has(origin.id)) continue;
    const entry = (await ledger.get(origin.id)) as Entry<'action' | 'fact' | 'state-write'>;
    const { dataClasses = [] } = isKind(entry, 'action') ? await traits.of(entry) : entry.body;
    sent.push({ ...origin, dataClasses });
  }
  return sent;
}

/** The steps with all their ancestors, since refusing any of those would have kept a step from happening. */
async function withChains(ledger: Ledger, ids: readonly Id[]): Promise<Id[]> {
  const needed = new Set<Id>();
  for (const lineage of await new Lineages(ledger).of(await ledger.getAll([...new Set(ids)]))) {
    for (let at: Lineage | undefined = lineage; at && !needed.has(at.entry.id); at = at.above) needed.add(at.entry.id);
  }
  return [...needed];
}
