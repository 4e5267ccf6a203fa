import { CustodyError } from '../model/errors.js';
import { isKnownKind } from '../model/known-kinds.js';
import { parseCheckpoint } from '../proof/checkpoint.js';
import { Frontier } from '../proof/merkle.js';
import { isSignedBy } from '../proof/note.js';
import { sameBytes } from '../proof/primitives.js';
import type { LockedTables } from '../store/tables.js';
import { tampered } from './decode.js';
import type { Ledger } from './ledger.js';
import { storedSize } from './pages.js';
import { projections } from './projections.js';
import { growTree } from './tree.js';

/** Rebuilds the index and the tree from the entries, in one transaction. A refusal leaves both as they were. */
export function reindex(ledger: Ledger): Promise<{ entries: number; postings: number }> {
  return ledger.store.write(async (tables) => {
    const checkpoint = await latestCheckpoint(ledger, tables);
    const size = await storedSize(tables);
    const frontier = new Frontier();
    await tables.clearDerived();
    let postings = await rebuild(ledger, tables, frontier, Math.min(checkpoint.size, size));
    if (frontier.size !== checkpoint.size || !sameBytes(frontier.root(), checkpoint.root)) {
      throw tampered('Nothing was rebuilt, because the entries do not match the latest checkpoint');
    }
    postings += await rebuild(ledger, tables, frontier, size);
    return { entries: size, postings };
  });
}

async function latestCheckpoint(ledger: Ledger, tables: LockedTables): Promise<ReturnType<typeof parseCheckpoint>> {
  const { verifierKey } = ledger.keys;
  const stored = await tables.latestCheckpoint();
  try {
    const checkpoint = parseCheckpoint(stored?.note ?? '');
    if (isSignedBy(checkpoint.note, verifierKey)) return checkpoint;
  } catch {
    // Refused below, as any other checkpoint that the ledger did not sign.
  }
  throw tampered('Nothing was rebuilt, because the latest checkpoint is missing or damaged');
}

/** Takes the tree up to `end`, and gives the number of postings written. */
async function rebuild({ indexer }: Ledger, tables: LockedTables, frontier: Frontier, end: number): Promise<number> {
  let written = 0;
  for await (const batch of projections(tables, indexer, frontier.size, end)) {
    const unknown = batch.find(({ entry }) => !isKnownKind(entry.kind));
    if (unknown) {
      const message = `Entry ${unknown.row.seq} is of a kind that this Custody cannot index. Upgrade Custody.`;
      throw new CustodyError('newer-format', message);
    }
    const postings = batch.flatMap((projection) => projection.postings);
    const rows = batch.map(({ row }) => row);
    await tables.insert({ postings, nodes: growTree(frontier, rows) });
    written += postings.length;
  }
  if (frontier.size < end) throw tampered('Nothing was rebuilt, because entries are missing');
  return written;
}
