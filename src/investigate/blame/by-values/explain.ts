import { coincidence, MOST_CHANCE, missesFor, slipsFor } from '../../../origins/values/account.js';
import { type Derivation, derive, fitFor } from '../../../origins/values/derive.js';
import { affinity, chanceOf, chanceOfAmount, factorFrom, roundest } from '../../../origins/values/likeness.js';
import { isSameValue, type Value } from '../../../origins/values/read.js';
import { type Sight, type Terms, termsOf } from '../../../origins/values/terms.js';
import { combined, evaluate, operandsOf, type Working } from '../../../origins/values/working.js';
import { isAlike, ODDS, responsibility } from './odds.js';
import { isByAgent, isWord, type Transcript } from './transcript.js';

/** One way in which a value may have come about. */
export interface Way {
  /**
   * - `supported`: it is what `working` gives.
   * - `slip`: its author meant `working`, and wrote something else.
   * - `mispick`: it is supported, but its author should have used `working`.
   * - `unexplained`: nothing found gives it. A `working` supposes a factor or a term that the record does not hold.
   */
  readonly how: 'source' | 'supported' | 'slip' | 'mispick' | 'unexplained';
  readonly working?: Working;
  /** It depends on the working's operands, in a way that cannot be worked again. */
  readonly isOpaque?: boolean;
  /** Those of one value add up to 1. */
  readonly odds: number;
  /** The kind of slip, in words. */
  readonly slip?: string;
}

const KEPT = { derivations: 4, slips: 8, mispicks: 6, supposed: 5, siblings: 24, odds: 1e-5 };

/** Finds the ways in which each value of a run may have come about, once for each. */
export class Explainer {
  readonly transcript: Transcript;
  readonly #ways = new Map<Value, Way[]>();
  readonly #direct = new Map<Value, Derivation[]>();
  readonly #leaves = new Set<Value>();

  constructor(transcript: Transcript) {
    this.transcript = transcript;
  }

  /** Likeliest first. */
  waysOf(value: Value): readonly Way[] {
    let ways = this.#ways.get(value);
    if (!ways) {
      const all = isByAgent(this.transcript.holderOf(value)) ? this.#ofAgent(value) : this.#ofSource(value);
      const sum = all.reduce((sum, { odds }) => sum + odds, 0);
      ways = all
        .map((way) => ({ ...way, odds: way.odds / sum }))
        .filter(
          ({ odds, how, working }) =>
            odds >= KEPT.odds || (how === 'unexplained' && !working && odds >= KEPT.odds ** 2),
        )
        .sort((a, b) => b.odds - a.odds);
      this.#ways.set(value, ways);
    }
    return ways;
  }

  /** Whether its author's inputs give it, by more than chance. */
  isSupported(value: Value): boolean {
    return this.waysOf(value).reduce((sum, { how, odds }) => sum + (how === 'supported' ? odds : 0), 0) > 0.5;
  }

  /** An author tends to quote the figures that it used, and to keep their names. */
  termsFor(value: Value, sights: readonly Sight[]): Terms {
    const quoted = new Set(this.transcript.valuesOf(this.transcript.holderOf(value)).map(({ key }) => key));
    quoted.delete(value.key);
    return termsOf(sights, (seen) => (quoted.has(seen.key) ? 3 : 1) * (1 + 2 * affinity(seen, value)));
  }

  /** Only what the record shows that its author saw, unless the record has a gap there. */
  recordedSights(value: Value): Sight[] {
    const inputs = this.transcript.inputsOf(this.transcript.holderOf(value));
    const recorded = inputs.filter(({ isUnrecorded }) => !isUnrecorded);
    const isWhole =
      recorded.some(({ values }) => values.length > 0) &&
      !recorded.some(({ message }) => this.transcript.isGap(message));
    return isWhole ? recorded : [...inputs];
  }

