import { chanceOf, lastDigitOf, miscopy, slipsBehind } from '../../../origins/values/likeness.js';
import { isSameValue, type Value } from '../../../origins/values/read.js';
import { operandsOf, type Working } from '../../../origins/values/working.js';
import { Corrections, withAmount } from './corrections.js';
import { type Explainer, isCommonKnowledge, type Way } from './explain.js';
import { chanceOfOtherFactor, isChanceCorrection, isLostInRounding } from './flukes.js';
import { type Estimate, type History, historiesOf } from './histories.js';
import { ODDS, responsibility, roomForError } from './odds.js';
import { isByAgent, isWord } from './transcript.js';

/** One answer to the question of who was wrong. */
export interface Hypothesis {
  readonly history: History;
  /** The values that were wrong in themselves, and not through another. */
  readonly faults: readonly Value[];
  /** A fault beside the history's own, as it would have had to be, and how its author could have got that. */
  readonly put?: { readonly value: Value; readonly right?: Value; readonly working?: Working };
  /** The right value, if the dispute gives it. */
  readonly right?: Value;
  /** With each fault put right from its author's own inputs, the right value comes out. */
  readonly isTested: boolean;
  /** The author of `put` could have got the right value, but it was hardly its job to, or only by chance. */
  readonly isExcused?: boolean;
  /** How likely the record and the right value are under it, beside the other hypotheses. */
  readonly odds: number;
}

/** A hypothesis so much less likely than the best is not worked out. */
const NEGLIGIBLE = 2e-3;
/** A short value is often hit blindly, but is not held to more than a value of four digits. */
const NO_FLUKE = 3e-5;
const MOST_FAULTS = 3;
const PLAUSIBLE = 0.05;
const EXCUSED_BELOW = 0.012;

/** Each history on its own, and with each of its values in turn taken for one more fault. */
export function hypothesesFor(explainer: Explainer, wrong: Value, right: Value | undefined): Hypothesis[] {
  const inquiry = new Inquiry(explainer, right);
  const found: Hypothesis[] = [];
  let best = 0;
  const keep = (hypothesis: Hypothesis): void => {
    // With enough faults, anything can be made to come out.
    if (hypothesis.faults.length > MOST_FAULTS) return;
    const isFluke =
      right && hypothesis.faults.length > 1 && hypothesis.odds < ODDS.fluke * Math.min(chanceOf(right), NO_FLUKE);
    const odds = hypothesis.odds * (isFluke ? ODDS.unknown : 1);
    found.push({ ...hypothesis, right, odds, isTested: hypothesis.isTested && !isFluke });
    best = Math.max(best, odds);
  };
  for (const history of historiesOf(explainer, wrong)) {
    if (history.odds < best * NEGLIGIBLE) continue;
    const own = inquiry.asItStands(history);
    if (own) keep(own);
    for (const value of own?.isTested ? [] : history.ways.keys()) {
      if (!history.isFault(value)) inquiry.withFaultAt(history, value, best).forEach(keep);
    }
  }
  return found.sort((a, b) => b.odds - a.odds);
}

class Inquiry {
  readonly #explainer: Explainer;
  readonly #corrections: Corrections;
  readonly #right: Value | undefined;

  constructor(explainer: Explainer, right: Value | undefined) {
    this.#explainer = explainer;
    this.#corrections = new Corrections(explainer);
    this.#right = right;
  }

  asItStands(history: History): Hypothesis | undefined {
    const faults = [...history.ways.keys()].filter((value) => history.isFault(value));
    const right = this.#right;
    if (faults.length === 0) return undefined;
    if (!right) return { history, faults, isTested: false, odds: history.odds };
    const end = copiedFrom(history, history.root);
    const redone = history.redo().get(history.root) as Estimate;
    // A lone mispick is found as well by `withFaultAt`, which would count it twice.
    if (faults.every((value) => history.ways.get(value)?.how === 'mispick')) return undefined;
    if (isSameValue(end, right) || Math.abs(redone.amount - right.amount) <= redone.slack + 1e-9) {
      return { history, faults, isTested: true, odds: history.odds * sharpness(right, redone) };
    }
    const isOpaque = faults.some((fault) => isBehindOpaque(history, fault));
    return isOpaque ? { history, faults, isTested: false, odds: history.odds * chanceOfOutcome(right) } : undefined;
  }

