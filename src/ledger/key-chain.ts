import { type Body, type Entry, isKind } from '../model/entry.js';
import { parseVerifierKey } from '../proof/note.js';
import { KeyChain } from '../proof/rotation.js';
import type { Tables } from '../store/tables.js';
import { tampered } from './decode.js';
import { ofKind } from './indexing.js';
import { checkedUnder } from './tallies.js';
import { everyEntry, type View } from './view.js';

const ROTATIONS = ofKind('key-rotation');

export async function keyChainOf(view: View, genesis: Body<'genesis'>): Promise<KeyChain> {
  return extend(new KeyChain(parseVerifierKey(genesis.key)), await view.fold(ROTATIONS, everyEntry));
}

export async function storedKeyChain(tables: Tables, genesis: Body<'genesis'>): Promise<KeyChain> {
  return extend(new KeyChain(parseVerifierKey(genesis.key)), await checkedUnder(tables, [ROTATIONS]));
}

/** Follows the rotations among the entries. */
export function extend(chain: KeyChain, entries: readonly Entry[]): KeyChain {
  for (const entry of entries) {
    if (isKind(entry, 'key-rotation') && !chain.follow(entry)) {
      throw tampered(`Entry ${entry.seq} changes the ledger's key without the signature of the key before`);
    }
  }
  return chain;
}
