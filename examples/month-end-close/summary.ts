import { type Items, inOrder, type Routed } from './books.js';
import { spell, sum } from './money.js';

const HEADINGS = ['DATE', 'REFERENCE', 'DESCRIPTION', 'LEDGER', 'BANK', 'VARIANCE', 'APPROVER', 'EXPLANATION'];
const AMOUNTS = ['LEDGER', 'BANK', 'VARIANCE'];

/** The package for a person: the totals, and each item on which the two files differ. */
export function summarise(closed: Items<Routed>): string[] {
  const items = inOrder(closed).map(([, item]) => item);
  const total = (field: 'booked' | 'banked' | 'variance'): string => spell(sum(items.map((item) => item[field])));
  const open = items.filter(({ variance }) => variance !== '0.00');
  const rows = open.map((item) => [
    ...[item.date, item.reference, item.description.slice(0, 32), item.booked, item.banked],
    ...[item.variance, item.approver, item.explanation],
  ]);
  return [
    `Ledger ${total('booked')}, bank ${total('banked')}, variance ${total('variance')}.`,
    `${items.length - open.length} of ${items.length} items agree.`,
    ...(open.length > 0
      ? ['', ...tableOf([HEADINGS, ...rows.map((cells) => cells.map((cell) => plain(cell ?? '')))])]
      : []),
  ];
}

/** The files' text must not steer the terminal. */
export function plain(text: string): string {
  return text.replaceAll(/[\p{Cc}\p{Cf}]/gu, '\uFFFD');
}

function tableOf(rows: readonly string[][]): string[] {
  const widths = HEADINGS.map((_, at) => rows.reduce((widest, cells) => Math.max(widest, cells[at]?.length ?? 0), 0));
  const pad = (cell: string, at: number): string =>
    cell[AMOUNTS.includes(HEADINGS[at] ?? '') ? 'padStart' : 'padEnd'](widths[at] ?? 0);
  return rows.map((cells) => cells.map(pad).join('  ').trimEnd());
}
