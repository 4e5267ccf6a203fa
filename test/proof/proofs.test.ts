import { createHash, randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Prover } from '../../src/ledger/prover.js';
import { leafHash } from '../../src/proof/merkle.js';
import { sha256 } from '../../src/proof/primitives.js';
import { consistencyRanges, inclusionRanges, provesConsistency, provesInclusion } from '../../src/proof/proofs.js';
import { onBothStores } from '../support/stores.js';
import { appendReplies, open } from './fixtures.js';

// The slow twin: the three recursive definitions of RFC 6962, section 2.1.
const hash = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();
const split = (list) => 2 ** Math.ceil(Math.log2(list.length) - 1);
const halves = (list) => [list.slice(0, split(list)), list.slice(split(list))];
const treeHash = (list) =>
  list.length === 1 ? hash(Buffer.of(0), list[0]) : hash(Buffer.of(1), ...halves(list).map(treeHash));

function path(m, list) {
  if (list.length === 1) return [];
  const [left, right] = halves(list);
  return m < left.length ? [...path(m, left), treeHash(right)] : [...path(m - left.length, right), treeHash(left)];
}

function subproof(m, list, isWhole = true) {
  if (m === list.length) return isWhole ? [] : [treeHash(list)];
  const [left, right] = halves(list);
  if (m <= left.length) return [...subproof(m, left, isWhole), treeHash(right)];
  return [...subproof(m - left.length, right, false), treeHash(left)];
}

const treeOf = (list) => ({ size: list.length, root: treeHash(list) });

const damagesOf = (proof) => [
  [...proof, randomBytes(32)],
  ...proof.map((_, at) => proof.toSpliced(at, 1)),
  ...proof.map((_, at) => proof.with(at, randomBytes(32))),
];

onBothStores('proofs', (fresh) => {
  it('equal those of the RFC, verify, and fail when damaged', async () => {
    const ledger = await open(await fresh());
    await appendReplies(ledger, 299);
    const { tables } = ledger.store;
    const all = (await tables.entriesBetween(0, 300)).map(({ bytes }) => Buffer.from(bytes));
    const places = fc.integer({ min: 1, max: 300 }).chain((size) => fc.tuple(fc.constant(size), fc.nat(size - 1)));
    await fc.assert(
      fc.asyncProperty(places, async ([size, seq]) => {
        const list = all.slice(0, size);
        const [tree, old, leaf] = [treeOf(list), treeOf(list.slice(0, seq + 1)), leafHash(list[seq])];
        const prover = new Prover(tables, size);
        const [inclusion, consistency] = [await prover.inclusion(seq), await prover.consistency(old.size)];
        expect(inclusion).toEqual(path(seq, list));
        expect(consistency).toEqual(subproof(old.size, list));
        expect(provesInclusion(inclusion, leaf, seq, tree)).toBe(true);
        expect(provesInclusion(inclusion, leaf, seq + 1, tree)).toBe(false);
        expect(provesConsistency(consistency, old, tree)).toBe(true);
        expect(provesConsistency(consistency, { ...old, root: randomBytes(32) }, tree)).toBe(false);
        expect(damagesOf(inclusion).filter((proof) => provesInclusion(proof, leaf, seq, tree))).toEqual([]);
        expect(damagesOf(consistency).filter((proof) => provesConsistency(proof, old, tree))).toEqual([]);
      }),
    );
  });
});

it('finds the ranges of trees past 32 bits', () => {
  expect(inclusionRanges(2 ** 40, 2 ** 40 + 1)).toEqual([{ start: 0, end: 2 ** 40 }]);
  expect(consistencyRanges(2 ** 40, 2 ** 52)).toHaveLength(12);
});

it.each([0, 65_503, 65_504, 65_505, 200_000])('hashes 32 and %i bytes as one message', (length) => {
  const parts = [randomBytes(32), randomBytes(length)];
  expect(sha256(...parts)).toEqual(hash(...parts));
});
