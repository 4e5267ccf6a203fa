import { childOf } from '../ledger/indexing.js';
import { everyEntry, type View } from '../ledger/view.js';
import { foldAction } from '../model/action.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Prepared } from './draft.js';

/** How a record stands to what an adapter recorded at first hand. */
export type Linked =
  /** The adapter has no such entry. The record now hangs from those that it has. */
  | { readonly as: 'new'; readonly prepared: Prepared }
  /** The adapter's entry, `twin`, stands for it. */
  | { readonly as: 'twin'; readonly prepared: Prepared; readonly twin: Entry }
  /** It opens a run or passes work on, which is the adapter's to record. What else it knows goes in a span. */
  | { readonly as: 'note'; readonly prepared: Prepared; readonly about: Entry };

export async function link(view: View, given: Prepared): Promise<Linked> {
  const { record, twins, links } = given;
  if (!twins) return { as: 'new', prepared: given };
  const [twin, parent] = [await firstHand(view, twins.own), await firstHand(view, twins.parent)];
  const causes = links.causes && [...links.causes];
  for (const [at, ids] of twins.causes.entries()) {
    const cause = await firstHand(view, ids);
    if (cause) causes?.splice(at, 1, cause.id);
  }
  const prepared = { ...given, links: { ...links, parent: parent?.id ?? links.parent, causes } };

  // The gate opened no run for a message that it refused.
  if (record.kind === 'trigger') return isKind(twin, 'trigger') ? note(prepared, twin) : { as: 'new', prepared };
  // The adapter records a delegation when the delegate starts, which may be after the call that asked for it is read.
  if ((record.kind === 'delegation' || record.kind === 'handoff') && isKind(parent, 'action')) {
    return note(prepared, parent);
  }
  const standIn = record.kind === 'outcome' && isKind(parent, 'action') ? await endOf(view, parent) : twin;
  return standIn ? { as: 'twin', prepared, twin: standIn } : { as: 'new', prepared };
}

async function firstHand(view: View, ids: readonly Id[]): Promise<Entry | undefined> {
  for (const id of ids) {
    const entry = await view.get(id);
    if (entry && entry.basis !== 'imported') return entry;
  }
  return undefined;
}

async function endOf(view: View, proposal: Entry<'action'>): Promise<Entry | undefined> {
  const { admission, ending } = foldAction(proposal, await view.fold(childOf(proposal.id), everyEntry));
  return ending ?? (!admission && proposal.body.verdict === 'denied' ? proposal : undefined);
}

function note({ record, id, links, payloads }: Prepared, about: Entry): Linked {
  const { key, actor, person, kind } = record;
  const { source, ...facts } = payloads;
  const tools = kind === 'delegation' ? record.tools : undefined;
  const prepared: Prepared = {
    record: { kind: 'span', key, actor, person },
    id,
    links: { parent: about.id, at: links.at },
    payloads: { source, name: kind, content: facts.content ?? { ...facts, tools } },
  };
  return { as: 'note', prepared, about };
}
