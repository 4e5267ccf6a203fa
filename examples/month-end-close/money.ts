import Big from 'big.js';
import { z } from 'zod';

/** An exact decimal, as text, so that no amount passes through a floating-point number. */
export const money = z.string().regex(/^-?\d+(\.\d+)?$/, 'expected an amount such as 1250.00');

/** With two decimal places, or as many more as it has. */
export function spell(amount: Big): string {
  if (amount.eq(0)) return '0.00';
  return amount.round(2).eq(amount) ? amount.toFixed(2) : amount.toFixed();
}

/** A missing amount counts as zero. */
export function minus(a: string | null, b: string | null): Big {
  return new Big(a ?? 0).minus(b ?? 0);
}

export function sum(amounts: readonly (Big | string | null)[]): Big {
  return amounts.reduce<Big>((total, amount) => total.plus(amount ?? 0), new Big(0));
}
