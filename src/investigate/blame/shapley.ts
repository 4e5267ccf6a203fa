import { createHash } from 'node:crypto';

/** Up to this many steps, every coalition is counted. */
const COUNTED_STEPS = 16;
const SAMPLED_ORDERS = 4096;

export interface Shares {
  readonly shares: ReadonlyMap<string, number>;
  readonly isExact: boolean;
}

/**
 * Shapley values in the game that a coalition wins if it holds one of the sets: if the steps are corrected in a random
 * order, the chance that each is the one that completes a set. They add up to 1.
 */
export function shapleyShares(sets: readonly (readonly string[])[]): Shares {
  const steps = [...new Set(sets.flat())];
  const isSymmetric = sets.length === 1 || sets.every((set) => set.length === 1);
  const isExact = isSymmetric || steps.length <= COUNTED_STEPS;
  const numbered = sets.map((set) => set.map((step) => steps.indexOf(step)));
  const values = isSymmetric
    ? steps.map(() => 1 / steps.length)
    : (isExact ? counted : sampled)(steps.length, numbered);
  return { shares: new Map(steps.map((step, at) => [step, values[at] as number])), isExact };
}

function counted(count: number, sets: readonly number[][]): number[] {
  const masks = sets.map((set) => set.reduce((mask, step) => mask | (1 << step), 0));
  const coalitions = Array.from({ length: 2 ** count }, (_, coalition) => coalition);
  const wins = coalitions.map((coalition) => masks.some((mask) => (coalition & mask) === mask));
  const losing = coalitions.filter((coalition) => !wins[coalition]);
  return Array.from({ length: count }, (_, step) => {
    const completed = losing.filter((coalition) => wins[coalition | (1 << step)]);
    const orders = completed.map(sizeOf).map((size) => factorial(size) * factorial(count - size - 1));
    return orders.reduce((sum, some) => sum + some, 0) / factorial(count);
  });
}

function sizeOf(coalition: number): number {
  return coalition === 0 ? 0 : (coalition & 1) + sizeOf(coalition >> 1);
}

function factorial(n: number): number {
  return n < 2 ? 1 : n * factorial(n - 1);
}

/** The orders come from a hash, so the same sets always get the same estimate. */
function sampled(count: number, sets: readonly number[][]): number[] {
  const shares = Array.from({ length: count }, () => 0);
  for (let order = 0; order < SAMPLED_ORDERS; order++) {
    const bytes = createHash('shake128', { outputLength: 6 * count })
      .update(String(order))
      .digest();
    const times = shares.map((_, step) => bytes.readUIntBE(6 * step, 6));
    const completed = Math.min(...sets.map((set) => Math.max(...set.map((step) => times[step] as number))));
    (shares[times.indexOf(completed)] as number) += 1 / SAMPLED_ORDERS;
  }
  return shares;
}
