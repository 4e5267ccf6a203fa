import { monthsLater } from './dates.js';
import type { Value } from './read.js';

/** Arithmetic on values that were seen. A lone value is a copy. */
export type Working =
  | { readonly value: Value }
  | { readonly constant: number }
  | { readonly operation: Operation; readonly left: Working; readonly right: Working };

export type Operation = keyof typeof OPERATIONS;

interface Rule {
  apply(left: number, right: number): number;
  spell(left: string, right: string): string;
}

const percent = (rate: string): string => (rate.endsWith('%') ? rate : `${rate}%`);

export const OPERATIONS = {
  plus: { apply: (a, b) => a + b, spell: (a, b) => `${a} + ${b}` },
  minus: { apply: (a, b) => a - b, spell: (a, b) => `${a} − ${b}` },
  times: { apply: (a, b) => a * b, spell: (a, b) => `${a} × ${b}` },
  over: { apply: (a, b) => a / b, spell: (a, b) => `${a} ÷ ${b}` },
  percentOf: { apply: (a, b) => (a * b) / 100, spell: (a, b) => `${percent(b)} of ${a}` },
  plusPercent: { apply: (a, b) => a * (1 + b / 100), spell: (a, b) => `${a} plus ${percent(b)}` },
  minusPercent: { apply: (a, b) => a * (1 - b / 100), spell: (a, b) => `${a} less ${percent(b)}` },
  beforePercent: { apply: (a, b) => a / (1 + b / 100), spell: (a, b) => `${a} before ${percent(b)} was added` },
  plusShare: { apply: (a, b) => a * (1 + b), spell: (a, b) => `${a} × (1 + ${b})` },
  minusShare: { apply: (a, b) => a * (1 - b), spell: (a, b) => `${a} × (1 − ${b})` },
  monthsLater: { apply: monthsLater, spell: (a, b) => `${a} + ${b} months` },
} satisfies Record<string, Rule>;

export function combined(left: Working, operation: Operation, right: Working | number): Working {
  return { operation, left, right: typeof right === 'number' ? { constant: right } : right };
}

/** With `amountOf`, it is worked again on other amounts. */
export function evaluate(working: Working, amountOf = (value: Value): number => value.amount): number {
  if ('value' in working) return amountOf(working.value);
  if ('constant' in working) return working.constant;
  return OPERATIONS[working.operation].apply(evaluate(working.left, amountOf), evaluate(working.right, amountOf));
}

export function operandsOf(working: Working, found: Value[] = []): Value[] {
  if ('value' in working) found.push(working.value);
  else if ('operation' in working) operandsOf(working.right, operandsOf(working.left, found));
  return found;
}

export function substituted(working: Working, old: Value, replacement: Working): Working {
  if ('value' in working) return working.value === old ? replacement : working;
  if ('constant' in working) return working;
  const [left, right] = [substituted(working.left, old, replacement), substituted(working.right, old, replacement)];
  return { ...working, left, right };
}

/** Such as `(350.00 + 130.00) plus 20%`. */
export function spellWorking(working: Working, spell = (value: Value): string => value.written): string {
  if ('value' in working) return spell(working.value) + (working.value.unit?.name === '%' ? '%' : '');
  if ('constant' in working) return String(Number(working.constant.toPrecision(6)));
  const { operation, left, right } = working;
  const part = (side: Working): string => {
    const isSum = operation === 'plus' || operation === 'minus';
    const inner = 'operation' in side ? side.operation : undefined;
    const isBare =
      !inner ||
      (isSum && inner === 'times') ||
      (side === left && (isSum ? inner === 'plus' : inner === 'times' && operation === 'times'));
    return isBare ? spellWorking(side, spell) : `(${spellWorking(side, spell)})`;
  };
  return OPERATIONS[operation].spell(part(left), part(right));
}