  #ofAgent(value: Value): Way[] {
    const inputs = this.transcript.inputsOf(this.transcript.holderOf(value));
    const direct = this.#fromInputs(value);
    const isPlain = isTelling(value, direct);
    const siblings = isPlain ? [] : this.#siblingsOf(value);
    const terms = this.termsFor(value, [...inputs, { values: siblings, weight: 2 }]);
    const supported = (siblings.length > 0 ? derive(value, terms, fitFor(value)) : direct).slice(0, KEPT.derivations);
    const ways = supported.map(({ working, likelihood }): Way => ({ how: 'supported', working, odds: likelihood }));
    const [best] = supported;
    if (best && isPlain) ways.push(...this.#mispicks(value, best));
    if (best && isWord(value)) return [...ways, ...this.#judgements(value, terms, best)];
    if (best && 'value' in best.working && !isSmall(value)) return ways;
    const slips =
      best && 'value' in best.working
        ? []
        : [...slipsFor(value, terms, 3), ...missesFor(value, terms)]
            .filter(({ amount }) => !this.#isAlsoRead(value, amount))
            .sort((a, b) => b.likelihood - a.likelihood);
    for (const { working, likelihood, how } of slips.slice(0, KEPT.slips)) {
      ways.push({ how: 'slip', working, slip: how, odds: ODDS.slip * likelihood });
    }
    const unknown = ODDS.unknown * (isCommonKnowledge(value) ? 4 : 1);
    return [
      ...ways,
      { how: 'unexplained', odds: (unknown * chanceOf(value)) / 2 },
      ...this.#supposed(value, terms, ODDS.unknown),
    ];
  }

  #fromInputs(value: Value): Derivation[] {
    let found = this.#direct.get(value);
    if (!found) {
      const terms = this.termsFor(value, this.transcript.inputsOf(this.transcript.holderOf(value)));
      const isRecorded = this.recordedSights(value).some(({ values }) =>
        values.some((seen) => isSameValue(seen, value)),
      );
      const copies = terms.values
        .filter((term) => isSameValue(term.value as Value, value))
        .map(({ working, amount, share }) => ({ working, amount, likelihood: share / 2 }));
      // What stands in the inputs was copied, however else it might be worked out, unless it is small.
      found =
        value.kind === 'identifier' || (isRecorded && !isSmall(value)) ? copies : derive(value, terms, fitFor(value));
      this.#direct.set(value, found);
    }
    return found;
  }

  /** The steps of its working that an author wrote down. None of them can rest on this value in turn. */
  #siblingsOf(value: Value): Value[] {
    const all = this.transcript.valuesOf(this.transcript.holderOf(value));
    const place = all.includes(value) ? all.indexOf(value) : all.length;
    const first = Math.max(0, place - KEPT.siblings);
    return all.slice(first, place + KEPT.siblings).filter((other, at) => {
      if (other.kind === 'identifier' || other.isDoubtful || isSameValue(other, value)) return false;
      if (other.path === value.path && other.start < value.end && other.end > value.start) return false;
      const direct = this.#fromInputs(other);
      const isCopy = direct[0] && 'value' in direct[0].working;
      return !isCopy && (first + at < place || isTelling(other, direct));
    });
  }

