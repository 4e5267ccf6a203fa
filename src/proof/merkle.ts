// The Merkle tree of RFC 6962, section 2.1. Sizes go past 32 bits, so this file uses no bitwise operators.
import { sha256 } from './primitives.js';

export type Hash = Uint8Array;

/** The root of the complete subtree over the leaves from `index * 2^level` up to `(index + 1) * 2^level`. */
export interface Subtree {
  readonly level: number;
  readonly index: number;
}

export interface TreeNode extends Subtree {
  readonly hash: Hash;
}

const LEAF = Uint8Array.of(0);
const NODE = Uint8Array.of(1);

export function leafHash(entry: Uint8Array): Hash {
  return sha256(LEAF, entry);
}

export function nodeHash(left: Hash, right: Hash): Hash {
  return sha256(NODE, left, right);
}

/** The complete subtrees that cover the leaves from `start` up to `end`, largest first. */
export function subtreesOf(start: number, end: number): Subtree[] {
  const subtrees: Subtree[] = [];
  for (let at = start; at < end; ) {
    let level = 0;
    while (at % 2 ** (level + 1) === 0 && at + 2 ** (level + 1) <= end) level++;
    subtrees.push({ level, index: at / 2 ** level });
    at += 2 ** level;
  }
  return subtrees;
}

/** The root over the hashes of `subtreesOf` a range. */
export function rootOf(subtreeHashes: readonly Hash[]): Hash {
  return subtreeHashes.length === 0 ? sha256() : subtreeHashes.reduceRight((right, left) => nodeHash(left, right));
}

/** The right edge of a growing tree: enough to add leaves and to give the root, in logarithmic space. */
export class Frontier {
  #size: number;
  readonly #hashes: Hash[];

  /** `hashes` are those of `subtreesOf(0, size)`. */
  constructor(size = 0, hashes: readonly Hash[] = []) {
    this.#size = size;
    this.#hashes = [...hashes];
  }

  get size(): number {
    return this.#size;
  }

  /** `completed` hears of each subtree that the leaf completes, lowest first. */
  push(leaf: Hash, completed?: (node: TreeNode) => void): void {
    let hash = leaf;
    for (let level = 1, index = this.#size; index % 2 === 1; level++) {
      hash = nodeHash(this.#hashes.pop() as Hash, hash);
      index = (index - 1) / 2;
      completed?.({ level, index, hash });
    }
    this.#hashes.push(hash);
    this.#size++;
  }

  root(): Hash {
    return rootOf(this.#hashes);
  }
}
