import type { Value } from '../../../origins/values/read.js';
import { evaluate, operandsOf } from '../../../origins/values/working.js';
import { type Explainer, roundingOf, type Way } from './explain.js';

/** An amount, and how far rounding on the way may have moved it. */
export interface Estimate {
  readonly amount: number;
  readonly slack: number;
}

const MOST = { histories: 400, steps: 20_000, values: 2000 };

/** One story of how a value came about: a way for it, and one for each value that it rests on. */
export class History {
  readonly root: Value;
  readonly ways: ReadonlyMap<Value, Way>;
  readonly odds: number;

  constructor(root: Value, ways: ReadonlyMap<Value, Way>, odds: number) {
    this.root = root;
    this.ways = ways;
    this.odds = odds;
  }

  operandsOf(value: Value): Value[] {
    const working = this.ways.get(value)?.working;
    return working ? operandsOf(working) : [];
  }

  /** These values and all that they rest on, going no further back than `last`. */
  behind(values: readonly Value[], last?: Value): Value[] {
    const found = new Set(values);
    for (const value of found) if (value !== last) for (const operand of this.operandsOf(value)) found.add(operand);
    return [...found];
  }

  isFault(value: Value): boolean {
    const how = this.ways.get(value)?.how;
    return how === 'slip' || how === 'mispick';
  }

  /**
   * Works the arithmetic again, with each of its faults put right, and with `put` in the place of one value.
   * Gives the values that change. What cannot be worked again is `NaN`.
   */
  redo(put?: readonly [Value, number]): Map<Value, Estimate> {
    const changed = new Map<Value, Estimate>(put ? [[put[0], { amount: put[1], slack: 0 }]] : []);
    const visited = new Set<Value>(changed.keys());
    const amountOf = (value: Value): number => changed.get(value)?.amount ?? value.amount;
    const visit = (value: Value): void => {
      const way = this.ways.get(value);
      if (visited.has(value) || !way?.working) return;
      visited.add(value);
      const { working } = way;
      const operands = operandsOf(working);
      for (const operand of operands) visit(operand);
      const moved = operands.filter((operand) => changed.has(operand));
      if (moved.length === 0 && !this.isFault(value)) return;
      const amount = way.isOpaque ? Number.NaN : evaluate(working, amountOf);
      const nudged = (one: Value): number =>
        evaluate(working, (other) => amountOf(other) + (other === one ? (changed.get(one)?.slack ?? 0) : 0));
      const slack = moved.reduce((sum, operand) => sum + Math.abs(nudged(operand) - amount), roundingOf(value, way));
      changed.set(value, { amount, slack });
    };
    visit(this.root);
    return changed;
  }

  /** What one value would have had to be for the root to come out as `wanted` (the secant method). */
  solve(value: Value, wanted: number): Estimate | undefined {
    const at = (amount: number): Estimate => this.redo([value, amount]).get(this.root) as Estimate;
    let [last, next] = [value.amount, value.kind === 'date' ? value.amount + 365 : value.amount * 1.01 + 0.01];
    let before = at(last).amount;
    for (let round = 0; round < 24; round++) {
      const { amount, slack } = at(next);
      const slope = (amount - before) / (next - last);
      if (!Number.isFinite(slope) || slope === 0) return undefined;
      const off = Math.abs(amount - wanted);
      if (off <= 1e-10 * Math.max(1, Math.abs(wanted)))
        return { amount: next, slack: (slack + off) / Math.abs(slope) + 1e-9 };
      [last, before, next] = [next, amount, next + (wanted - amount) / slope];
    }
    return undefined;
  }
}

interface Start {
  readonly odds: number;
  readonly chosen?: { readonly value: Value; readonly way: Way; readonly before: Start };
}

/** The likeliest histories of a value, best first. There are none if it rests on too many others. */
export function historiesOf(explainer: Explainer, root: Value): History[] {
  const histories: History[] = [];
  // In rising order of odds. Each is finished with the likeliest ways, and leaves the others here.
  let waiting: Start[] = [{ odds: 1 }];
  for (let steps = 0; histories.length < MOST.histories && steps < MOST.steps; ) {
    let partial = waiting.pop();
    if (!partial) break;
    const ways = new Map<Value, Way>();
    for (let at: Start = partial; at.chosen; at = at.chosen.before) ways.set(at.chosen.value, at.chosen.way);
    const hasMispick = [...ways.values()].some(({ how }) => how === 'mispick');
    const reached = new Set([root]);
    let odds = [...ways.values()].reduce((product, way) => product * way.odds, 1);
    for (const value of reached) {
      if (++steps > MOST.steps || reached.size > MOST.values) return histories;
      if (!ways.has(value)) {
        const [best, ...others] = explainer.waysOf(value).filter(({ how }) => !hasMispick || how !== 'mispick') as [
          Way,
          ...Way[],
        ];
        for (const way of others) {
          waiting.push({ odds: (partial.odds * way.odds) / best.odds, chosen: { value, way, before: partial } });
        }
        partial = { odds: partial.odds, chosen: { value, way: best, before: partial } };
        ways.set(value, best);
        odds *= best.odds;
      }
      const working = ways.get(value)?.working;
      for (const operand of working ? operandsOf(working) : []) reached.add(operand);
    }
    histories.push(new History(root, ways, odds));
    waiting = waiting.sort((a, b) => a.odds - b.odds).slice(-MOST.histories);
  }
  return histories;
}