  /** Whoever wrote 1.200 for 1,200 made no slip, though a reader may take it for 1.2. */
  #isAlsoRead(value: Value, amount: number): boolean {
    return this.transcript
      .valuesOf(this.transcript.holderOf(value))
      .some((other) => other.path === value.path && other.start === value.start && other.amount === amount);
  }

  /** What else an author might have been meant to take. They let a second fault be found beside a first. */
  #mispicks(value: Value, { working: used, likelihood }: Derivation): Way[] {
    const { values, totals } = this.termsFor(value, this.recordedSights(value));
    const picks = 'value' in used ? values.filter((term) => isAlike(term.value as Value, value)).slice(0, 12) : [];
    const sums =
      value.kind === 'number' && (!('operation' in used) || used.operation === 'plus') ? totals.slice(0, 6) : [];
    return [
      ...picks,
      ...sums.filter(({ amount }) => amount !== value.amount).map((sum) => ({ ...sum, share: sum.share / 3 })),
    ]
      .map(({ working, share }): Way => {
        const odds = (likelihood * ODDS.slip * share * responsibility(this.transcript, value, used, working)) / 2;
        return { how: 'mispick', working, odds };
      })
      .sort((a, b) => b.odds - a.odds)
      .slice(0, KEPT.mispicks);
  }

  /** An author may know a rate or a fee that is not in the record, or do something that is no arithmetic at all. */
  #supposed(value: Value, { values }: Terms, unknown: number): Way[] {
    const likeliest = values
      .toSorted((a, b) => b.share - a.share)
      .filter((term) => term.value && !term.value.isDoubtful)
      .slice(0, KEPT.supposed);
    const ways = likeliest.flatMap(({ working, amount, share, value: seen }): Way[] => {
      if (seen?.kind !== value.kind || value.kind === 'identifier' || amount === 0 || amount === value.amount)
        return [];
      const suppose = (operation: 'times' | 'plus', constant: number, odds: number): Way => ({
        how: 'unexplained',
        working: combined(working, operation, constant),
        odds:
          odds * unknown * share * Math.max(chanceOf(value), value.kind === 'number' ? chanceOfAmount(constant) : 0),
      });
      const factor = factorFrom(amount, value);
      const offset = suppose('plus', roundest(value.amount - amount, 1e-9), value.kind === 'date' ? 1 / 4 : 1 / 16);
      return value.kind === 'number' ? [offset, suppose('times', factor, 1 / 4)] : [offset];
    });
    const heard = likeliest.filter((term) => isByAgent(this.transcript.holderOf(term.value as Value)));
    if (heard.length === 0) return ways;
    // The working of an opaque way only lists what the value may rest on.
    const working = heard.map((term) => term.working).reduce((all, one) => combined(all, 'plus', one));
    const share = Math.min(
      1,
      heard.reduce((sum, term) => sum + term.share, 0),
    );
    return [...ways, { how: 'unexplained', working, isOpaque: true, odds: unknown * share * chanceOf(value) }];
  }

  /** An author that was offered "approve or reject" took its word from there, but chose it by a figure. */
  #judgements(value: Value, { values }: Terms, { working, likelihood }: Derivation): Way[] {
    const offer = this.transcript.holderOf(operandsOf(working)[0] as Value);
    if (
      offer.role === 'output' ||
      !this.transcript.valuesOf(offer).some((other) => isWord(other) && !isSameValue(other, value))
    )
      return [];
    return values
      .filter((term) => term.value?.kind !== 'identifier' && isByAgent(this.transcript.holderOf(term.value as Value)))
      .slice(0, KEPT.supposed)
      .map(({ working, share }) => ({ how: 'unexplained', working, isOpaque: true, odds: (likelihood * share) / 4 }));
  }

  #ofSource(value: Value): Way[] {
    const source: Way = { how: 'source', odds: chanceOf(value) };
    if (this.#leaves.has(value)) return [source];
    const { transcript } = this;
    const message = transcript.holderOf(value);
    const inputs = transcript.inputsOf(message);
    const repeated = inputs.flatMap((input) => transcript.mentions(input.message, value)[0] ?? []).at(-1);
    const original =
      repeated ?? (message.role === 'result' && chanceOf(value) < 1e-2 ? transcript.savedEarlier(value) : undefined);
    if (original) return [{ how: 'supported', working: { value: original }, odds: 1 }];
    if (message.role !== 'result') return [source];

    // A tool may calculate, with figures of its own that it gives back too, such as an exchange rate.
    const own = transcript.valuesOf(message).filter((other) => !isSameValue(other, value));
    const leaves = own.length > KEPT.siblings ? [] : own.map((other) => transcript.adopt({ ...other }, message));
    for (const leaf of leaves) this.#leaves.add(leaf);
    const worked = derive(value, termsOf([{ values: leaves, weight: 0.5 }, ...inputs]), fitFor(value))
      .filter(({ working }) => operandsOf(working).some((operand) => !this.#leaves.has(operand)))
      .slice(0, KEPT.derivations)
      .map(({ working, likelihood }): Way => ({ how: 'supported', working, odds: likelihood / 3 }));
    return [source, ...worked, ...this.#supposed(value, termsOf(inputs), 0.3)];
  }
}

function isTelling(value: Value, [best]: readonly Derivation[]): boolean {
  return best !== undefined && ('value' in best.working || coincidence(value, best) <= MOST_CHANCE / 10);
}

function isSmall({ kind, amount }: Value): boolean {
  return kind === 'number' && Number.isInteger(amount) && Math.abs(amount) < 100;
}

/** Rates and small counts are often an agent's own knowledge. */
export function isCommonKnowledge({ kind, unit, amount }: Value): boolean {
  return kind === 'number' && (unit?.name === '%' || (!unit && Math.abs(amount) < 100));
}

/** How far rounding may move what a working gives, judged by how far it did. */
export function roundingOf(value: Value, { how, working }: Way): number {
  if (!working || 'value' in working || value.kind !== 'number') return 0;
  const off = how === 'supported' ? Math.abs(evaluate(working) - value.amount) : 0;
  const least = value.unit?.name === 'cents' ? 0.5 : value.step >= 1 ? Math.min(0.5, Math.abs(value.amount) / 2000) : 0;
  const step = off < 1e-6 ? 0 : ([0.01, 0.1, 1, 5, 25, 50].find((step) => off <= step) ?? 500);
  return Math.max(0.0051, least, step);
}
