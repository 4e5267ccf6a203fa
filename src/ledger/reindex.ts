import { CustodyError } from '../model/errors.js';
import { isKnownKind } from '../model/known-kinds.js';
import { type Checkpoint, parseCheckpoint } from '../proof/checkpoint.js';
import { Frontier } from '../proof/merkle.js';
import { isSignedBy, parseVerifierKey } from '../proof/note.js';
import { sameBytes } from '../proof/primitives.js';
import { KeyChain } from '../proof/rotation.js';
import type { LockedTables } from '../store/locked-tables.js';
import { tampered } from './decode.js';
import { internalsOf } from './internals.js';
import { extend } from './key-chain.js';
import type { Ledger } from './ledger.js';
import { storedSize } from './pages.js';
import { projections } from './projections.js';
import { talliesOf } from './tallies.js';
import { growTree } from './tree.js';

export interface Rebuilt {
  readonly entries: number;
  readonly postings: number;
}

/** Rebuilds the index, its tallies and the tree from the entries, in one transaction. A refusal changes nothing. */
export function reindex(ledger: Ledger): Promise<Rebuilt> {
  return internalsOf(ledger).store.write(async (tables) => {
    const checkpoint = await latestCheckpoint(tables);
    const keys = new KeyChain(parseVerifierKey(ledger.genesis.key));
    const size = await storedSize(tables);
    const frontier = new Frontier();
    await tables.clearDerived();
    let postings = await rebuild(ledger, tables, frontier, keys, Math.min(checkpoint.size, size));
    if (!isSignedBy(checkpoint.note, keys.current)) throw noCheckpoint();
    if (frontier.size !== checkpoint.size || !sameBytes(frontier.root(), checkpoint.root)) {
      throw tampered('Nothing was rebuilt, because the entries do not match the latest checkpoint');
    }
    postings += await rebuild(ledger, tables, frontier, keys, size);
    return { entries: size, postings };
  });
}

async function latestCheckpoint(tables: LockedTables): Promise<Checkpoint> {
  const stored = await tables.latestCheckpoint();
  try {
    return parseCheckpoint(stored?.note ?? '');
  } catch {
    throw noCheckpoint();
  }
}

function noCheckpoint(): CustodyError {
  return tampered('Nothing was rebuilt, because the latest checkpoint is missing or damaged');
}

/** Takes the tree and the keys up to `end`, and gives the number of postings written. */
async function rebuild(
  { indexer }: Ledger,
  tables: LockedTables,
  frontier: Frontier,
  keys: KeyChain,
  end: number,
): Promise<number> {
  let written = 0;
  for await (const batch of projections(tables, indexer, frontier.size, end)) {
    const unknown = batch.find(({ entry }) => !isKnownKind(entry.kind));
    if (unknown) {
      const message = `Entry ${unknown.row.seq} is of a kind that this Custody cannot index. Upgrade Custody.`;
      throw new CustodyError('newer-format', message);
    }
    extend(
      keys,
      batch.map(({ entry }) => entry),
    );
    const postings = batch.flatMap((projection) => projection.postings);
    const rows = batch.map(({ row }) => row);
    await tables.insert({ postings, tallies: talliesOf(batch), nodes: growTree(frontier, rows) });
    written += postings.length;
  }
  if (frontier.size < end) throw tampered('Nothing was rebuilt, because entries are missing');
  return written;
}
