import { shownName } from '../authority/people.js';
import { childOf } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, isKind, type Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import { isPassing } from './index-steps.js';
import { actorOf, type Lineage } from './lineage.js';

/** A `summary` leaves out bulky content. `results` adds what tools and delegates returned, and still no prompt. */
export type Detail = 'summary' | 'results' | 'full';

const SUMMARY_PAYLOADS = ['source', 'content', 'arguments', 'task', 'message'];

/** The payloads that each level shows. `full` shows all. */
export const PAYLOADS_SHOWN: Record<Detail, readonly string[] | undefined> = {
  summary: SUMMARY_PAYLOADS,
  results: [...SUMMARY_PAYLOADS, 'result', 'output'],
  full: undefined,
};

/** What describing a page of entries needs from the ledger, fetched in a few queries. */
export interface Material {
  payloadsOf(entry: Entry | undefined): Payloads;
  childrenOf(entry: Entry): readonly Entry[];
  spell(name: Name | undefined): string | undefined;
  /** The person who signed or settled. */
  signerOf(entry: Entry): string;
  readonly now: number;
}

/** The tool call by which a delegation or handoff was made, with nothing but plain spans in between. */
export function callAbove(above: Lineage | undefined): Entry<'action'> | undefined {
  let at = above;
  while (at?.entry.kind === 'span') at = at.above;
  return at && isKind(at.entry, 'action') ? at.entry : undefined;
}

/** A delegation that has no output of its own has its delegate's last reply. */
export function answerTo({ kind, payloads }: Entry, children: readonly Entry[]): Entry | undefined {
  return kind === 'delegation' && !payloads?.output ? children.findLast((child) => child.kind === 'reply') : undefined;
}

export async function gather(ledger: Ledger, lineages: readonly Lineage[], detail: Detail): Promise<Material> {
  const entries = lineages.map(({ entry }) => entry);
  const passes = lineages.filter(({ entry }) => isPassing(entry));
  const calls = passes.flatMap(({ above }) => callAbove(above) ?? []);
  const parents = entries.filter(
    ({ kind }) => detail === 'full' || kind === 'action' || (detail === 'results' && kind === 'delegation'),
  );
  const children = new Map(parents.map(({ id }): [Id, Entry[]] => [id, []]));
  for (const child of await ledger.under(parents.map(({ id }) => childOf(id))))
    children.get(child.parent as Id)?.push(child);

  const beneath = [...children.values()].flat();
  const outcomes = beneath.filter(({ kind }) => kind === 'outcome');
  const answers = parents.flatMap((entry) => answerTo(entry, children.get(entry.id) ?? []) ?? []);
  const signers = new Map<Id, string>();
  for (const { actor } of beneath)
    if (actor?.type === 'person' && !signers.has(actor.id)) signers.set(actor.id, await shownName(ledger, actor.id));
  const payloads = await ledger.payloads([...entries, ...calls, ...outcomes, ...answers], PAYLOADS_SHOWN[detail]);
  const disputes = beneath.filter(({ kind }) => kind === 'dispute');
  if (disputes.length > 0) for (const [seq, said] of await ledger.payloads(disputes)) payloads.set(seq, said);
  const agents = lineages.flatMap(({ agent, above }) => [agent, above?.agent]);
  const names = await ledger.spell(
    [...agents, ...[...entries, ...calls, ...beneath].flatMap(namesIn)].filter((name) => name !== undefined),
  );
  return {
    payloadsOf: (entry) => (entry && payloads.get(entry.seq)) ?? {},
    childrenOf: ({ id }) => children.get(id) ?? [],
    now: ledger.now,
    signerOf: ({ actor }) => signers.get(actor?.id ?? '') ?? '',
    spell: (name) => name && names.get(name),
  };
}

function namesIn(entry: Entry): (Name | undefined)[] {
  const actor = actorOf(entry, undefined);
  if (entry.kind === 'confirmation') return entry.body.checks;
  if (entry.kind === 'trigger') return [entry.body.channel];
  if (entry.kind === 'delegation') return [actor, ...(entry.body.tools ?? [])];
  if (entry.kind === 'decision') return [entry.body.type, entry.body.model, entry.body.promptVersion];
  return [actor, entry.kind === 'action' ? entry.body.tool : undefined];
}
