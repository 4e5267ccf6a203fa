import { derive, fitFor } from '../../../origins/values/derive.js';
import { roundest } from '../../../origins/values/likeness.js';
import { isSameValue, keyOf, type Value } from '../../../origins/values/read.js';
import type { Terms } from '../../../origins/values/terms.js';
import {
  combined,
  evaluate,
  type Operation,
  operandsOf,
  substituted,
  type Working,
} from '../../../origins/values/working.js';
import type { Explainer } from './explain.js';
import type { Estimate } from './histories.js';

/** A way in which an agent could have got the right value from its inputs. */
export interface Correction {
  readonly working: Working;
  readonly likelihood: number;
}

const TRIED_TERMS = 32;
const ONE_MORE_STEP: readonly Operation[] = ['plus', 'minus', 'times', 'over', 'plusPercent', 'minusPercent'];
const CONFUSED: readonly (readonly Operation[])[] = [
  ['plus', 'minus'],
  ['times', 'over', 'plus'],
  ['percentOf', 'plusPercent', 'minusPercent', 'beforePercent', 'plus', 'minus'],
  ['times', 'plusShare', 'minusShare'],
];

/** The value, as it would have had to be. */
export function withAmount(value: Value, { amount, slack }: Estimate): Value {
  if (value.kind === 'identifier') return value;
  const round = value.kind === 'date' ? Math.round(amount) : roundest(amount, slack);
  return { ...value, amount: round, key: keyOf(value.kind, round) };
}

/** Searches an agent's inputs for the value that it should have given. Many histories ask the same, so it remembers. */
export class Corrections {
  readonly #explainer: Explainer;
  readonly #known = new Map<Value, Map<string, { terms: Terms; found: Map<string, Correction[]> }>>();
  readonly #originals = new Map<Value, Value>();

  constructor(explainer: Explainer) {
    this.#explainer = explainer;
  }

  /**
   * `changed` has the inputs that were wrong themselves, as they should have been. `used` is what the agent did.
   * Ask in the order of falling odds, since an answer is kept whatever its `least` likelihood was.
   */
  find(
    value: Value,
    wanted: Value,
    needed: Estimate,
    changed: ReadonlyMap<Value, Estimate>,
    used: Working | undefined,
    least: number,
  ): Correction[] {
    const { terms, found } = this.#termsFor(value, changed);
    if (wanted.kind === 'identifier' || value.kind !== wanted.kind) {
      const copies = terms.values.filter((term) => isSameValue(term.value as Value, wanted));
      return copies.map(({ working, share }) => ({ working: this.#asRecorded(working), likelihood: share / 2 }));
    }
    const fit = fitFor({ ...wanted, amount: needed.amount }, needed.slack);
    const key = `${needed.amount.toPrecision(10)} ${needed.slack.toPrecision(1)}`;
    if (!found.has(key)) found.set(key, derive(wanted, terms, fit, { least }));
    const amountOf = (operand: Value): number => changed.get(operand)?.amount ?? operand.amount;
    const repairs = (used ? [...repairsOf(used, terms, value)] : [])
      .map(({ working, likelihood }) => ({ working, likelihood: likelihood * fit(evaluate(working, amountOf)) }))
      .filter(({ likelihood }) => likelihood > 0);
    return [...(found.get(key) ?? []), ...repairs].map(({ working, likelihood }) => ({
      working: this.#asRecorded(working),
      likelihood,
    }));
  }

  #termsFor(value: Value, changed: ReadonlyMap<Value, Estimate>): { terms: Terms; found: Map<string, Correction[]> } {
    const byKey = new Map(
      [...changed].filter(([, { amount }]) => Number.isFinite(amount)).map(([old, now]) => [old.key, { old, now }]),
    );
    const key = [...byKey].map(([key, { now }]) => `${key}=${now.amount}`).join();
    const known = this.#known.get(value) ?? new Map();
    this.#known.set(value, known);
    if (!known.has(key)) {
      const corrected = (seen: Value): Value => {
        const change = byKey.get(seen.key);
        if (!change) return seen;
        const copy = withAmount(seen, { ...change.now, slack: Math.min(change.now.slack, 0.0051) });
        this.#originals.set(copy, change.old);
        return copy;
      };
      const sights = this.#explainer
        .recordedSights(value)
        .map((sight) => ({ ...sight, values: sight.values.map(corrected) }));
      known.set(key, { terms: this.#explainer.termsFor(value, sights), found: new Map() });
    }
    return known.get(key);
  }

  #asRecorded(working: Working): Working {
    return operandsOf(working).reduce(
      (result, operand) => substituted(result, operand, { value: this.#originals.get(operand) ?? operand }),
      working,
    );
  }
}

/** Workings that differ in one thing from the one that was used: a figure, an operation, or a step more or less. */
function* repairsOf(used: Working, { values, totals }: Terms, { kind }: Value): Generator<Correction> {
  if (!('operation' in used)) return;
  const operands = operandsOf(used);
  const terms = [
    ...values.filter(({ value }) => value?.kind !== 'identifier'),
    ...totals.slice(0, 8).map((total) => ({ ...total, share: total.share / 3 })),
  ];
  for (const { working, share, value } of terms.slice(0, TRIED_TERMS)) {
    if (value && operands.some((operand) => isSameValue(operand, value))) continue;
    for (const operand of operands
      .slice(0, TRIED_TERMS)
      .filter((operand) => operand.kind === (value?.kind ?? 'number'))) {
      yield { working: substituted(used, operand, working), likelihood: (0.4 * share) / operands.length };
    }
    for (const operation of kind === 'number' && value?.kind !== 'date' ? ONE_MORE_STEP : []) {
      if (operation.endsWith('Percent') !== (value?.unit?.name === '%')) continue;
      const more = (part: Working): Working => combined(part, operation, working);
      yield { working: more(used), likelihood: 0.05 * share };
      yield { working: { ...used, left: more(used.left) }, likelihood: 0.02 * share };
    }
  }
  for (const working of variantsOf(used)) yield { working, likelihood: 0.06 };
}

function* variantsOf(working: Working): Generator<Working> {
  if (!('operation' in working)) return;
  const { operation, left, right } = working;
  yield left;
  for (const other of new Set(CONFUSED.filter((group) => group.includes(operation)).flat())) {
    if (other !== operation) yield { ...working, operation: other };
  }
  for (const variant of operandsOf(left).length <= TRIED_TERMS ? variantsOf(left) : [])
    yield combined(variant, operation, right);
}
