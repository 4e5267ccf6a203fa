import { z } from 'zod';
import { shownName } from '../authority/people.js';
import { childOf, inRun, ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { RESPONSES } from '../model/findings.js';
import type { Id } from '../model/ids.js';
import { ERASED } from '../model/names.js';
import { type Infer, id, list, texts, time } from '../model/shapes.js';
import { spellOut } from './spelling.js';

/** What a detector concluded. */
export const finding = z
  .object({
    id,
    kind: z.string(),
    run: id.nullable(),
    evidence: list(id).describe('The entries that show it.'),
    agents: texts,
    message: z.string(),
    detail: z.record(z.string(), z.unknown()).describe('Its fields depend on the kind.'),
    response: z.enum(RESPONSES).describe('What Custody did about it.'),
    time,
    acknowledged: z.object({ person: z.string().nullable(), time, note: z.string().optional() }).optional(),
  })
  .meta({ id: 'Finding' });

export interface Finding extends Infer<typeof finding> {}

export interface FindingFilter {
  readonly run?: string;
  readonly kind?: string;
  readonly agent?: string;
  /** Only those that nobody has acknowledged. */
  readonly open?: boolean;
  /** Only those that suspended an agent or halted a run. */
  readonly halting?: boolean;
  /** Oldest first, unless told otherwise. */
  readonly order?: 'oldest' | 'newest';
}

/** From the finding `from` on. */
export async function* listFindings(ledger: Ledger, filter: FindingFilter, from?: Entry): AsyncGenerator<Finding> {
  for await (const page of findingEntries(ledger, filter, from)) yield* await describeFindings(ledger, page);
}

/** Pages of the entries that match. */
export async function* findingEntries(
  ledger: Ledger,
  { run, kind, agent, open, halting, order }: FindingFilter,
  from?: Entry,
): AsyncGenerator<Entry<'finding'>[]> {
  const [term, also] = run === undefined ? [ofKind('finding')] : [inRun(run), ofKind('finding')];
  const agents = agent === undefined ? undefined : ledger.namesFor(agent);
  const matches = (entry: Entry): entry is Entry<'finding'> =>
    entry.kind === 'finding' &&
    (!from || (order === 'newest' ? entry.seq <= from.seq : entry.seq >= from.seq)) &&
    (kind === undefined || entry.body.type === kind) &&
    (!agents || entry.body.agents.some((name) => agents.includes(name))) &&
    (!halting || entry.body.response !== 'notify');
  const edge = order === 'newest' ? { until: from?.time } : { since: from?.time };
  for await (const page of ledger.scan(term, { ...edge, order, also })) {
    const entries = page.filter(matches);
    const children = open ? await ledger.under(entries.map(({ id }) => childOf(id))) : [];
    const seen = new Set(children.flatMap((child) => (child.kind === 'acknowledgement' ? child.parent : [])));
    yield entries.filter(({ id }) => !seen.has(id));
  }
}

export async function findingsOfRun(ledger: Ledger, run: Id): Promise<Finding[]> {
  const findings: Finding[] = [];
  for await (const finding of listFindings(ledger, { run })) findings.push(finding);
  return findings;
}

export async function describeFindings(ledger: Ledger, entries: readonly Entry<'finding'>[]): Promise<Finding[]> {
  const payloads = await ledger.payloads(entries);
  const acknowledgements = await acknowledgementsOf(ledger, entries);
  const findings = entries.map(({ id, seq, run, causes = [], time, body: { type, agents, response } }) => {
    const { message = ERASED, detail = {} } = payloads.get(seq) ?? {};
    return {
      id,
      kind: type,
      run: run ?? null,
      evidence: causes,
      agents,
      message,
      detail,
      response,
      time: new Date(time),
    };
  });
  const spelled = (await spellOut(ledger, findings)) as unknown as Finding[];
  return spelled.map((finding) => ({ ...finding, acknowledged: acknowledgements.get(finding.id) }));
}

async function acknowledgementsOf(
  ledger: Ledger,
  findings: readonly Entry[],
): Promise<Map<Id, Finding['acknowledged']>> {
  const children = await ledger.under(findings.map(({ id }) => childOf(id)));
  const entries = children.filter(({ kind }) => kind === 'acknowledgement');
  const payloads = await ledger.payloads(entries);
  const byFinding = new Map<Id, Finding['acknowledged']>();
  for (const { parent, actor, time, seq } of entries) {
    byFinding.set(parent as Id, {
      person: actor?.type === 'person' ? await shownName(ledger, actor.id) : null,
      time: new Date(time).toISOString(),
      note: payloads.get(seq)?.note as string | undefined,
    });
  }
  return byFinding;
}
