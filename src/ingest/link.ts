import { childOf } from '../ledger/indexing.js';
import { everyEntry, type View } from '../ledger/view.js';
import { foldAction } from '../model/action.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { PreparedRecord } from './draft.js';

/** Whether an adapter has already recorded, at first hand, what an imported record describes. */
type Linked =
  /** The adapter has no such entry. The record now hangs from those that it has. */
  | { readonly as: 'new'; readonly prepared: PreparedRecord }
  /** The adapter's entry, `original`, stands for it. */
  | { readonly as: 'original'; readonly prepared: PreparedRecord; readonly original: Entry }
  /** It opens a run or passes work on, which is the adapter's to record. What else it knows goes in a span. */
  | { readonly as: 'note'; readonly prepared: PreparedRecord; readonly about: Entry };

export async function link(view: View, given: PreparedRecord): Promise<Linked> {
  const { record, firstHandIds, links } = given;
  if (!firstHandIds) return { as: 'new', prepared: given };
  const [original, parent] = [await firstHand(view, firstHandIds.own), await firstHand(view, firstHandIds.parent)];
  const causes = links.causes && [...links.causes];
  for (const [at, ids] of firstHandIds.causes.entries()) {
    const cause = await firstHand(view, ids);
    if (cause) causes?.splice(at, 1, cause.id);
  }
  const prepared = { ...given, links: { ...links, parent: parent?.id ?? links.parent, causes } };

  // The gate opened no run for a message that it refused.
  if (record.kind === 'trigger')
    return isKind(original, 'trigger') ? note(prepared, original) : { as: 'new', prepared };
  if (record.hookedAs && isKind(original, 'delegation')) return note(prepared, original);
  // The adapter records a delegation when the delegate starts, which may be after the call that asked for it is read.
  if ((record.kind === 'delegation' || record.kind === 'handoff') && isKind(parent, 'action')) {
    return note(prepared, parent);
  }
  const standIn = record.kind === 'outcome' && isKind(parent, 'action') ? await endOf(view, parent) : original;
  return standIn ? { as: 'original', prepared, original: standIn } : { as: 'new', prepared };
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

function note({ record, id, links, payloads, place }: PreparedRecord, about: Entry): Linked {
  const { key, actor, person, kind } = record;
  const { source: logged, ...facts } = payloads;
  // An id that a hook was given must go on naming the hook's entry alone.
  const source = record.hookedAs && record.hookedAs === record.source?.id ? undefined : logged;
  const tools = kind === 'delegation' ? record.tools : undefined;
  const prepared: PreparedRecord = {
    record: { kind: 'span', key, actor, person },
    id,
    place,
    links: { parent: about.id, at: links.at },
    payloads: { source, name: kind, content: facts.content ?? { ...facts, tools } },
  };
  return { as: 'note', prepared, about };
}
