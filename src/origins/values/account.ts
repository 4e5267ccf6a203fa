// Where a value came from, given what its author had seen. This folder is pure: values in, an account out.
//
//   accountFor(fieldValue(480000, 'cents'), [{ values: valuesIn('Invoice 1042 for 4,800.00 USD') }])
//   → { how: 'derived', working: 4,800.00 × 100, chance: 0.002 }
import { type Derivation, derive, fitFor } from './derive.js';
import { affinity, chanceOf, chanceOfAmount, miscopy, roundest, type Slip, slipsBehind } from './likeness.js';
import { isSameValue, type Value } from './read.js';
import { type Sight, type Terms, termsOf } from './terms.js';
import type { Working } from './working.js';

export type Account =
  | { readonly how: 'copied'; readonly from: Value }
  /** `chance` estimates how often an unrelated value would be explained as well as this. */
  | { readonly how: 'derived'; readonly working: Working; readonly chance: number }
  /** With `slip`, the value looks like a miscopy of `nearest`, and is not merely the closest to it. */
  | { readonly how: 'unsupported'; readonly nearest?: Value; readonly slip?: string };

/** Arithmetic that chance would match more often than this explains nothing. */
export const MOST_CHANCE = 0.2;
/** About this share of all workings gives an amount of the right order at all. */
const IN_RANGE = 0.1;

/** Identifiers are compared as `valuesIn` reads them. To find one in any spelling, add `spellingsIn` to the sight. */
export function accountFor(value: Value, oldestFirst: readonly Sight[]): Account {
  const from = oldestFirst.flatMap(({ values }) => values).findLast((seen) => isSameValue(seen, value));
  if (from) return { how: 'copied', from };
  const terms = termsOf(oldestFirst);
  const [best] = derive(value, terms, fitFor(value));
  const [slip] = slipsFor(value, terms, 1).filter(({ working }) => 'value' in working);
  // A slip of the pen is rare, but less so than some arithmetic.
  const isSlipLikelier = slip && best && slip.likelihood / 20 > best.likelihood;
  if (best && !isSlipLikelier && coincidence(value, best) <= MOST_CHANCE) {
    return { how: 'derived', working: best.working, chance: coincidence(value, best) };
  }
  if (slip && 'value' in slip.working && coincidence(value, slip) <= MOST_CHANCE) {
    return { how: 'unsupported', nearest: slip.working.value, slip: slip.how };
  }
  return { how: 'unsupported', nearest: nearestTo(value, terms) };
}

export function coincidence(value: Value, { likelihood }: Pick<Derivation, 'likelihood'>): number {
  return Math.min(1, (IN_RANGE * chanceOf(value)) / likelihood);
}

/** What the author may have meant to write, if the value is a slip of the pen. Likeliest first. */
export function slipsFor(value: Value, terms: Terms, longest: number): (Derivation & Slip)[] {
  if (value.kind === 'identifier') {
    const slips = terms.values.flatMap(({ working, amount, share, value: seen }) => {
      const slip = seen?.kind !== 'date' && miscopy(value.key, seen?.key ?? '');
      return slip ? [{ working, amount, how: slip.how, likelihood: share * slip.likelihood }] : [];
    });
    return slips.sort((a, b) => b.likelihood - a.likelihood);
  }
  const grain = 1 / Math.min(value.step, value.unit?.name === 'cents' ? 1 : 0.01);
  const slips = new Map([...slipsBehind(value)].reverse().map(([amount, slip]) => [Math.round(amount * grain), slip]));
  slips.delete(Math.round(value.amount * grain));
  const slipTo = (amount: number): Slip | undefined => slips.get(Math.round(amount * grain));
  return derive(value, terms, (amount) => slipTo(amount)?.likelihood ?? 0, { longest, least: chanceOf(value) / 5 }).map(
    (derivation) => ({
      how: (slipTo(derivation.amount) as Slip).how,
      ...derivation,
    }),
  );
}

/** What the author may have been working out, if the value is merely off. A round error is likelier than another. */
export function missesFor(value: Value, terms: Terms): (Derivation & Slip)[] {
  const fit = (amount: number): number => {
    const off = Math.abs(amount - value.amount);
    if (value.kind === 'date') return off >= 1 && off <= 31 ? 0.1 / (2 + off) : 0;
    const size = off / Math.abs(amount);
    return off >= value.step && size <= 0.5
      ? Math.min(0.01, chanceOfAmount(roundest(off, Math.min(value.step, 0.01) / 2)))
      : 0;
  };
  const found = derive(value, terms, fit, { longest: 2, least: 1e-3 });
  return found.map((derivation) => ({ ...derivation, how: value.kind === 'date' ? 'miscounted' : 'miscalculated' }));
}

/** The closest in size, with a preference for one that is called the same thing. */
export function nearestTo(value: Value, { values }: Terms): Value | undefined {
  const distanceTo = (seen: Value): number => {
    if (value.kind === 'date') return Math.abs(seen.amount - value.amount) / 365;
    if (value.kind === 'number') {
      const powersOfTen = Math.abs(Math.log10(Math.abs(seen.amount / value.amount)));
      // An account number is not near an amount, though it be the only figure seen.
      return powersOfTen > 4 ? Number.NaN : powersOfTen;
    }
    return affinity(seen, value) > 0 ? Math.abs(seen.key.length - value.key.length) / value.key.length : Number.NaN;
  };
  const ranked = values
    .flatMap(({ value: seen }) =>
      seen?.kind === value.kind ? [{ seen, off: distanceTo(seen) - affinity(seen, value) }] : [],
    )
    .filter(({ off }) => Number.isFinite(off));
  return ranked.sort((a, b) => a.off - b.off)[0]?.seen;
}
