import type Big from 'big.js';
import type { Row } from '../books.js';
import { spell } from '../money.js';
import { type Amount, isBlank, readAmounts, refuseMixedCurrencies, type Side, sideIn } from './amounts.js';
import { isDate, readDates } from './dates.js';
import { type Cell, type Field, FileError, type Format, quoted } from './format.js';
import { comparable, type Line, readTable, type Table } from './table.js';

/** The cash account's ledger debits money that comes in. The bank, which owes that money, credits it. */
const INCOMING = { ledger: 'debit', bank: 'credit' } as const;

export type Book = keyof typeof INCOMING;

const SUMMARY =
  '(grand |sub ?|net )?totals?|sum|summe|gesamt|saldo|(opening|closing|beginning|ending|starting|previous|new) balance|balance( (brought|carried) forward| [bc]/?f(wd)?)?';
const IS_SUMMARY = new RegExp(`^(${SUMMARY}):?$`, 'i');
const OPENS_SUMMARY = new RegExp(`^(${SUMMARY})\\b`, 'i');

/** The transactions of a CSV file, with money in as positive, and the lines beneath the header that are none. */
export function readRows(bytes: Uint8Array, book: Book, format: Format = {}): { rows: Row[]; skipped: number[] } {
  const table = readTable(bytes, format);
  const skipped = new Set(table.lines.filter((line) => !isTransaction(table, line)));
  const lines = table.lines.filter((line) => !skipped.has(line));
  if (lines.length === 0) throw new FileError('it has no transactions beneath its header');
  refuseShifted(table, lines);

  const column = (field: Field): Cell[] => lines.map((line) => cellOf(table, line, field));
  refuseMixedCurrencies(column('currency').filter(({ text }) => text !== ''));
  const dates = readDates(column('date'), format.dates);
  const amounts = amountsOf({ ...table, lines }, INCOMING[book], format);
  const rows = lines.map((line, at) => ({
    id: `${book === 'ledger' ? 'L' : 'B'}${at + 1}`,
    line: line.line,
    date: dates[at] as string,
    reference: cellOf(table, line, 'reference').text,
    description: cellOf(table, line, 'description').text,
    amount: spell(amounts[at] as Big),
  }));
  return { rows, skipped: [...skipped].map(({ line }) => line) };
}

function cellOf({ columns }: Table, { line, cells }: Line, field: Field): Cell {
  return { line, text: cells[columns[field] ?? -1] ?? '' };
}

function moneyFields({ columns }: Table): readonly [Field] | readonly [Field, Field] {
  if (columns.in !== undefined && columns.out !== undefined) return ['in', 'out'];
  return columns.debit !== undefined && columns.credit !== undefined ? ['debit', 'credit'] : ['amount'];
}

/** A line that is left out must plainly be no transaction, or money would go missing unseen. */
function isTransaction(table: Table, line: Line): boolean {
  const date = cellOf(table, line, 'date');
  const hasAmount = moneyFields(table).some((field) => cellOf(table, line, field).text !== '');
  const isSummary = line.cells.some((cell) => OPENS_SUMMARY.test(cell));
  if (isDate(date.text)) {
    if (IS_SUMMARY.test(cellOf(table, line, 'description').text)) return false;
    if (hasAmount) return true;
    if (isSummary) return false;
    throw new FileError(`line ${line.line} has a date and no amount`);
  }
  const isHeaderAgain = comparable(line.cells.join()) === comparable(table.headings.join());
  const isMisdated = /^\d+\D+\d+\D+\d/.test(date.text);
  if (!isMisdated && (isSummary || isHeaderAgain || !hasAmount)) return false;
  throw new FileError(date.text === '' ? `line ${line.line} has no date` : `${quoted(date)}, which is no date`);
}

/** A separator that was left unquoted, as in 1,234.50, moves the rest of its line one column along. */
function refuseShifted({ headings }: Table, lines: readonly Line[]): void {
  const usual = lines.reduce((least, { cells }) => Math.min(least, cells.length), Number.POSITIVE_INFINITY);
  const shifted = lines.find(
    ({ cells }) => cells.slice(headings.length).some(Boolean) || cells.length > Math.max(usual, headings.length),
  );
  if (!shifted) return;
  const counts = `${shifted.cells.length} cells, and the header ${headings.length}`;
  throw new FileError(`line ${shifted.line} has ${counts}. Put quotes round any value that holds the separator`);
}

function amountsOf(table: Table, incoming: Side, { decimal }: Format): Big[] {
  const { lines } = table;
  const fields = moneyFields(table);
  const cells = fields.flatMap((field) => lines.map((line) => cellOf(table, line, field)));
  const amounts = readAmounts(cells, decimal);
  if (fields.length === 1) return withSides(table, amounts, cells, incoming);

  const columns = [amounts.slice(0, lines.length), amounts.slice(lines.length)].map((some) =>
    some.map(({ value }) => value),
  );
  const [paidIn, paidOut] = (fields[0] === 'in' || fields[0] === incoming ? columns : columns.reverse()) as [
    Big[],
    Big[],
  ];
  // Some banks write every withdrawal with a minus. One minus among plain amounts is a reversal.
  const isSigned = paidOut.every((value) => value.lte(0));
  return paidIn.map((value, at) => (isSigned ? value.plus(paidOut[at] as Big) : value.minus(paidOut[at] as Big)));
}

/** One column of amounts, whose sides may stand beside them as DR or CR, or in a column of their own. */
function withSides(
  { headings, lines }: Table,
  amounts: readonly Amount[],
  cells: readonly Cell[],
  incoming: Side,
): Big[] {
  const isUnsigned = amounts.every(({ value }) => value.gte(0));
  const marked = headings.findIndex((_, at) => lines.every((line) => sideIn(line.cells[at] ?? '')));
  const sides = amounts.map(
    ({ side }, at) => side ?? (isUnsigned ? sideIn(lines[at]?.cells[marked] ?? '') : undefined),
  );
  const used = new Set(sides.filter((side) => side !== undefined));
  const bare = cells.find(({ text }, at) => !sides[at] && !isBlank(text) && amounts[at]?.value.gt(0));
  if (used.size === 2 && bare) throw new FileError(`${quoted(bare)}, with no DR or CR where other amounts have one`);
  // Where only one side is ever marked, plain amounts are on the other.
  const unmarked = isUnsigned && used.has(incoming) ? 'outgoing' : incoming;
  return amounts.map(({ value }, at) => ((sides[at] ?? unmarked) === incoming ? value : value.neg()));
}
