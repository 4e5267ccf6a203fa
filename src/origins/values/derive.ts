// The search for arithmetic that gives a value. Each working has a likelihood: the chance that an agent with these
// figures before it does just that. The likelihoods of all workings add up to about 1, so the more figures there are
// and the longer a working is, the less a match counts, and the search stops where a match would show nothing.
import { chanceOf } from './likeness.js';
import type { Value } from './read.js';
import type { Term, Terms } from './terms.js';
import { combined, OPERATIONS, type Operation, operandsOf, type Working } from './working.js';

export interface Derivation {
  readonly working: Working;
  readonly likelihood: number;
  /** What it gives, before any rounding. */
  readonly amount: number;
}

/** From 0 to 1: how well an amount answers what is sought. */
export type Fit = (amount: number) => number;

/** By the number of terms: the likelihood of all such workings together, and the terms that are tried. */
const LENGTHS = [
  { likelihood: 0.5, terms: Number.POSITIVE_INFINITY },
  { likelihood: 0.3, terms: 48 },
  { likelihood: 0.1, terms: 14 },
  { likelihood: 0.04, terms: 7 },
] as const;
/** A total of a list, beside a lone value. */
const TOTAL = 0.3;
/** A working this much less likely than a chance match is not tried. */
const HOPELESS = 1e-2;
const KEPT = 8;

/** What may be done with a term, by what kind of figure it is, and how usual each is. */
type Choices = readonly { operation: Operation; apply(left: number, right: number): number; odds: number }[];
const choicesOf = (odds: Partial<Record<Operation, number>>): Choices =>
  (Object.entries(odds) as [Operation, number][]).map(([operation, odds]) => ({
    operation,
    apply: OPERATIONS[operation].apply,
    odds,
  }));
const ON_AMOUNT = choicesOf({ plus: 0.3, minus: 0.25, times: 0.3, over: 0.12 });
const ON_ONE = choicesOf({ plus: 0.3, minus: 0.25 });
const ON_PERCENT = choicesOf({ plusPercent: 0.35, percentOf: 0.3, minusPercent: 0.3, beforePercent: 0.05 });
const ON_SHARE = choicesOf({ times: 0.5, plusShare: 0.2, minusShare: 0.15, over: 0.1, plus: 0.03, minus: 0.02 });
/** A small number with no unit may be a percentage whose sign was left out. */
const ON_SMALL = [...ON_AMOUNT, ...ON_PERCENT.map((choice) => ({ ...choice, odds: choice.odds / 5 }))];

export interface Bounds {
  /** The most terms in one working. */
  readonly longest?: number;
  /** Workings less likely than this are of no use to the caller. */
  readonly least?: number;
}

/** Likeliest first. */
export function derive(
  target: Value,
  terms: Terms,
  fit: Fit,
  { longest = LENGTHS.length, least = 0 }: Bounds = {},
): Derivation[] {
  const found: Derivation[] = [];
  const scales = target.kind === 'number' ? scalesFor(target, terms) : [{ factor: 1, odds: 1 }];
  const suggested = scales.filter(({ odds }) => odds >= 0.01);
  const offer: Offer = (amount, likelihood, build, isLone = false) => {
    for (const { factor, odds } of isLone ? scales : suggested) {
      const fitting = fit(amount * factor);
      if (fitting === 0) continue;
      const scaled =
        factor === 1
          ? build()
          : factor > 1 || factor < 0
            ? combined(build(), 'times', factor)
            : combined(build(), 'over', 1 / factor);
      found.push({ working: scaled, likelihood: likelihood * odds * fitting, amount: amount * factor });
    }
  };
  if (target.kind === 'date') searchDates(terms, offer);
  else if (target.kind === 'number') searchNumbers(terms, offer, Math.max(least, chanceOf(target) * HOPELESS), longest);
  return merged(found).slice(0, KEPT);
}

type Offer = (amount: number, likelihood: number, build: () => Working, isLone?: boolean) => void;

interface Operand extends Term {
  readonly choices: Choices;
  readonly uses: ReadonlySet<Value>;
}

