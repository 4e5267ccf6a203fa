// A coding agent's hooks record its requests, delegations and replies at first hand, and its transcript holds them
// again. Joining the two puts all that only the transcript knows, such as the model's reasoning, into the hooked run.

import type { Ledger } from '../ledger/ledger.js';
import type { Json } from '../model/json.js';
import { groupedBy } from '../model/lists.js';
import { gatedAs, sourceIn } from '../steps/index-steps.js';
import type { PreparedRecord } from './draft.js';
import { isUnique } from './sighting.js';

type Pieces = readonly (readonly PreparedRecord[])[];

/** The same records, in which each that a hook has recorded names that entry as its original. */
export async function withHookedOriginals(ledger: Ledger, pieces: Pieces): Promise<Pieces> {
  const ids = new Set(pieces.flat().map(({ record }) => record.hookedAs));
  const terms = [...ids].filter(isUnique).map((id) => gatedAs(id, ledger.digest));
  const entries = terms.length > 0 ? await ledger.under(terms) : [];
  if (entries.length === 0) return pieces;
  const stored = await ledger.payloads(entries, ['source', 'content']);
  const byId = groupedBy(entries, ({ seq }) => sourceIn(stored.get(seq))?.id);

  const joined = (prepared: PreparedRecord): PreparedRecord => {
    const { record, payloads } = prepared;
    const original = byId
      .get(record.hookedAs)
      ?.find(({ kind, seq }) => kind === record.kind && agrees(payloads.content, stored.get(seq)?.content));
    return original ? { ...prepared, firstHandIds: { own: [original.id], parent: [], causes: [] } } : prepared;
  };
  return pieces.map((piece) => piece.map(joined));
}

/** A fork gives the requests that it copies the id of its own, so the words must agree too. A transcript adds attachments. */
function agrees(logged: Json | undefined, hooked: Json | undefined): boolean {
  return typeof hooked !== 'string' || (typeof logged === 'string' && logged.includes(hooked.trim()));
}
