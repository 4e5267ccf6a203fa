// An account of the guarantees that shares no code with the product. Each check yields what it finds wrong.
import { durable } from './1-durable.js';
import { recordedFirst } from './2-recorded-first.js';
import { tamperEvident } from './3-tamper-evident.js';
import { narrowing } from './4-narrowing.js';
import { revocable } from './5-revocable.js';
import { twoKeys } from './6-two-keys.js';
import { noBlindRetry } from './7-no-blind-retry.js';
import { erasable } from './8-erasable.js';
import { budgets } from './budgets.js';
import { Past } from './past.js';

const CHECKS = {
  durable,
  'recorded first': recordedFirst,
  'tamper-evident': tamperEvident,
  narrowing,
  budgets,
  revocable,
  'two keys': twoKeys,
  'no blind retry': noBlindRetry,
  erasable,
  'no surprise': (_, { surprises }) => surprises.map((error) => error.stack),
};

export function judge(history) {
  if (history.error) return [{ guarantee: 'no surprise', finding: history.error.stack }];
  const past = Past.of(history.committed);
  return Object.entries(CHECKS).flatMap(([guarantee, check]) =>
    [...check(past, history)].map((finding) => ({ guarantee, finding })),
  );
}
