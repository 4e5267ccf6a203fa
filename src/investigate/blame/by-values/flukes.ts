// Among enough figures, some arithmetic gives any value. These are the kinds that chance gives too often to convict.
import { chanceOfAmount, roundest } from '../../../origins/values/likeness.js';
import { isSameValue, type Value } from '../../../origins/values/read.js';
import { evaluate, operandsOf, type Working } from '../../../origins/values/working.js';
import type { Estimate } from './histories.js';

/** An amount of up to four digits. */
const SHORT = chanceOfAmount(1001);

function isPowerOfTen(amount: number): boolean {
  const exponent = Math.log10(Math.abs(amount));
  return Math.abs(exponent - Math.round(exponent)) < 1e-4;
}

/** An agent got `value` by the arithmetic `done`, and `correction` gives `right` only as chance might. */
export function isChanceCorrection(value: Value, right: Value, done: Working, correction: Working): boolean {
  if (value.kind !== 'number') return false;
  const [before, after] = [operandsOf(done), operandsOf(correction)];
  const added = after.filter((operand) => !before.some((other) => isSameValue(operand, other)));
  if (added.length === 0) return false;
  // It only moves the point, by a 10 that the agent happened to see. A source whose point is out explains that as well.
  if (added.every(({ amount }) => isPowerOfTen(amount)) && isPowerOfTen(right.amount / value.amount)) return true;
  // It takes a further step, and even then reaches a short figure only once it is rounded.
  const off = Math.abs(evaluate(correction) - right.amount);
  const isLonger = before.length > 1 && after.length > before.length;
  return isLonger && chanceOfAmount(right.amount) >= SHORT && off > 0.011 && off <= 1;
}

/** Rounding hides even its first digit, so any arithmetic that gives next to nothing would fit. */
export function isLostInRounding({ amount, slack }: Estimate): boolean {
  return Math.abs(amount) <= slack;
}

/**
 * An agent that divides by 12 has chosen that 12 itself. This is the chance that the right value needed just this
 * other factor, which is high if it is a round one, such as 4. It is 0 if the agent chose no factor.
 */
export function chanceOfOtherFactor(done: Working, { amount, slack }: Estimate): number {
  if (!('operation' in done) || !('constant' in done.right) || isPowerOfTen(done.right.constant)) return 0;
  const factor = Math.abs(amount / evaluate(done.left));
  if (!Number.isFinite(factor) || factor === 0) return 0;
  const chances = [factor, 1 / factor].map((one) =>
    chanceOfAmount(roundest(one, one * Math.abs((slack + 0.005) / amount))),
  );
  return Math.max(...chances);
}
