import { CsvError, parse } from 'csv-parse/sync';
import { type Cell, FIELDS, type Field, FileError, type Format } from './format.js';

export interface Line {
  readonly line: number;
  readonly cells: readonly string[];
}

export interface Table {
  readonly headings: readonly string[];
  readonly columns: Readonly<Partial<Record<Field, number>>>;
  /** Those beneath the header that are not empty. */
  readonly lines: readonly Line[];
}

const SEPARATORS = [',', ';', '\t', '|'];

/** Best first. They are compared without case, spaces, punctuation, or a currency. */
const HEADINGS: Record<Field, string> = {
  date: 'date,posting date,post date,posted date,date posted,posted,booking date,transaction date,trans date,txn date,entry date,gl date,journal date,effective date,value date,buchungstag,buchungsdatum,datum,fecha',
  amount: 'amount,transaction amount,net amount,amt,net,value,betrag,montant,importe,bedrag',
  debit: 'debit,debits,debit amount,amount debit,dr,soll',
  credit: 'credit,credits,credit amount,amount credit,cr,haben',
  in: 'paid in,money in,deposit,deposits,deposit amount,receipts,received,inflow,in',
  out: 'paid out,money out,withdrawal,withdrawals,withdrawal amount,payments,spent,outflow,out',
  reference:
    'reference,ref,reference no,reference number,ref no,payment reference,document,document no,document number,doc no,check number,check no,check or slip,cheque number,cheque no,check,cheque,num,invoice,invoice no,referenz,beleg',
  description:
    'description,transaction description,memo description,narrative,narration,memo,particulars,transaction details,details,payee,name,text,verwendungszweck,buchungstext,libelle,concepto,omschrijving',
  currency: 'currency,currency code,ccy,wahrung,devise',
};

/** Finds the header, beneath any title, by the separator under which a row names a date and an amount. */
export function readTable(bytes: Uint8Array, { encoding = 'utf-8', columns: named = {} }: Format): Table {
  const text = decode(bytes, encoding);
  let broken: CsvError | undefined;
  for (const separator of SEPARATORS) {
    const lines = linesOf(text, separator);
    if (lines instanceof CsvError) {
      broken ??= lines;
      continue;
    }
    for (const [at, { line, cells }] of lines.entries()) {
      const columns = columnsOf(cells, named);
      if (!isHeader(columns)) continue;
      refuseUnclear({ line, cells }, columns, named);
      return { headings: cells, columns, lines: lines.slice(at + 1) };
    }
  }
  if (broken) throw new FileError(`it is not valid CSV. ${broken.message}`);
  throw new FileError('no row has the headings of a date and an amount', 'columns date=HEADING,amount=HEADING');
}

export function cellOf({ columns }: Table, { line, cells }: Line, field: Field): Cell {
  return { line, text: cells[columns[field] ?? -1] ?? '' };
}

export function moneyFields({ columns }: Table): readonly [Field] | readonly [Field, Field] {
  if (columns.in !== undefined && columns.out !== undefined) return ['in', 'out'];
  return columns.debit !== undefined && columns.credit !== undefined ? ['debit', 'credit'] : ['amount'];
}

function decode(bytes: Uint8Array, encoding: string): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new FileError(`it is not text in ${encoding}`, 'encoding windows-1252', 'encoding utf-16le');
  }
}

function linesOf(text: string, delimiter: string): Line[] | CsvError {
  const lines: Line[] = [];
  try {
    parse(text.replaceAll(/\r\n?/g, '\n'), {
      ...{ delimiter, relax_column_count: true, relax_quotes: true, ltrim: true, skip_empty_lines: true },
      on_record(cells: string[], { lines: line }) {
        if (cells.some((cell) => cell.trim() !== '')) lines.push({ line, cells: cells.map(plain) });
        return null;
      },
    });
  } catch (error) {
    if (error instanceof CsvError) return error;
    throw error;
  }
  return lines;
}

/** Spreadsheets write `="0012"` to keep a value as text. */
function plain(cell: string): string {
  return cell
    .replaceAll(/\s+/g, ' ')
    .trim()
    .replace(/^="(.*)"$/, '$1')
    .normalize();
}

export function comparable(heading: string): string {
  return heading
    .normalize('NFD')
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]/gu, '');
}

const CURRENCY_CODES = new RegExp(`\\b([ie]n )?(euros?|${Intl.supportedValuesOf('currency').join('|')})\\b`, 'gi');
const KNOWN = new Map(FIELDS.map((field) => [field, HEADINGS[field].split(',').map(comparable)]));

const MONEY: readonly Field[] = ['amount', 'debit', 'credit', 'in', 'out'];

function stemOf(heading: string): string {
  return comparable(
    heading
      .replace(/\([^()]*\)|\[[^[\]]*\]/, '')
      .replaceAll('_', ' ')
      .replace(CURRENCY_CODES, ''),
  );
}

function columnsOf(cells: readonly string[], named: NonNullable<Format['columns']>): Table['columns'] {
  const stems = cells.map(stemOf);
  const namesMoney = MONEY.some((field) => named[field] !== undefined);
  const found = FIELDS.map((field) => {
    const heading = named[field];
    if (heading !== undefined) return [field, cells.map(comparable).indexOf(comparable(heading))] as const;
    const known = namesMoney && MONEY.includes(field) ? [] : (KNOWN.get(field) ?? []);
    return [field, known.map((one) => stems.indexOf(one)).find((at) => at >= 0) ?? -1] as const;
  });
  return Object.fromEntries(found.filter(([, at]) => at >= 0));
}

function isHeader({ date, amount, debit, credit, in: paidIn, out }: Table['columns']): boolean {
  const has = (...columns: (number | undefined)[]): boolean => columns.every((at) => at !== undefined);
  return has(date) && (has(amount) || has(debit, credit) || has(paidIn, out));
}

function refuseUnclear({ line, cells }: Line, columns: Table['columns'], named: NonNullable<Format['columns']>): void {
  for (const field of FIELDS) {
    const heading = cells[columns[field] ?? -1];
    if (heading === undefined && named[field] !== undefined) {
      throw new FileError(`the header on line ${line} has no column ${JSON.stringify(named[field])}`);
    }
    if (heading === undefined || !(field === 'date' || MONEY.includes(field))) continue;
    const key = named[field] === undefined ? stemOf : comparable;
    const alike = cells.filter((cell) => key(cell) === key(heading)).map((cell) => JSON.stringify(cell));
    if (alike.length > 1) {
      throw new FileError(
        `line ${line} has ${alike.join(' and ')}, so the ${field} is unclear`,
        `columns ${field}=HEADING`,
      );
    }
  }
}
