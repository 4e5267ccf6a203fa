import { LRUCache } from 'lru-cache';
import { type Hash, subtreesOf } from '../proof/merkle.js';
import { consistencyRanges, inclusionRanges, type Range } from '../proof/proofs.js';
import type { Tables } from '../store/tables.js';
import { rangeHash, subtreeHashes } from './tree.js';

/** Makes proofs in the tree of a tenant's first `size` entries. */
export class Prover {
  readonly #tables: Tables;
  readonly #size: number;
  /** Neighbouring entries share most of their proofs. */
  readonly #hashes = new LRUCache<string, Hash>({ max: 1000 });

  constructor(tables: Tables, size: number) {
    this.#tables = tables;
    this.#size = size;
  }

  root(): Promise<Hash> {
    return rangeHash(this.#tables, 0, this.#size);
  }

  /** The hashes of the complete subtrees that make up the tree, largest first. */
  frontier(): Promise<Hash[]> {
    return subtreeHashes(this.#tables, subtreesOf(0, this.#size));
  }

  inclusion(seq: number): Promise<Hash[]> {
    return this.#hashesOf(inclusionRanges(this.#within(seq, 0), this.#size));
  }

  consistency(oldSize: number): Promise<Hash[]> {
    return this.#hashesOf(consistencyRanges(this.#within(oldSize, 1), this.#size));
  }

  #within(value: number, lowest: number): number {
    if (Number.isInteger(value) && value >= lowest && value < this.#size + lowest) return value;
    throw new RangeError(`${value} is outside a tree of ${this.#size} entries.`);
  }

  async #hashesOf(ranges: readonly Range[]): Promise<Hash[]> {
    const hashes: Hash[] = [];
    for (const { start, end } of ranges) {
      const hash = this.#hashes.get(`${start}-${end}`) ?? (await rangeHash(this.#tables, start, end));
      this.#hashes.set(`${start}-${end}`, hash);
      hashes.push(hash);
    }
    return hashes;
  }
}