  withFaultAt(history: History, value: Value, best: number): Hypothesis[] {
    const { transcript } = this.#explainer;
    const way = history.ways.get(value) as Way;
    const isAgents = isByAgent(transcript.holderOf(value));
    if (!isAgents && way.how === 'supported') return [];
    if (isAgents && isOnlyPassedOver(history, value)) return [];
    const prior = !isAgents ? ODDS.source : way.how === 'supported' || isCommonKnowledge(value) ? ODDS.slip : 1;
    if (history.odds * prior < best * NEGLIGIBLE) return [];
    const faultsBehind = (values: readonly Value[], last?: Value): Value[] =>
      history.behind(values, last).filter((other) => history.isFault(other));
    const later = faultsBehind([history.root], value);
    const all = [value, ...faultsBehind([history.root])];
    const untested = (likelihood: number, right?: Value): Hypothesis => {
      const room = !isAgents
        ? 1
        : way.how === 'supported'
          ? ODDS.unknown * roomForError(transcript, value, way.working as Working)
          : this.#right
            ? ODDS.unknown
            : 1;
      return {
        history,
        faults: all,
        put: { value, right },
        isTested: false,
        odds: history.odds * prior * room * likelihood,
      };
    };
    if (!this.#right) return [untested(1)];
    // A reference that nothing supports, and that is like no other, is most often just its author's own.
    const asReference = isAgents && value.kind === 'identifier' && way.how === 'unexplained' ? ODDS.slip : 1;
    if (isBehindOpaque(history, value)) return [untested(asReference * chanceOfOutcome(this.#right))];
    const needed = this.#needed(history, value, this.#right);
    if (!needed) return [];
    const { right, estimate } = needed;
    // A price or a rate that would have had to be negative is hardly the fault.
    const bySign = right.amount * value.amount < 0 && value !== history.root ? 0.01 : 1;
    const bySlack = sharpness(this.#right, history.redo([value, estimate.amount]).get(history.root));
    if (!isAgents) return [untested(bySign * bySlack * this.#ofSource(history, value, right), right)];

    const upstream = new Set(history.behind(history.operandsOf(value)));
    const changed = new Map([...history.redo()].filter(([other]) => upstream.has(other)));
    const used = way.how === 'supported' ? way.working : undefined;
    const isGivenToo = used && !('value' in used) && transcript.mentions(transcript.holderOf(value), right).length > 0;
    // Arithmetic that holds speaks for its author, even in a history that takes the value for unexplained.
    const holding = this.#explainer.waysOf(value).find(({ how, odds }) => how === 'supported' && odds >= PLAUSIBLE);
    const done = used ?? holding?.working ?? way.working;
    const corrections = this.#corrections
      .find(value, right, estimate, changed, used, (best * NEGLIGIBLE) / (history.odds * prior))
      .filter(({ working }) => 'value' in working || !isLostInRounding(estimate))
      .map(({ working, likelihood }) => {
        const job = used ? responsibility(transcript, value, used, working) * (isGivenToo ? 0.01 : 1) : 1;
        const faults = [value, ...new Set([...later, ...faultsBehind(operandsOf(working))])];
        return {
          history,
          faults,
          put: { value, right, working },
          isTested: true,
          isExcused: job < EXCUSED_BELOW || (done !== undefined && isChanceCorrection(value, right, done, working)),
          odds: history.odds * prior * likelihood * job * bySign * bySlack,
        };
      });
    // `untested` discounts work that the search cannot find, and a wrong factor is an ordinary slip.
    const byFactor = used ? chanceOfOtherFactor(used, estimate) / ODDS.unknown : 0;
    return [...corrections, untested(bySign * bySlack * Math.max(chanceOf(right), byFactor), right)];
  }

  /** What the value would have had to be. Nothing, if no change in it gives the right one. */
  #needed(history: History, value: Value, right: Value): { right: Value; estimate: Estimate } | undefined {
    const copies = copiesOf(history, history.root);
    if (copies.includes(value) && history.behind([history.root], value).length === copies.indexOf(value) + 1) {
      const { label, unit = right.unit } = value;
      return { right: { ...right, label, unit }, estimate: { amount: right.amount, slack: 0 } };
    }
    const estimate = right.kind === history.root.kind ? history.solve(value, right.amount) : undefined;
    if (!estimate || Math.abs(estimate.amount - value.amount) <= estimate.slack) return undefined;
    return { right: withAmount(value, estimate), estimate };
  }

  /** How likely it is that a source which is wrong should have said just this. */
  #ofSource(history: History, value: Value, right: Value): number {
    const { transcript } = this.#explainer;
    const source = transcript.holderOf(value);
    const readers = [...history.ways.keys()].filter((other) => history.operandsOf(other).includes(value));
    // A source that has the right value too is wrong only if this one was taken for what the source calls it.
    const isTakenAsNamed = readers.some((reader) => transcript.agreement(reader, value) === 1);
    if (!isTakenAsNamed && transcript.mentions(source, right).length > 0) return chanceOf(right) / 100;
    const slip = value.kind === 'identifier' ? miscopy(value.key, right.key) : slipsBehind(value).get(right.amount);
    // Another source may contradict it. An agent that read both and took the wrong one was not misled, but chose badly.
    const seen = new Set(
      readers.flatMap((reader) => transcript.inputsOf(transcript.holderOf(reader))).map(({ message }) => message),
    );
    const isContradicted = transcript.messages.some(
      (other) =>
        !isByAgent(other) &&
        !seen.has(other) &&
        transcript
          .mentions(other, right)
          .some((one) => one.kind === 'identifier' || transcript.agreement(one, value) > 0.5),
    );
    return chanceOf(right) + (slip?.likelihood ?? 0) / 20 + (isContradicted ? 0.5 : 0);
  }
}

/** Nobody used it, and nothing gives it. That it should have been used, and been another figure too, explains anything. */
function isOnlyPassedOver(history: History, value: Value): boolean {
  const users = [...history.ways].filter(([other]) => history.operandsOf(other).includes(value));
  const isUnexplained = history.ways.get(value)?.how === 'unexplained';
  return isUnexplained && users.length > 0 && users.every(([, { how }]) => how === 'mispick');
}

/** The value, and in turn each one of which it is a copy, or was meant to be. */
function copiesOf(history: History, value: Value): Value[] {
  const copies = [value];
  for (const copy of copies) {
    const { working, isOpaque } = history.ways.get(copy) as Way;
    if (working && 'value' in working && !isOpaque) copies.push(working.value);
  }
  return copies;
}

/** Where rounding on the way leaves room for many amounts as exact as the right one, it is only one of them. */
function sharpness({ kind, amount }: Value, redone: Estimate | undefined): number {
  return kind === 'number' && redone?.slack ? Math.min(1, lastDigitOf(amount) / redone.slack) : 1;
}

/** A verdict has few alternatives, so another input may well give the right one. */
function chanceOfOutcome(right: Value): number {
  return isWord(right) ? 0.5 : chanceOf(right);
}

function copiedFrom(history: History, value: Value): Value {
  return copiesOf(history, value).at(-1) as Value;
}

function isBehindOpaque(history: History, value: Value): boolean {
  const opaque = [...history.ways]
    .filter(([, { isOpaque }]) => isOpaque)
    .flatMap(([other]) => history.operandsOf(other));
  return opaque.length > 0 && history.behind(opaque).includes(value);
}
