// How likely a value is by chance, and how like another it is.
import { distance } from 'fastest-levenshtein';
import { spellDate } from './dates.js';
import type { Value } from './read.js';

/** Amounts in one piece of work spread over about so many powers of ten, and dates over so many days. */
const SPREAD = { magnitudes: 4, days: 300 };
const LONGEST_COMPARED = 128;

/** The chance that a value which has nothing to do with this one equals it. Each significant digit divides it by ten. */
export function chanceOf({ kind, amount, key }: Pick<Value, 'kind' | 'amount' | 'key'>): number {
  if (kind === 'date') return 1 / SPREAD.days;
  if (kind === 'identifier') return 10 ** -Math.min(key.length, 8);
  return chanceOfAmount(amount);
}

export function chanceOfAmount(amount: number): number {
  const digits = Math.abs(amount)
    .toExponential(11)
    .replace(/\.|0*e.*/g, '').length;
  return 1 / (SPREAD.magnitudes * 9 * 10 ** (Math.max(digits, 1) - 1));
}

/** The worth of its last significant digit: 10 for 1440. */
export function lastDigitOf(amount: number): number {
  const [digits = '', exponent] = Math.abs(amount).toExponential(11).split('e');
  return 10 ** (Number(exponent) + 1 - digits.replace(/\.|0*$/g, '').length);
}

/** The number with the fewest digits that lies within the tolerance. */
export function roundest(amount: number, tolerance: number): number {
  for (let digits = 1; digits < 12; digits++) {
    const rounded = Number(amount.toPrecision(digits));
    if (Math.abs(rounded - amount) <= tolerance) return rounded;
  }
  return Number(amount.toPrecision(12));
}

/** The roundest factor that turns the base into the value, as far as the value's last digit can tell. */
export function factorFrom(base: number, { amount, step }: Value): number {
  return roundest(amount / base, Math.min(step, 0.01) / 2 / Math.abs(base));
}

/** From 0 to 1: how far two values are called the same thing. */
export function affinity(a: Pick<Value, 'label'>, b: Pick<Value, 'label'>): number {
  const shared = a.label.filter((word) => b.label.includes(word)).length;
  return shared === 0 ? 0 : shared / Math.sqrt(a.label.length * b.label.length);
}

export interface Slip {
  readonly how: string;
  /** That a slip of the pen, made on the intended value, gives just this one. */
  readonly likelihood: number;
}

/** The amounts that one slip of the pen would have turned into this value. */
export function slipsBehind({ kind, amount, step }: Value): Map<number, Slip> {
  const slips = new Map<number, Slip>();
  const add = (intended: number, how: string, likelihood: number): void => {
    if (Number.isFinite(intended) && intended !== amount && !slips.has(intended))
      slips.set(intended, { how, likelihood });
  };
  if (kind === 'date') {
    const [year, month, day = ''] = spellDate(amount).split('-');
    const dayOf = (text: string): number => Date.parse(text) / 86_400_000;
    add(dayOf(`${year}-${day}-${month}`), 'day and month swapped', 0.2);
    add(dayOf(`${year}-${month}-${day[1]}${day[0]}`), 'two digits swapped', 0.2);
    return slips;
  }
  const places = Math.min(8, Math.max(0, Math.round(-Math.log10(step))));
  const written = Math.abs(amount).toFixed(places === 1 ? 2 : places);
  const spelt = (text: string): number => Math.sign(amount) * Number(text);
  const edited = (at: number, cut: number, put: string): number =>
    spelt(written.slice(0, at) + put + written.slice(at + cut));
  for (const power of [1, -1, 2, -2, 3, -3]) {
    add(Number((amount * 10 ** power).toPrecision(15)), 'the decimal point moved', 0.05 / Math.abs(power));
  }
  for (let at = 0; at < written.length - 1; at++) {
    const gap = written[at + 1] === '.' ? '.' : '';
    if (written[at] !== '.')
      add(
        edited(at, 2 + gap.length, `${written[at + 1 + gap.length]}${gap}${written[at]}`),
        'two digits swapped',
        0.08,
      );
  }
  for (let at = 0; at <= written.length; at++) {
    const isDigit = /\d/.test(written[at] ?? '');
    if (isDigit)
      add(
        edited(at, 1, ''),
        'a digit added',
        written[at] === written[at - 1] || written[at] === written[at + 1] ? 0.02 : 0.001,
      );
    for (const digit of '0123456789') {
      if (isDigit) add(edited(at, 1, digit), 'one digit changed', 0.005);
      if (!written.slice(0, at).includes('.')) add(edited(at, 0, digit), 'a digit dropped', 0.01);
    }
  }
  return slips;
}

/** How one identifier could be a miscopy of another. */
export function miscopy(written: string, intended: string): Slip | undefined {
  if (written === intended || Math.max(written.length, intended.length) > LONGEST_COMPARED) return undefined;
  const edits = distance(written, intended);
  const isSwap = edits === 2 && [...written].sort().join('') === [...intended].sort().join('');
  if (isSwap && written.length >= 4) return { how: 'two characters swapped', likelihood: 0.03 };
  if (edits > Math.min(3, intended.length / 4)) return undefined;
  return { how: edits === 1 ? 'one character changed' : `${edits} characters changed`, likelihood: 0.03 / 10 ** edits };
}
