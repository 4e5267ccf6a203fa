// What arithmetic can start from: the values that an agent saw, and the totals of the lists among them.
import { fileUnder } from '../../model/lists.js';
import { columnOf } from '../fields.js';
import type { Value } from './read.js';
import { combined, evaluate, type Working } from './working.js';

/** The values of one content that an agent saw. */
export interface Sight {
  readonly values: readonly Value[];
  /** How much it stood out, beside the others. The default is 1. */
  readonly weight?: number;
}

export interface Term {
  readonly working: Working;
  readonly amount: number;
  /** The chance that an agent who reaches for a figure takes this one. */
  readonly share: number;
  /** Set if it is a lone value. */
  readonly value?: Value;
}

export interface Terms {
  /** Likeliest first, as are the others. */
  readonly values: readonly Term[];
  readonly totals: readonly Term[];
}

/** A list is summed whole up to the first length, and in parts up to the second. */
const LONGEST_LIST = { whole: 1000, inParts: 16 };
const MOST_TOTALS = 400;

/** Of equal values, the one in the latest sight stands for all. `boost` makes a value likelier. */
export function termsOf(oldestFirst: readonly Sight[], boost: (value: Value) => number = () => 1): Terms {
  const values = new Map<string, Term>();
  const totals: Term[] = [];
  for (const { values: all, weight = 1 } of oldestFirst) {
    // A figure among hundreds stands out less than one in a short message.
    const crowding = Math.min(1, Math.sqrt(12 / all.length));
    for (const value of all.toReversed()) {
      const key = `${value.kind} ${value.key} ${value.unit?.measure === 'ratio'}`;
      const share = Math.max(weight * crowding * prominence(value) * boost(value), values.get(key)?.share ?? 0);
      values.set(key, { working: { value }, amount: value.amount, share, value });
    }
    for (const total of totalsOf(all)) totals.push({ ...total, share: total.share * weight });
  }
  const best = new Map<number, Term>();
  for (const total of totals) if (total.share >= (best.get(total.amount)?.share ?? 0)) best.set(total.amount, total);
  const kinds = ['number', 'date', 'identifier'].map((kind) =>
    [...values.values()].filter(({ value }) => value?.kind === kind),
  );
  return {
    values: kinds.flatMap((terms) => shared(terms, 0)),
    totals: shared([...best.values()], 1).slice(0, MOST_TOTALS),
  };
}

function shared(terms: readonly Term[], least: number): Term[] {
  const sum = Math.max(
    least,
    terms.reduce((sum, { share }) => sum + share, 0),
  );
  return terms.map((term) => ({ ...term, share: term.share / sum })).sort((a, b) => b.share - a.share);
}

/** A bare whole number is often a reference, a year or a page, and no amount. */
function prominence({ kind, unit, step, isDoubtful }: Value): number {
  return (isDoubtful ? 0.2 : 1) * (kind !== 'number' || unit || step < 1 ? 1 : 0.5);
}

function totalsOf(values: readonly Value[]): Term[] {
  const sure = values.filter(
    ({ kind, isDoubtful, unit }) => kind === 'number' && !isDoubtful && unit?.measure !== 'ratio',
  );
  const lists = (keyOf: (value: Value, at: number) => string): Value[][] => {
    const groups = new Map<string, Value[]>();
    for (const [at, value] of sure.entries()) fileUnder(groups, keyOf(value, at), value);
    return [...groups.values()].filter(({ length }) => length >= 2 && length <= LONGEST_LIST.whole);
  };
  const column = ({ path }: Value): string => columnOf(path);
  const shape = ({ unit, step }: Value): string => unit?.name ?? String(step < 1);
  const columns = [
    ...lists((value) => `${column(value)} ${shape(value)}`),
    ...lists(column),
    ...lists(({ path }) => path.replace(/[^.]*$/, '')),
    // The last figure of each line, as in a table of counts, prices and amounts.
    ...lists((value, at) => `${column(value)} ${shape(value)} ${isSameRow(value, sure[at + 1])}`),
  ];
  return [...columns.map((list) => list.map((value): Working => ({ value }))), ...productsIn(sure)].flatMap(sumsOf);
}

function isSameRow(value: Value, next: Value | undefined): boolean {
  if (!next) return false;
  if (next.path === value.path) return !/[\n;]|<\/(?:tr|li|p)>/.test(value.text.slice(value.end, next.start));
  return /\d\.[^.]+$/.test(value.path) && value.path.replace(/[^.]*$/, '') === next.path.replace(/[^.]*$/, '');
}

/** Rows of a count and a price: the products alone, and with the amounts that stand between them. */
function productsIn(values: readonly Value[]): Working[][] {
  const rows: Working[] = [];
  const isMoney = ({ unit, step }: Value): boolean => unit?.measure === 'money' || (!unit && step <= 0.01);
  for (let at = 0; at < values.length && rows.length < LONGEST_LIST.whole; at++) {
    const [value, next] = [values[at] as Value, values[at + 1]];
    const isPair =
      next && isSameRow(value, next) && (next.path !== value.path || (!isMoney(value) && next.start - value.end < 60));
    if (isPair) at++;
    if (isPair) rows.push(combined({ value }, 'times', { value: next }));
    else if (isMoney(value)) rows.push({ value });
  }
  const products = rows.filter((row) => 'operation' in row);
  return products.length === 0 ? [] : [products, rows].filter(({ length }) => length >= 2);
}

/** The whole list is likeliest. Then come its stretches, since a document has other figures too, and all but one. */
function sumsOf(list: readonly Working[]): Term[] {
  const sum = (items: readonly Working[], share: number): Term => {
    const working = items.reduce((total, item) => combined(total, 'plus', item));
    return { working, amount: Number(evaluate(working).toPrecision(14)), share };
  };
  const sums = [sum(list, 1)];
  if (list.length > LONGEST_LIST.inParts) return sums;
  for (let from = 0; from < list.length; from++) {
    for (let to = from + 2; to <= list.length; to++) {
      const left = list.length - (to - from);
      if (left > 0) sums.push(sum(list.slice(from, to), 0.4 / left));
      if (left <= 2 && to - from > 2) {
        for (let at = from + 1; at < to - 1; at++)
          sums.push(sum(list.slice(from, to).toSpliced(at - from, 1), 0.1 / (1 + left)));
      }
    }
  }
  return sums;
}
