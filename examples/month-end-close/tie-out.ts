import type Big from 'big.js';
import { type Explained, type Items, inPeriod, type Policy, type Row } from './books.js';
import { minus, spell, sum } from './money.js';

type Item = Partial<Explained>;

/** The amounts that a step was given, by row id. */
export interface Figures {
  readonly booked: ReadonlyMap<string, string>;
  readonly banked: ReadonlyMap<string, string>;
}

export function amountsOf(rows: readonly Row[], policy: Policy): Map<string, string> {
  return new Map(inPeriod(rows, policy).map(({ id, amount }) => [id, amount]));
}

export function figuresIn(given: Items<Item>): Figures {
  const all = Object.entries(given);
  return {
    booked: new Map(all.flatMap(([id, { booked }]) => (booked ? [[id, booked]] : []))),
    banked: new Map(all.flatMap(([, { bankRow, banked }]) => (bankRow && banked ? [[bankRow, banked]] : []))),
  };
}

/** Whether the items hold every row once, with amounts that are off by no more than the tolerance in all. */
export function tiesOut(
  output: Items<Item>,
  figures: Figures,
  { tolerance }: Policy,
  given: Items<Item> = {},
): true | string {
  const all = Object.entries(output);
  const held = all.flatMap(([id, { booked, bankRow }]) => [...(booked ? [id] : []), ...(bankRow ? [bankRow] : [])]);
  const [found, wanted] = [new Set(held), new Set([...figures.booked.keys(), ...figures.banked.keys()])];
  const stray = [...wanted].find((id) => !found.has(id)) ?? held.find((id) => !wanted.has(id));
  if (stray) return `row ${stray} is ${found.has(stray) ? 'not in the files' : 'missing'}`;
  if (held.length > found.size) return 'a row of the bank statement is matched twice';

  const errors = all
    .map(([id, item]) => ({ id, error: errorIn(id, item, figures, given[id]) }))
    .filter(({ error }) => error.gt(0));
  const total = sum(errors.map(({ error }) => error));
  const where = errors
    .slice(0, 5)
    .map(({ id }) => id)
    .join(', ');
  return (
    total.lte(tolerance) || `the amounts of ${where} are off by ${spell(total)}, and the tolerance is ${tolerance}`
  );
}

/** One slip can show in an amount and in the variance beside it, so only the largest counts. */
function errorIn(id: string, item: Item, figures: Figures, given: Item | undefined): Big {
  const { booked = null, banked = null, bankRow, variance } = item;
  const errors = [
    minus(booked, figures.booked.get(id) ?? null),
    minus(banked, figures.banked.get(bankRow ?? '') ?? null),
    ...(variance === undefined ? [] : [minus(variance, given?.variance ?? spell(minus(banked, booked)))]),
  ];
  return errors.map((error) => error.abs()).reduce((largest, error) => (error.gt(largest) ? error : largest));
}
