import Big from 'big.js';
import { type Cell, FileError, type Format, quoted } from './format.js';

export type Side = 'debit' | 'credit';

export interface Amount {
  readonly value: Big;
  /** From a DR or CR beside it. */
  readonly side?: Side;
}

interface Written extends Cell {
  readonly digits: string;
  readonly isNegative: boolean;
  readonly side?: Side;
  readonly currency?: string;
}

type Mark = NonNullable<Format['decimal']>;

const CURRENCY = new RegExp(
  `[A-Z]{0,2}\\p{Sc}|\\b(?:${Intl.supportedValuesOf('currency').join('|')})(?![A-Z])|(?<=\\d)[A-Z]{3}$`,
  'u',
);
const SIDE = /^(dr|cr)\.?(?![a-z])|(?<![a-z])(dr|cr)\.?$/i;
const SHAPES: Record<Mark, RegExp> = {
  point: /^(\d*|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?$/,
  comma: /^(\d*|[1-9]\d{0,2}([. '’]\d{3})+)(,\d*)?$/,
};

/** Whether the cell holds nothing, or the dash that an accounting format shows for zero. */
function isBlank(text: string): boolean {
  return /^[\p{Sc}\p{Pd} ]*$/u.test(text);
}

/** All the amounts of one file, since one that shows its decimal mark settles it for the rest. */
export function readAmounts(cells: readonly Cell[], decimal: Format['decimal']): Amount[] {
  const written = cells.map(takeApart);
  refuseMixedCurrencies(written.flatMap(({ line, currency }) => (currency ? [{ line, text: currency }] : [])));
  const mark = decimal ?? markOf(written);
  return written.map((amount) => {
    const value = numberIn(amount.digits, mark);
    if (!value) throw new FileError(`${quoted(amount)}, which is no amount with a decimal ${mark}`);
    return { value: amount.isNegative ? value.neg() : value, side: amount.side };
  });
}

export function refuseMixedCurrencies(currencies: readonly Cell[]): void {
  const [first] = currencies;
  const other = currencies.find(({ text }) => text !== first?.text);
  if (first && other) throw new FileError(`${quoted(first)} and ${quoted(other)}. A close is in one currency`);
}

export function sideIn(text: string): Side | undefined {
  if (/^(d|dr|db|d[eé]bit|dbit|debet|debe|soll)\.?$/i.test(text)) return 'debit';
  return /^(c|cr|cr[eé]dit|crdt|haber|haben)\.?$/i.test(text) ? 'credit' : undefined;
}

function takeApart(cell: Cell): Written {
  if (isBlank(cell.text)) return { ...cell, digits: '0', isNegative: false };
  if (/\dE[+-]?\d+$/i.test(cell.text)) {
    throw new FileError(`${quoted(cell)}, which may have been rounded. Save the column as plain numbers`);
  }
  const text = cell.text
    .normalize('NFKC')
    .replace(/^'/, '')
    .replaceAll(/[\u2212\u2013]/g, '-');
  const side = sideIn(SIDE.exec(text)?.[0] ?? '');
  const unsided = text.replace(SIDE, '').trim();
  const signed = unsided.replace(CURRENCY, '').trim();
  const parts = /^(?<before>[-+(]?) *(?<digits>[\d.,][\d.,'’ ]*?) *(?<after>[-+)]?)$/.exec(signed)?.groups;
  const signs = `${parts?.before}${parts?.after}`;
  const isNegative = signs === '-' || signs === '()';
  if (!parts?.digits || !/\d/.test(parts.digits) || !(isNegative || signs === '+' || signs === '')) {
    throw new FileError(`${quoted(cell)}, which is no amount`);
  }
  if (side && isNegative) throw new FileError(`${quoted(cell)}, which has both a sign and a side`);
  return { ...cell, digits: parts.digits, isNegative, side, currency: CURRENCY.exec(unsided)?.[0] };
}

function markOf(written: readonly Written[]): Mark {
  const fitsOnly = (mark: Mark, other: Mark): Written | undefined =>
    written.find(({ digits }) => SHAPES[mark].test(digits) && !SHAPES[other].test(digits));
  const [point, comma] = [fitsOnly('point', 'comma'), fitsOnly('comma', 'point')];
  if (point && comma) throw new FileError(`${quoted(point)} and ${quoted(comma)}, with different decimal marks`);
  if (point || comma) return point ? 'point' : 'comma';
  const unclear = written.find(({ digits }) => /[.,]/.test(digits) && SHAPES.point.test(digits));
  if (!unclear) return 'point';
  const readings = [numberIn(unclear.digits, 'point'), numberIn(unclear.digits, 'comma')].join(' or ');
  throw new FileError(`${quoted(unclear)}, which could be ${readings}`, 'decimal point', 'decimal comma');
}

function numberIn(digits: string, mark: Mark): Big | undefined {
  if (!SHAPES[mark].test(digits)) return undefined;
  const [whole = '', fraction = ''] = digits.split(mark === 'point' ? '.' : ',');
  return new Big(`0${whole.replaceAll(/\D/g, '')}.${fraction}0`);
}
