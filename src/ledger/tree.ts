import {
  type Frontier,
  type Hash,
  leafHash,
  nodeHash,
  rootOf,
  type Subtree,
  subtreesOf,
  type TreeNode,
} from '../proof/merkle.js';
import { utf8 } from '../proof/primitives.js';
import type { EntryRow, Tables } from '../store/tables.js';
import { tampered } from './decode.js';

/** Nodes below this level are not stored. Each is hashed again from at most eight entries. */
const LOWEST_STORED_LEVEL = 4;

/** Adds the entries to the tree, and gives those of the new nodes that a store keeps. */
export function growTree(frontier: Frontier, rows: readonly EntryRow[]): TreeNode[] {
  const nodes: TreeNode[] = [];
  const keep = (node: TreeNode): void => void (node.level >= LOWEST_STORED_LEVEL && nodes.push(node));
  for (const { bytes } of rows) frontier.push(leafHash(utf8(bytes)), keep);
  return nodes;
}

/** The hashes of complete subtrees of a tenant's tree, in the order asked. */
export async function subtreeHashes(tables: Tables, subtrees: readonly Subtree[]): Promise<Hash[]> {
  const stored = await tables.nodeHashes(subtrees);
  const hashes: Hash[] = [];
  for (const [at, subtree] of subtrees.entries()) {
    const hash = subtree.level < LOWEST_STORED_LEVEL ? await fromEntries(tables, subtree) : stored[at];
    if (!hash) throw tampered(`Part of the tree is missing from entry ${subtree.index * 2 ** subtree.level} on`);
    hashes.push(hash);
  }
  return hashes;
}

/** The root over the leaves from `start` up to, and without, `end`. */
export async function rangeHash(tables: Tables, start: number, end: number): Promise<Hash> {
  return rootOf(await subtreeHashes(tables, subtreesOf(start, end)));
}

async function fromEntries(tables: Tables, { level, index }: Subtree): Promise<Hash | undefined> {
  const width = 2 ** level;
  const rows = await tables.entriesBetween(index * width, (index + 1) * width);
  return rows.length === width ? hashOf(rows.map(({ bytes }) => leafHash(utf8(bytes)))) : undefined;
}

function hashOf(leaves: readonly Hash[]): Hash {
  const half = leaves.length / 2;
  return half < 1 ? (leaves[0] as Hash) : nodeHash(hashOf(leaves.slice(0, half)), hashOf(leaves.slice(half)));
}
