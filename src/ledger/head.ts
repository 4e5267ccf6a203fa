import { LRUCache } from 'lru-cache';
import type { Body, Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { isKnownKind } from '../model/known-kinds.js';
import { parseCheckpoint } from '../proof/checkpoint.js';
import { Frontier, subtreesOf } from '../proof/merkle.js';
import { isSignedBy } from '../proof/note.js';
import { sameBytes } from '../proof/primitives.js';
import type { EntryRow, Posting, Tables } from '../store/tables.js';
import { type ClockJump, lastClockJump } from './clock.js';
import { decodeEntry, readPayloads, tampered } from './decode.js';
import { type Indexer, ofKind } from './indexing.js';
import { storedKeyChain } from './key-chain.js';
import { checkedUnder } from './tallies.js';
import { growTree, subtreeHashes } from './tree.js';
import { Answers, type Fold } from './view.js';

/** With `max`, a cache would allocate all its room at once, and a head is made anew after each failed commit. */
const CACHED = { maxSize: 20_000, sizeCalculation: (): number => 1 };
const PAGE = 1000;

interface Folded<State = unknown> {
  readonly fold: Fold<State>;
  state: State;
}

/**
 * What a writer remembers of a ledger between transactions. It is used only under the write lock, brought up to
 * date each time the lock is taken, and thrown away when a transaction fails.
 */
export class Head {
  readonly frontier: Frontier;
  last: EntryRow | undefined;
  /** The time of the latest entry. */
  time = 0;
  /** The recorded jump that explains this machine's clock. Another machine's clock may need another. */
  clockJump: ClockJump | undefined;
  /** A kind that a newer Custody wrote. It might withdraw authority in a way that this one cannot see. */
  unknownKind: string | undefined;
  /** Why the ledger was stopped as damaged, when the lock was taken. */
  stop: string | undefined;
  readonly folds = new LRUCache<string, Folded>(CACHED);
  readonly entries = new LRUCache<Id, Entry>(CACHED);
  /** Undeclared names that have their `name` entry. */
  readonly names = new LRUCache<string, Id>(CACHED);
  readonly answers = new Answers();

  private constructor(frontier: Frontier) {
    this.frontier = frontier;
  }

  /** Starts from the latest checkpoint, so that the writer never signs a tree that departs from it. */
  static async atCheckpoint(tables: Tables, genesis: Body<'genesis'>): Promise<Head> {
    const stored = await tables.latestCheckpoint();
    const checkpoint = stored && parseCheckpoint(stored.note);
    const size = checkpoint?.size ?? 0;
    const head = new Head(new Frontier(size, await subtreeHashes(tables, subtreesOf(0, size))));
    const key = (await storedKeyChain(tables, genesis)).at(size);
    if (checkpoint && !(isSignedBy(checkpoint.note, key) && sameBytes(checkpoint.root, head.frontier.root()))) {
      throw tampered('The ledger does not match its latest checkpoint');
    }
    // An index and tallies that are both empty would agree.
    if (size > 0 && (await checkedUnder(tables, [ofKind('genesis')])).length === 0)
      throw tampered('The index is empty');
    head.unknownKind = await firstUnknownKind(tables);
    head.clockJump = await lastClockJump(tables);
    return head;
  }

  /** Takes in what other processes have appended, up to and with `last`. */
  async catchUp(tables: Tables, last: EntryRow, indexer: Indexer): Promise<void> {
    while (this.frontier.size <= last.seq) {
      const rows = await tables.entriesBetween(this.frontier.size, this.frontier.size + PAGE);
      if (rows.at(-1)?.seq !== this.frontier.size + rows.length - 1) {
        throw tampered(`Entries are missing after entry ${this.frontier.size - 1}`);
      }
      const entries = rows.map(decodeEntry);
      const payloads = this.folds.size > 0 ? await readPayloads(tables, entries, indexer.reads) : undefined;
      for (const entry of entries) this.apply(entry, payloads ? indexer.postings(entry, payloads.get(entry.seq)) : []);
      growTree(this.frontier, rows);
    }
    if (this.last?.seq !== last.seq) this.time = Math.max(this.time, decodeEntry(last).time);
    this.last = last;
  }

  apply(entry: Entry, postings: readonly Posting[]): void {
    this.time = Math.max(this.time, entry.time);
    if (!isKnownKind(entry.kind)) this.unknownKind ??= entry.kind;
    // An erasure takes earlier entries out from under the terms that their payloads gave.
    if (entry.kind === 'erasure') {
      this.folds.clear();
      this.names.clear();
    }
    for (const { term } of postings) {
      const folded = this.folds.peek(term);
      if (folded) folded.state = folded.fold.apply(folded.state, entry);
    }
  }
}

async function firstUnknownKind(tables: Tables): Promise<string | undefined> {
  for (let term = await tables.termAfter('k:'); term?.startsWith('k:'); term = await tables.termAfter(term)) {
    if (!isKnownKind(term.slice(2))) return term.slice(2);
  }
  return undefined;
}
