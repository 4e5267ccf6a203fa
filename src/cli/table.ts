import { stripVTControlCharacters } from 'node:util';
import { paint, print } from './output.js';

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

function widthOf(cell: string): number {
  return [...stripVTControlCharacters(cell)].length;
}
