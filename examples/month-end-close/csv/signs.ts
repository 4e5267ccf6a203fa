import type Big from 'big.js';
import { type Amount, readAmounts, type Side, sideIn } from './amounts.js';
import { refuseAgainstBalance } from './balance.js';
import { type Cell, FileError, type Format, quoted } from './format.js';
import { cellOf, moneyFields, type Table } from './table.js';

const SIDE_HEADING = /type|side|indicator|d[eé]bit|cr[eé]dit|soll|haben|\b(dr?|cr?|dc|s\W?h|sens|af\W*bij)\b/i;
/** S and H, for Soll and Haben or Haber, mean other things too, such as the standard rate of a tax. */
const INITIALS = new Map<string, Side>([
  ['S', 'debit'],
  ['H', 'credit'],
]);

/** The amount of each line, with money in as positive. `incoming` is the side on which this book puts money in. */
export function signedAmounts(table: Table, incoming: Side, { decimal }: Format): Big[] {
  const { lines } = table;
  const fields = moneyFields(table);
  const cells = fields.flatMap((field) => lines.map((line) => cellOf(table, line, field)));
  const amounts = readAmounts(cells, decimal);
  if (fields.length === 1) return withSides(table, amounts, cells, incoming);

  const isIncomingFirst = fields[0] === 'in' || fields[0] === incoming;
  const isIncoming = (at: number): boolean => at < lines.length === isIncomingFirst;
  const misplaced = cells.find((_, at) => amounts[at]?.side && (amounts[at].side === incoming) !== isIncoming(at));
  if (misplaced) throw new FileError(`${quoted(misplaced)}, in the column for the other side`);
  const paidIn = amounts.filter((_, at) => isIncoming(at)).map(({ value }) => value);
  const paidOut = amounts.filter((_, at) => !isIncoming(at)).map(({ value }) => value);
  // Some banks write every withdrawal with a minus. One minus among plain amounts is a reversal.
  const isSigned = paidOut.every((value) => value.lte(0));
  return paidIn.map((value, at) => (isSigned ? value.plus(paidOut[at] as Big) : value.minus(paidOut[at] as Big)));
}

/** One column of amounts, whose sides may stand beside them as DR or CR, or in a column of their own. */
function withSides(table: Table, amounts: readonly Amount[], cells: readonly Cell[], incoming: Side): Big[] {
  const isUnsigned = amounts.every(({ value }) => value.gte(0));
  const beside = amounts.map(({ side }) => side);
  const column = isUnsigned && !beside.some(Boolean) ? sideColumn(table, incoming) : undefined;
  const sides = column ?? beside;
  const used = new Set(sides.filter((side) => side !== undefined));
  const bare = cells.find((_, at) => !sides[at] && amounts[at]?.value.gt(0));
  if (bare && (column || used.size === 2)) {
    throw new FileError(`${quoted(bare)}, with nothing to say whether it is a debit or a credit, as other lines do`);
  }
  // Where only one side is ever marked, plain amounts are on the other.
  const unmarked = isUnsigned && used.has(incoming) ? opposite(incoming) : incoming;
  const signed = amounts.map(({ value }, at) => ((sides[at] ?? unmarked) === incoming ? value : value.neg()));
  if (isUnsigned && !beside.some(Boolean)) refuseAgainstBalance(table, signed);
  return signed;
}

/** A column that has only "C" may mean cleared, so it takes both sides, or a heading that speaks of them. */
function sideColumn({ headings, lines }: Table, incoming: Side): (Side | undefined)[] | undefined {
  const sideOf = (text: string): Side | undefined => {
    if (/^(deposit|receipt|income|in|bij|abono)$/i.test(text)) return incoming;
    return /^(withdrawal|payment|expense|out|af|cargo)$/i.test(text) ? opposite(incoming) : sideIn(text);
  };
  const columns = headings.map((heading, at) => {
    const texts = lines.map(({ cells }) => cells[at] ?? '');
    const hasInitials = texts.includes('H') || /soll|\bs\W?h\b/i.test(heading);
    return texts.map((text) => sideOf(text) ?? (hasInitials ? INITIALS.get(text) : undefined));
  });
  const counts = columns.map((sides) => new Set(sides.filter(Boolean)).size);
  const isNamed = (at: number): boolean => counts[at] !== 0 && SIDE_HEADING.test(headings[at] ?? '');
  const candidates = columns.filter((sides, at) => isNamed(at) || (counts[at] === 2 && sides.every(Boolean)));
  return candidates.find((sides) => sides.every(Boolean)) ?? candidates[0];
}

function opposite(side: Side): Side {
  return side === 'debit' ? 'credit' : 'debit';
}
