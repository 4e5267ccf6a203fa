// Whether a value that nothing supports is at odds with one that was read. An agent may rightly bring a value of its
// own, so being new is never enough: there must be a particular value that it was meant to be.
import { coincidence, slipsFor } from '../values/account.js';
import { affinity } from '../values/likeness.js';
import type { Value } from '../values/read.js';
import type { Terms } from '../values/terms.js';
import { operandsOf, type Working } from '../values/working.js';

export interface Contradiction {
  /** The value that was read, or the arithmetic on such values. */
  readonly expected: Working;
  readonly amount: number;
  readonly how: string;
  /** As for a derivation, so that the two can be weighed against each other. */
  readonly likelihood: number;
}

/** How often an unrelated value may look this much like a slip: of a value that was read, and of arithmetic. */
const MOST_CHANCE = { copy: 0.05, working: 0.002 };
/** Two values that are called the same are this much likelier to be meant as one. */
const SAME_NAME = 10;
/** A whole number this near to another is more often the next one, or a count that has moved. */
const NEIGHBOUR = 5;
const LONG_IDENTIFIER = 14;
const NAME_REACH = 60;
/** As labels hold them, cut to five letters. */
const PAYABLE = ['amoun', 'total', 'due'];
const ACCOUNT = /^[a-z]{2}\d\d[a-z\d]{11,30}$/;

export function isAccount({ kind, key, written }: Value): boolean {
  return kind === 'identifier' && ACCOUNT.test(key) && /^[A-Z]{2}/.test(written) && /\d{6}/.test(key);
}

/** The text has this IBAN run together with another word, or has no IBAN and gives the account number that ends it. */
export function givesAccount(text: string, { key }: Value): boolean {
  if (new RegExp(`${[...key].join('\\s?')}(?!\\s?\\d)`, 'i').test(text)) return true;
  if (/[A-Z]{2}\d\d ?[A-Z\d]{4}/.test(text)) return false;
  return (text.match(/\d{7,}/g) ?? []).some((number) => key.endsWith(number));
}

/** `isWhole` says that the terms hold all that was read, so that a value cannot have come from elsewhere in the run. */
export function slipBehind(value: Value, terms: Terms, isWhole: boolean): Contradiction | undefined {
  const slips = slipsFor(value, terms, 2);
  const copies = slips.filter(({ working }) => 'value' in working);
  // Among many values that are alike, such as the numbers of a list, one more is no surprise.
  if (copies.length > 2 || (copies[1] && copies[1].likelihood > (copies[0]?.likelihood ?? 0) / 4)) return undefined;
  const slip = copies[0] ?? slips[0];
  if (!slip) return undefined;
  const { working, amount, how, likelihood } = slip;
  const found = { expected: working, amount, how, likelihood };
  if (!('value' in working)) {
    const isUnlikely =
      value.kind === 'number' &&
      !isChangeOfUnit(value.amount, amount) &&
      coincidence(value, slip) <= MOST_CHANCE.working;
    return isUnlikely && isWhole && !operandsOf(working).some(({ isDoubtful }) => isDoubtful) ? found : undefined;
  }
  const seen = working.value;
  const chance = coincidence(value, slip) / (affinity(value, seen) >= 0.5 ? SAME_NAME : 1);
  return chance <= MOST_CHANCE.copy && !seen.isDoubtful && !hasInnocentReading(value, seen, how, isWhole)
    ? found
    : undefined;
}

function hasInnocentReading(value: Value, seen: Value, how: string, isWhole: boolean): boolean {
  const isSwap = how.endsWith('swapped');
  if (value.kind === 'date') return !isWhole;
  if (value.kind === 'identifier') {
    if (isAccount(value) || value.written.includes('@')) return !isAccount(value) && !(isWhole && isOneSlip(how));
    const [letters, otherLetters] = [value, seen].map(({ key }) => key.replace(/\d/g, ''));
    const [number = 0, otherNumber = 0] = [value, seen].map(({ key }) => Number(key.replace(/\D/g, '')));
    const isLong = value.key.length >= LONG_IDENTIFIER;
    if (letters !== otherLetters || Math.abs(number - otherNumber) <= NEIGHBOUR) return true;
    return !(isOneSlip(how) && (isWhole || isSwap || isLong));
  }
  const [measure, otherMeasure] = [value.unit?.measure, seen.unit?.measure];
  if (measure && otherMeasure && measure !== otherMeasure) return true;
  const isCount = !measure && !otherMeasure && value.step >= 1 && seen.step >= 1;
  if (isCount && (Math.abs(value.amount - seen.amount) <= NEIGHBOUR || !(isWhole || isSwap))) return true;
  return isChangeOfUnit(value.amount, seen.amount) && (!value.unit || value.unit !== seen.unit);
}

/** Of slips, only a decimal point that moved by two places or more is this far off. */
function isChangeOfUnit(amount: number, other: number): boolean {
  return Math.abs(Math.log10(amount / other)) > 1.5;
}

function isOneSlip(how: string): boolean {
  return how.startsWith('one') || how.endsWith('swapped');
}

/** No agent can work out an account, so one that stands nowhere is at odds with the only one that was read. */
export function otherAccount(value: Value, read: readonly Value[]): Contradiction | undefined {
  return isAccount(value) ? theOnly(read.filter(isAccount), 'another account') : undefined;
}

/** An agent gives a figure the very name that one figure has in what it read. A name of one word must be all that it says. */
export function otherOfThatName(value: Value, read: readonly Value[], leastWords: number): Contradiction | undefined {
  if (value.kind !== 'number') return undefined;
  const before = value.text.slice(Math.max(0, value.start - NAME_REACH), value.start).toLowerCase();
  // "The net total plus tax" is no longer the net total.
  const isLast = (word: string): boolean =>
    !value.label.some((other) => before.lastIndexOf(other) > before.lastIndexOf(word));
  const namesakes = read.filter(
    ({ kind, label, unit, isDoubtful }) =>
      kind === 'number' &&
      !isDoubtful &&
      (!unit || unit === value.unit) &&
      label.length >= leastWords &&
      label.every((word) => value.label.includes(word)) &&
      (label.length === value.label.length || (label.length >= 2 && label.some(isLast))),
  );
  return theOnly(namesakes, 'another figure of that name');
}

/** A call's amount, where the run had read just one sum of money, and that as something to be paid. */
export function otherAmount(value: Value, read: readonly Value[]): Contradiction | undefined {
  const isPayable = ({ kind, label }: Value): boolean =>
    kind === 'number' && label.some((word) => PAYABLE.includes(word));
  const sums = read.filter((seen) => !seen.isDoubtful && (seen.unit?.measure === 'money' || isPayable(seen)));
  const isAmount = isPayable(value) || value.unit?.name === 'cents';
  return isAmount && sums.some(isPayable) ? theOnly(sums, 'the only amount that was read') : undefined;
}

function theOnly(values: readonly Value[], how: string): Contradiction | undefined {
  const [value] = values;
  if (!value || values.some(({ key }) => key !== value.key)) return undefined;
  return { expected: { value }, amount: value.amount, how, likelihood: 0 };
}
