import { expect, it, onTestFinished, vi } from 'vitest';
import { parseMoment, showTime } from '../../src/cli/time.js';

it.each([
  ['2027-02-01', '2027-02-01T00:00:00Z'],
  [' 2027/2/1 ', '2027-02-01T00:00:00Z'],
  ['2028-02-29 9:30', '2028-02-29T09:30:00Z'],
  ['2027-02-01t09:30:15.25z', '2027-02-01T09:30:15.250Z'],
  ['2027-02-01 09:30 UTC', '2027-02-01T09:30:00Z'],
  ['2027-02-01T00:30+01:00', '2027-01-31T23:30:00Z'],
  ['2027-02-01T09:30:00-0530', '2027-02-01T15:00:00Z'],
  [showTime('2027-02-01T09:30:15.000Z'), '2027-02-01T09:30:15Z'],
])('reads %j as %s', (typed, moment) => {
  expect(parseMoment(typed, 'start')).toBe(Date.parse(moment));
});

it('counts a span back from now', () => {
  vi.setSystemTime('2027-02-15T12:00Z');
  onTestFinished(() => void vi.useRealTimers());
  expect(['90s', '2 H', '2w'].map((typed) => parseMoment(typed, 'start'))).toEqual(
    ['2027-02-15T11:58:30Z', '2027-02-15T10:00Z', '2027-02-01T12:00Z'].map(Date.parse),
  );
});

it('ends a date, or a millisecond, at its last microsecond', () => {
  expect(parseMoment('1970-01-01', 'end')).toBe(86_399_999.999);
  expect(parseMoment('1970-01-01T00:00:01.234Z', 'end')).toBeCloseTo(1234.999, 6);
});

it.each(['', '01/02/2027', '2027-02-30', '2027-13-01', '2027-02-01 25:00', '1767225600', 'today', '-2h'])(
  'refuses %j',
  (typed) => {
    expect(() => parseMoment(typed, 'start')).toThrow('year first');
  },
);
