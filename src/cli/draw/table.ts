import { stripVTControlCharacters } from 'node:util';
import { paint, print, printJson } from '../output.js';

/** Column widths are settled from this many rows, so that a long listing can stream. */
const MEASURED_ROWS = 1000;

/** Prints cells that are already safe for a terminal, and gives the number of rows. With none it prints nothing. */
export async function printTable(
  headings: readonly string[],
  rows: AsyncIterable<readonly string[]> | Iterable<readonly string[]>,
): Promise<number> {
  const widths = headings.map(widthOf);
  const line = (cells: readonly string[]): string =>
    cells
      .map((cell, at) => cell + ' '.repeat(Math.max(0, (widths[at] ?? 0) - widthOf(cell))))
      .join('  ')
      .trimEnd();
  const measured: (readonly string[])[] = [];
  const printMeasured = (): void => print([paint('dim', line(headings)), ...measured.map(line)].join('\n'));

  let count = 0;
  for await (const cells of rows) {
    if (++count > MEASURED_ROWS) {
      print(line(cells));
      continue;
    }
    measured.push(cells);
    for (const [at, cell] of cells.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(cell));
    if (count === MEASURED_ROWS) printMeasured();
  }
  if (count > 0 && count < MEASURED_ROWS) printMeasured();
  return count;
}

interface ListLayout<Item> {
  readonly headings: readonly string[];
  readonly cells: (item: Item) => string[];
  /** What to say if there is no item. */
  readonly none: string;
}

/** Prints each item as a line of JSON with `--json`, and otherwise a table. */
export async function printList<Item>(
  { json }: { readonly json?: boolean },
  items: AsyncIterable<Item> | Iterable<Item>,
  { headings, cells, none }: ListLayout<Item>,
): Promise<void> {
  async function* rows(): AsyncGenerator<string[]> {
    for await (const item of items) yield cells(item);
  }
  if (json) for await (const item of items) printJson(item);
  else if ((await printTable(headings, rows())) === 0) print(none);
}

function widthOf(cell = ''): number {
  return [...stripVTControlCharacters(cell)].length;
}

const MARGIN = 11;
const ROWS_SHOWN = 8;

/** Lines that are already safe for a terminal, beside their heading, after a blank line. With none, nothing. */
export function section(heading: string, lines: readonly string[]): string[] {
  const margin = (at: number): string =>
    at === 0 ? paint(['bold', 'cyan'], heading.padEnd(MARGIN)) : ' '.repeat(MARGIN);
  return lines.length === 0 ? [] : ['', ...lines.map((line, at) => (margin(at) + line).trimEnd())];
}

/** Like `section`, with the heading on a line of its own. */
export function block(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', paint('bold', heading), ...lines.map((line) => `  ${line}`)];
}

export function columns(rows: readonly (readonly string[])[]): string[] {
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
