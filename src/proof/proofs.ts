// Inclusion and consistency proofs (RFC 6962, sections 2.1.1 and 2.1.2). A proof is the hashes of some ranges of
// leaves. Which ranges depends only on the sizes, so one description serves both the prover and the verifier.
import { type Hash, nodeHash, rootOf } from './merkle.js';
import { sameBytes } from './primitives.js';

/** The leaves from `start` up to, and without, `end`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

interface Tree {
  readonly size: number;
  readonly root: Hash;
}

const HASH_BYTES = 32;

export function inclusionRanges(index: number, size: number): Range[] {
  return descend(index, size, ({ start, end }) => end - start === 1).siblings;
}

/** For `0 < oldSize <= size`. */
export function consistencyRanges(oldSize: number, size: number): Range[] {
  const { reached, siblings } = descendToEnd(oldSize, size);
  // Where the old tree is itself a subtree of the new one, the verifier already has its hash.
  return reached.start === 0 ? siblings : [reached, ...siblings];
}

export function provesInclusion(proof: readonly Hash[], leaf: Hash, index: number, tree: Tree): boolean {
  if (!isCount(index) || !isCount(tree.size) || index >= tree.size) return false;
  const ranges = inclusionRanges(index, tree.size);
  if (!fits([leaf, ...proof], ranges.length + 1)) return false;
  const root = ranges.reduce((hash, { start }, at) => {
    const sibling = proof[at] as Hash;
    return start > index ? nodeHash(hash, sibling) : nodeHash(sibling, hash);
  }, leaf);
  return sameBytes(root, tree.root);
}

/** The root over the leaves before `index`, from a proof that `provesInclusion` has accepted. */
export function rootBefore(proof: readonly Hash[], index: number, size: number): Hash {
  const ranges = inclusionRanges(index, size);
  return rootOf(proof.filter((_, at) => (ranges[at] as Range).start < index).reverse());
}

/** Whether `tree` begins with all the leaves of `old`. An empty tree proves nothing, and is refused. */
export function provesConsistency(proof: readonly Hash[], old: Tree, tree: Tree): boolean {
  const root = provenOldRoot(proof, old, tree);
  return root !== undefined && sameBytes(root, old.root);
}

/** The root of the first `old.size` leaves of `tree`, if the proof shows it. Another than `old.root` proves a fork. */
export function provenOldRoot(proof: readonly Hash[], old: Tree, tree: Tree): Hash | undefined {
  if (!isCount(old.size) || !isCount(tree.size) || old.size === 0 || old.size > tree.size) return undefined;
  const { reached, siblings } = descendToEnd(old.size, tree.size);
  if (!fits(proof, siblings.length + (reached.start === 0 ? 0 : 1))) return undefined;
  const [shared, ...path] = reached.start === 0 ? [old.root, ...proof] : proof;
  let oldRoot = shared as Hash;
  let root = oldRoot;
  for (const [at, { start }] of siblings.entries()) {
    const sibling = path[at] as Hash;
    if (start < old.size) oldRoot = nodeHash(sibling, oldRoot);
    root = start < old.size ? nodeHash(sibling, root) : nodeHash(root, sibling);
  }
  return sameBytes(root, tree.root) ? oldRoot : undefined;
}

function descendToEnd(oldSize: number, size: number): ReturnType<typeof descend> {
  return descend(oldSize - 1, size, ({ end }) => end === oldSize);
}

/** Walks from the root towards a leaf. It gives the node where it stopped and those that it passed, lowest first. */
function descend(leaf: number, size: number, stopsAt: (node: Range) => boolean): { reached: Range; siblings: Range[] } {
  const siblings: Range[] = [];
  let reached = { start: 0, end: size };
  while (!stopsAt(reached)) {
    const { start, end } = reached;
    let width = 1;
    while (width * 2 < end - start) width *= 2;
    const left = { start, end: start + width };
    const right = { start: start + width, end };
    siblings.push(leaf < left.end ? right : left);
    reached = leaf < left.end ? left : right;
  }
  return { reached, siblings: siblings.reverse() };
}

function fits(hashes: readonly Hash[], count: number): boolean {
  return hashes.length === count && hashes.every((hash) => hash.length === HASH_BYTES);
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
