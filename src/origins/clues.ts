import { fileUnder } from '../model/lists.js';
import type { Matches, TextRange } from './matcher.js';
import type { SoughtValue, Term } from './terms.js';

/** What one content explains of one argument. */
export interface Clue {
  readonly sought: SoughtValue;
  /** The most telling term that it holds, and where. */
  readonly term: Term;
  readonly ranges: readonly TextRange[];
  /** From 0 to 1: how unlikely it is that this much of the value is there by chance. */
  readonly specificity: number;
  /** The same, less the doubt that the value came from here and not from elsewhere. */
  readonly weight: number;
}

/** How much is left of a skeleton's worth as evidence, from 0 to 1. */
export type Credit = (skeleton: string) => number;

/** What a term can show, beside a whole value of its length. */
const WORTH = { whole: 1, identifier: 0.7, phrase: 0.3, word: 0.1, name: 0.7, operand: 0.8 };
/** No number of parts shows as much as the whole. */
const MOST_FOR_PARTS = 0.7;
/** A skeleton this long is as telling as any. */
const TELLING_LENGTH = 14;
/** Dates and times are long, and yet few are in use. */
const DATE = { pattern: /^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T ][\d:.+Z-]+)?$/, length: 7 };

/** Turns what was found in a content into one clue for each argument. */
export class Clues {
  readonly #owners = new Map<string, { sought: SoughtValue; term: Term }[]>();

  constructor(values: readonly SoughtValue[]) {
    for (const sought of values) {
      for (const term of sought.terms) fileUnder(this.#owners, term.skeleton, { sought, term });
    }
  }

  get skeletons(): ReadonlySet<string> {
    return new Set(this.#owners.keys());
  }

  /** Weightiest first. */
  in(matches: Matches, credit: Credit): Clue[] {
    const clues = new Map<SoughtValue, Clue[]>();
    for (const [skeleton, ranges] of matches) {
      const left = credit(skeleton);
      for (const { sought, term } of left > 0 ? (this.#owners.get(skeleton) ?? []) : []) {
        const specificity = specificityOf(term);
        fileUnder(clues, sought, { sought, term, ranges, specificity, weight: specificity * left });
      }
    }
    return [...clues.values()].map(combined).sort(byWeight);
  }
}

function specificityOf({ kind, skeleton, text, figure }: Term): number {
  if (kind === 'name') return WORTH.name;
  const written = kind === 'operand' ? text.replace(/\D/g, '') : skeleton;
  const length = figure?.kind === 'date' || DATE.pattern.test(text) ? DATE.length : written.length;
  return WORTH[kind] * Math.min(1, length / TELLING_LENGTH) ** 1.5;
}

function combined(clues: Clue[]): Clue {
  const whole = clues.find(({ term }) => term.kind === 'whole');
  if (whole) return whole;
  const [best] = clues.sort(byWeight) as [Clue];
  const together = (measure: 'specificity' | 'weight'): number =>
    Math.max(best[measure], MOST_FOR_PARTS * (1 - clues.reduce((rest, clue) => rest * (1 - clue[measure]), 1)));
  const telling =
    clues.find(({ term }) => term.kind === 'operand') ?? clues.find(({ term }) => term.kind !== 'word') ?? best;
  return { ...telling, specificity: together('specificity'), weight: together('weight') };
}

function byWeight(a: Clue, b: Clue): number {
  return b.weight - a.weight || b.term.skeleton.length - a.term.skeleton.length;
}

/** A stray word in common helps to choose between two origins, and does not make one. */
export function isEvidence({ term }: Clue): boolean {
  return term.kind !== 'word';
}
