/** Whether correcting exactly these steps mends the outcome. `spent` once the budget allows no more replays. */
export type TryCorrection = (corrected: readonly string[]) => Promise<'mended' | 'wrong' | 'inconclusive' | 'spent'>;

export interface MinimalSets {
  readonly sets: readonly (readonly string[])[];
  /** Whether every set that could be minimal was tried. */
  readonly isComplete: boolean;
}

/**
 * Every set that mends the outcome and holds no smaller one that does. Two faults can cancel, so a larger set may fail
 * where a smaller one mends: sets are tried by size, and none is skipped unless it holds one that has mended.
 */
export async function minimalSets(
  suspects: readonly string[],
  trial: TryCorrection,
  budget: number,
): Promise<MinimalSets> {
  // Where the budget may run out, one good answer is secured first.
  const secured = 2 ** suspects.length - 1 > budget ? await shrink(suspects, trial) : undefined;
  const sets: string[][] = [];
  const holdsFound = (set: readonly string[]): boolean =>
    sets.some((found) => found.every((step) => set.includes(step)));
  for (let failed: string[][] = [[]]; failed.length > 0; ) {
    const smaller = failed;
    failed = [];
    for (const set of extensions(smaller, suspects)) {
      if (holdsFound(set)) continue;
      const result = await trial(set);
      if (result === 'spent')
        return { sets: secured && !holdsFound(secured) ? [...sets, secured] : sets, isComplete: false };
      (result === 'mended' ? sets : failed).push(set);
    }
  }
  return { sets, isComplete: true };
}

/** Each set with one more suspect, later than all of its own, so that no set comes twice. */
function* extensions(sets: readonly string[][], suspects: readonly string[]): Generator<string[]> {
  for (const set of sets) {
    for (const suspect of suspects.slice(suspects.indexOf(set.at(-1) as string) + 1)) yield [...set, suspect];
  }
}

/** Corrects every suspect, then leaves out ever smaller runs of those that the mending does not need. */
async function shrink(suspects: readonly string[], trial: TryCorrection): Promise<string[] | undefined> {
  if ((await trial(suspects)) !== 'mended') return undefined;
  let kept = [...suspects];
  for (let size = kept.length; size > 1; ) {
    size = Math.ceil(size / 2);
    for (let at = 0; at < kept.length; ) {
      const rest = kept.toSpliced(at, size);
      if (rest.length > 0 && (await trial(rest)) === 'mended') kept = rest;
      else at += size;
    }
  }
  return kept;
}