function searchNumbers({ values, totals }: Terms, offer: Offer, floor: number, longest: number): void {
  const numbers = values.filter(({ value }) => value?.kind === 'number');
  const all = [...numbers, ...totals.map((total) => ({ ...total, share: total.share * TOTAL })), ...spansOf(values)];
  all.sort((a, b) => b.share - a.share);
  for (const { amount, share, working, value } of all) {
    offer(amount, LENGTHS[0].likelihood * share, () => working, true);
    if (value?.unit?.name === '%') {
      offer(amount / 100, share / 10, () => combined(working, 'over', 100));
      offer(1 + amount / 100, share / 10, () => combined({ constant: 1 }, 'plusPercent', working));
      offer(1 - amount / 100, share / 10, () => combined({ constant: 1 }, 'minusPercent', working));
    } else if (!value) {
      const count = operandsOf(working).length;
      offer(amount / count, share / 30, () => combined(working, 'over', count));
    }
  }
  if (longest < 2) return;
  const operands = all.slice(0, LENGTHS[1].terms).filter(({ amount }) => amount !== 0);
  const usable = operands.map(
    (term): Operand => ({ choices: choicesFor(term), uses: new Set(operandsOf(term.working)), ...term }),
  );

  // The working so far is kept as its steps, and built only if it fits.
  const steps: { operation: Operation; term: Operand; isReversed: boolean }[] = [];
  const build = (): Working =>
    steps
      .slice(1)
      .reduce(
        (left, { operation, term, isReversed }) =>
          isReversed ? combined(term.working, operation, left) : combined(left, operation, term.working),
        steps[0]?.term.working as Working,
      );
  /**
   * Of the terms that a longer working tries, `used` has a bit for each that shares a value with the steps. `deepest`
   * is the place of the least likely step.
   */
  const extend = (amount: number, odds: number, used: number, deepest: number): void => {
    const length = steps.length;
    const [here, next] = [LENGTHS[length] ?? LENGTHS[0], length + 1 < longest ? LENGTHS[length + 1] : undefined];
    for (let at = 0; at < Math.min(here.terms, usable.length); at++) {
      const term = usable[at] as Operand;
      if (odds * term.share * here.likelihood < floor) break;
      if (length === 1 ? isOverlap(steps[0]?.term as Operand, term) : (used >> at) & 1) continue;
      const goesOn = next !== undefined && Math.max(deepest, at) < next.terms;
      const nowUsed = used | (overlaps[at] ?? 0);
      const step = { operation: 'minus' as Operation, term, isReversed: true };
      steps.push(step);
      if (length > 1 && term.choices !== ON_PERCENT)
        offer(term.amount - amount, odds * term.share * here.likelihood * 0.1, build);
      step.isReversed = false;
      for (const { operation, apply, odds: choice } of term.choices) {
        const result = apply(amount, term.amount);
        step.operation = operation;
        offer(result, odds * term.share * choice * here.likelihood, build);
        if (goesOn) extend(result, odds * term.share * choice, nowUsed, Math.max(deepest, at));
      }
      steps.pop();
    }
  };
  const likeliest = usable.slice(0, LENGTHS[2].terms);
  const overlaps = likeliest.map((term) =>
    likeliest.reduce((bits, other, at) => (isOverlap(term, other) ? bits | (1 << at) : bits), 0),
  );
  for (const [at, term] of usable.entries()) {
    steps[0] = { operation: 'plus', term, isReversed: false };
    if (term.choices === ON_ONE) continue;
    extend(term.amount, term.choices === ON_PERCENT ? term.share / 10 : term.share, overlaps[at] ?? 0, at);
  }
}

function isOverlap(one: Operand, other: Operand): boolean {
  for (const value of other.uses) if (one.uses.has(value)) return true;
  return false;
}

function choicesFor({ value, amount }: Term): Choices {
  if (value?.unit?.name === '%') return ON_PERCENT;
  if (amount === 1) return ON_ONE;
  if (!value || value.unit) return ON_AMOUNT;
  return amount > 0 && amount < 1 ? ON_SHARE : amount > 0 && amount < 100 ? ON_SMALL : ON_AMOUNT;
}

/** The days from one date to another, without the last and with it. */
function spansOf(values: readonly Term[]): Term[] {
  const dates = values.filter(({ value }) => value?.kind === 'date').slice(0, 6);
  return dates.flatMap((from) =>
    dates
      .filter(({ amount }) => amount > from.amount)
      .flatMap((to) => {
        const [working, amount] = [combined(to.working, 'minus', from.working), to.amount - from.amount];
        const share = from.share * to.share * 0.3;
        return [
          { working, amount, share },
          { working: combined(working, 'plus', 1), amount: amount + 1, share: share / 4 },
        ];
      }),
  );
}

