import type Big from 'big.js';
import { readAmounts } from './amounts.js';
import { FileError } from './format.js';
import type { Table } from './table.js';

const BALANCE_HEADING = /\b(bal|balance|saldo|solde|kontostand)\b/i;

/** Where amounts carry no signs, a running balance can show that those which they were given are wrong. */
export function refuseAgainstBalance(table: Table, amounts: readonly Big[]): void {
  const balances = balancesOf(table);
  if (!balances) return;
  const oldestFirst = table.lines.map(({ line }, at) => ({
    line,
    amount: amounts[at] as Big,
    balance: balances[at] as Big,
  }));
  const readings = [oldestFirst, oldestFirst.toReversed()]
    .map((rows) => rows.slice(1).map((row, at) => ({ ...row, change: row.balance.minus(rows[at]?.balance as Big) })))
    .filter((rows) => rows.every(({ amount, change }) => change.abs().eq(amount.abs())));
  const misfits = readings.map((rows) => rows.find(({ amount, change }) => !change.eq(amount)));
  const [misfit] = misfits;
  if (!misfit || misfits.includes(undefined)) return;
  const [read, moves] = misfit.amount.gt(0) ? ['in', 'falls'] : ['out', 'rises'];
  throw new FileError(
    `line ${misfit.line} reads as money ${read}, yet the balance ${moves} by it. Give the amounts signs, or a column each for money in and out`,
  );
}

/** The close needs no balance, so one that cannot be read is passed over. */
function balancesOf({ headings, lines }: Table): Big[] | undefined {
  const at = headings.findIndex((heading) => BALANCE_HEADING.test(heading));
  const column = lines.map(({ line, cells }) => ({ line, text: cells[at] ?? '' }));
  if (column.some(({ text }) => text === '')) return undefined;
  try {
    const balances = readAmounts(column, undefined);
    return balances.some(({ side }) => side) ? undefined : balances.map(({ value }) => value);
  } catch (error) {
    if (error instanceof FileError) return undefined;
    throw error;
  }
}
