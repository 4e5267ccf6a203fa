import { expect, it, vi } from 'vitest';
import { printTable } from '../../src/cli/draw/table.js';

async function printed(rows) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  await printTable(['NAME', 'N'], rows);
  const text = write.mock.calls.map(([chunk]) => chunk).join('');
  write.mockRestore();
  return text.split('\n').slice(0, -1);
}

it('aligns columns, and gives colour no width', async () => {
  expect(
    await printed([
      ['\x1b[31mred\x1b[39m', '1'],
      ['longer', ''],
    ]),
  ).toEqual(['NAME    N', '\x1b[31mred\x1b[39m     1', 'longer']);
});

it.each([0, 999, 1000, 1001])('prints each of %i rows once', async (count) => {
  const rows = Array.from({ length: count }, (_, at) => ['name', `${at}`]);
  expect(await printed(rows)).toEqual(count === 0 ? [] : ['NAME  N', ...rows.map((cells) => cells.join('  '))]);
});
