import type Big from 'big.js';
import type { Row } from '../books.js';
import { spell } from '../money.js';
import { refuseMixedCurrencies } from './amounts.js';
import { isDate, readDates } from './dates.js';
import { type Cell, type Field, FileError, type Format, quoted } from './format.js';
import { signedAmounts } from './signs.js';
import { cellOf, comparable, type Line, moneyFields, readTable, type Table } from './table.js';

/** The cash account's ledger debits money that comes in. The bank, which owes that money, credits it. */
const INCOMING = { ledger: 'debit', bank: 'credit' } as const;

export type Book = keyof typeof INCOMING;

const BALANCE =
  /^((opening|closing|beginning|ending|starting|previous) balance|balance ((brought|carried) forward|[bc]\/?f(wd)?)|(anfangs|begin|end|eind|schluss)saldo|(alter|neuer) (saldo|kontostand)|saldo (inicial|anterior|final)|(ancien|nouveau) solde|solde (initial|final))\b/i;
const TOTAL = /^((grand |sub ?|net )?totals?|sum|summe|gesamt|saldo|balance)\b/i;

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
  const amounts = signedAmounts({ ...table, lines }, INCOMING[book], format);
  const rows = lines.map((line, at) => ({
    id: `${book === 'ledger' ? 'L' : 'B'}${at + 1}`,
    line: line.line,
    date: dates[at] as string,
    // A column of numbers with a gap in it is often written out as 1041.0.
    reference: cellOf(table, line, 'reference').text.replace(/^(\d+)\.0$/, '$1'),
    description: cellOf(table, line, 'description').text,
    amount: spell(amounts[at] as Big),
  }));
  return { rows, skipped: [...skipped].map(({ line }) => line) };
}

/** A line that is left out must plainly be no transaction, or money would go missing unseen. */
function isTransaction(table: Table, line: Line): boolean {
  const date = cellOf(table, line, 'date');
  const hasAmount = moneyFields(table).some((field) => cellOf(table, line, field).text !== '');
  const isSummary = line.cells.some((cell) => TOTAL.test(cell) || BALANCE.test(cell));
  if (isDate(date.text)) {
    // A payee can be called Total, so a dated total counts as one only on the last line, with no other words.
    const isTotal = line === table.lines.at(-1) && line.cells.some((cell) => TOTAL.exec(cell)?.[0] === cell);
    if (isTotal || line.cells.some((cell) => BALANCE.test(cell))) return false;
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