function searchDates({ values }: Terms, offer: Offer): void {
  const dates = values.filter(({ value }) => value?.kind === 'date');
  const counts = values.filter(
    ({ value, amount }) => value?.kind === 'number' && Number.isInteger(amount) && amount > 0 && amount < 4000,
  );
  const periods = counts.slice(0, LENGTHS[2].terms).flatMap(({ working, amount, share, value }) => {
    const { name = '', measure, size = 1 } = value?.unit ?? {};
    if (measure && !['day', 'week'].includes(name) && measure !== 'calendar') return [];
    const factor = measure === 'calendar' ? size : name === 'week' ? 7 : 1;
    const period = { right: factor === 1 ? working : combined(working, 'times', factor), by: amount * factor, value };
    // Only a period can be added to a date, so one that says its unit is all but sure to be meant.
    const odds = measure ? Math.max(share, 0.3) : share / 2;
    const choices = choicesOf(measure === 'calendar' ? { monthsLater: 1 } : { plus: 0.8, minus: 0.2 });
    return choices.map(({ operation, odds: choice }) => ({ ...period, operation, odds: odds * choice }));
  });
  for (const [at, { working, amount, share }] of dates.entries()) {
    offer(amount, LENGTHS[0].likelihood * share, () => working, true);
    for (const first of at < LENGTHS[2].terms ? periods : []) {
      const [once, day] = [
        combined(working, first.operation, first.right),
        OPERATIONS[first.operation].apply(amount, first.by),
      ];
      offer(day, LENGTHS[1].likelihood * share * first.odds, () => once);
      for (const { operation, right, by, odds } of periods.filter(({ value }) => value !== first.value)) {
        offer(OPERATIONS[operation].apply(day, by), LENGTHS[2].likelihood * share * first.odds * odds, () =>
          combined(once, operation, right),
        );
      }
    }
  }
}

/** The changes of unit that could lead to the target, likeliest first. Those that no unit suggests count for little. */
function scalesFor({ unit }: Value, { values }: Terms): { factor: number; odds: number }[] {
  const scales = new Map([
    [100, 0.004],
    [0.01, 0.004],
    [1000, 0.002],
    [0.001, 0.002],
    [12, 0.001],
    [1 / 12, 0.001],
    [60, 0.001],
    [1 / 60, 0.001],
    [-1, 0.009],
  ]);
  const first = values.slice(0, LENGTHS[1].terms);
  // Where a figure has the target's unit already, it is more likely that one which gave the unit.
  const converting = first.some(({ value }) => value?.unit === unit) ? 0.05 : 0.5;
  for (const { value } of first) {
    const from = value?.unit;
    if (from && unit?.measure === from.measure) scales.set(Number((from.size / unit.size).toPrecision(12)), converting);
    else if (from?.name === 'cents' && !unit) scales.set(0.01, 0.3);
    else if (from?.name === 'min') scales.set(1 / 60, Math.max(0.05, scales.get(1 / 60) ?? 0));
  }
  if (unit?.name === 'cents') scales.set(100, 1);
  if (unit?.name === '%') scales.set(100, 0.2);
  scales.set(1, 1);
  return [...scales].map(([factor, odds]) => ({ factor, odds })).sort((a, b) => b.odds - a.odds);
}

/** Workings that reach one amount from the same values, such as a + b and b + a, are one. */
function merged(found: readonly Derivation[]): Derivation[] {
  const numbers = new Map<Value, number>();
  const numberOf = (value: Value): number => numbers.get(value) ?? numbers.set(value, numbers.size).size - 1;
  const alike = new Map<string, Derivation>();
  for (const derivation of found.toSorted((a, b) => b.likelihood - a.likelihood).slice(0, 64 * KEPT)) {
    const key = `${operandsOf(derivation.working).map(numberOf).sort()} ${derivation.amount.toPrecision(10)}`;
    const first = alike.get(key);
    alike.set(key, first ? { ...first, likelihood: first.likelihood + derivation.likelihood } : derivation);
  }
  return [...alike.values()].sort((a, b) => b.likelihood - a.likelihood);
}

/** Fits the amounts that are the target, give or take the tolerance, and less well those that round to it. */
export function fitFor({ kind, amount: target, step, unit }: Value, tolerance = 0): Fit {
  const exact = tolerance + 1e-11 * Math.abs(target);
  if (kind === 'date') return (amount) => (Math.abs(amount - target) <= exact + 0.01 ? 1 : 0);
  const finest = unit?.name === 'cents' ? 1 : Math.min(step, 0.01);
  // Each is what may have been rounded to, and how usual that is. Rounding down or up is less so than to the nearest.
  const coarse = [5, 10, 25, 50, 100, 1000].filter((multiple) => multiple <= Math.abs(target) / 5);
  const roundings = [
    [finest, 0.7],
    [step, 0.1],
    [1, 0.05],
    ...coarse.map((multiple) => [multiple, 0.02 / multiple]),
  ] as [number, number][];
  const possible = roundings.filter(([to]) => Math.abs(target - Math.round(target / to) * to) <= exact + 1e-9);
  const margins = [
    { most: exact, odds: 1 },
    ...possible.map(([to, odds]) => ({ most: exact + to / 2, odds })),
    ...possible
      .filter(([to]) => to <= 1)
      .map(([to, odds]) => ({ most: exact + to * (to === finest ? 1.01 : 0.999), odds: odds / 6 })),
  ].sort((a, b) => b.odds - a.odds);
  const widest = Math.max(...margins.map(({ most }) => most));
  return (amount) => {
    const off = Math.abs(amount - target);
    if (off > widest) return 0;
    for (const { most, odds } of margins) if (off <= most) return odds;
    return 0;
  };
}
