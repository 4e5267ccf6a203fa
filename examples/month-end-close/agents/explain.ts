import { defineWorker } from 'agent-custody';
import type Big from 'big.js';
import { z } from 'zod';
import { type Explained, explained, type Items, items, type Matched, mapItems, matched, policy } from '../books.js';
import { minus, spell, sum } from '../money.js';
import { figuresIn, tiesOut } from '../tie-out.js';

const input = z.object({ items: items(matched), policy });

export function explainVariances({ items, policy }: z.infer<typeof input>): Items<Explained> {
  return mapItems(items, (item) => {
    const variance = minus(item.banked, item.booked);
    const explanation = variance.abs().gt(policy.threshold) ? explanationOf(item, variance) : null;
    return { ...item, variance: spell(variance), explanation };
  });
}

function explanationOf({ booked, banked, description }: Matched, variance: Big): string {
  if (banked === null) return variance.gt(0) ? 'Payment not yet cleared by the bank' : 'Deposit in transit';
  if (booked === null) {
    if (/\b(fees?|charges?|interest)\b/i.test(description)) return 'Bank charge or interest, not yet booked';
    return `${variance.gt(0) ? 'Receipt' : 'Payment'} at the bank, not yet booked`;
  }
  if (sum([booked, banked]).eq(0)) return 'Booked on the wrong side';
  const digitsOf = (amount: string): string => [...amount].sort().join('');
  return digitsOf(booked) === digitsOf(banked) ? 'Digits transposed' : 'Booked for another amount than the bank shows';
}

export const explain = defineWorker({
  agent: 'explainer',
  version: '1',
  description: 'Works out each variance, and explains those over the threshold',
  input,
  output: items(explained),
  run: explainVariances,
  check({ items, policy }, output) {
    const isUnexplained = ({ variance, explanation }: Explained): boolean =>
      !explanation && minus(variance, null).abs().gt(policy.threshold);
    const [id] = Object.entries(output).find(([, item]) => isUnexplained(item)) ?? [];
    return id ? `the variance of ${id} is not explained` : tiesOut(output, figuresIn(items), policy);
  },
});
