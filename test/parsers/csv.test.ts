import { describe, expect } from 'vitest';
import { FileError } from '../../examples/month-end-close/csv/format.js';
import { readRows } from '../../examples/month-end-close/csv/rows.js';
import { testParser } from './damage.js';

const HEADER = 'Date,Reference,Description,Amount\n';
const [FIRST, LAST] = ['2027-01-04,A1,Rent,-1200.50\n', '\n2027-01-29,A3,Fees,-15.25\n'];

describe("a line of the month-end close's CSV", () => {
  testParser({
    samples: ['2027-01-15,A2,"Sale, north","2,345.60"', '15 Jan 2027,A2,Sale,(99.10)'],
    read: (line) => readRows(Buffer.from(HEADER + FIRST + line + LAST), 'bank'),
    isRefusal: (error) => error instanceof FileError,
    check(line, { rows }) {
      expect([rows[0], rows.at(-1)]).toMatchObject([
        { date: '2027-01-04', amount: '-1200.50' },
        { date: '2027-01-29', amount: '-15.25' },
      ]);
      // Whatever amount was read, its digits stand in the line, in that order.
      for (const { amount } of rows.slice(1, -1)) {
        expect(line.replace(/\D/g, '')).toContain(amount.replace(/\D/g, '').replace(/^0+|0+$/g, ''));
      }
    },
  });
});
