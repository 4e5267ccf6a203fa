import { stripVTControlCharacters } from 'node:util';
import { paint } from './output.js';

const MARGIN = 11;
const ROWS_SHOWN = 8;

/** Lines that are already safe for a terminal, beside their heading, after a blank line. With none, nothing. */
export function section(heading: string, lines: readonly string[]): string[] {
  const margin = (at: number): string =>
    at === 0 ? paint(['bold', 'cyan'], heading.padEnd(MARGIN)) : ' '.repeat(MARGIN);
  return lines.length === 0 ? [] : ['', ...lines.map((line, at) => (margin(at) + line).trimEnd())];
}

export function columns(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (cell = ''): number => [...stripVTControlCharacters(cell)].length;
  const widths = (rows[0] ?? []).map((_, at) => Math.max(...rows.map((row) => widthOf(row[at]))));
  const padded = (cell: string, at: number): string[] =>
    widths[at] === 0 ? [] : [cell + ' '.repeat((widths[at] ?? 0) - widthOf(cell))];
  return rows.map((row) => row.flatMap(padded).join('  ').trimEnd());
}

/** The first few as columns, and how many more there are. */
export function someOf<Item>(items: readonly Item[], total: number, cells: (item: Item) => string[]): string[] {
  const shown = items.slice(0, ROWS_SHOWN);
  const more = total > shown.length ? [paint('dim', `and ${total - shown.length} more; see --json`)] : [];
  return [...columns(shown.map(cells)), ...more];
}
