// Follows a call's values back through what the agents wrote, to any that is at odds with what had been read. Pure.
import type { Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import { fieldsOf, textOf } from '../fields.js';
import { coincidence, MOST_CHANCE } from '../values/account.js';
import { derive, fitFor } from '../values/derive.js';
import { figuresIn, spellingsIn } from '../values/find.js';
import { affinity, factorFrom } from '../values/likeness.js';
import { fieldValue, isSameValue, type Value, valuesIn } from '../values/read.js';
import { type Terms, termsOf } from '../values/terms.js';
import { operandsOf } from '../values/working.js';
import {
  type Contradiction,
  givesAccount,
  isAccount,
  otherAccount,
  otherAmount,
  otherOfThatName,
  slipBehind,
} from './contradiction.js';
import type { Passage } from './kept.js';
import type { Lately } from './lately.js';

export interface Traced extends Contradiction {
  /** In the call. */
  readonly argument: Value;
  /** Where the fault first appears, which may be the call itself. */
  readonly value: Value;
  readonly writtenIn: Passage;
  readonly readIn: readonly Passage[];
}

type Fault = Omit<Traced, 'argument'>;

/** A text longer than the first is prose, and one longer than the second is a document that the call only carries. */
const FIELD_CHARS = { value: 80, prose: 4000 };
/** A slip of the pen is rare, so arithmetic that is this much less likely still explains a value better. */
const SLIP_RARITY = 200;
/** In a batch of calls to one tool, the figures of so many earlier calls and results are read. */
const BATCH_PASSAGES = 8;

/** The values of a call that are distinctive enough to be at odds with anything. */
export function valuesToCheck(args: Json | undefined): Value[] {
  const values: Value[] = [];
  const fields = fieldsOf(args).filter(({ isName, text }) => !isName && text.length <= FIELD_CHARS.prose);
  for (const { path, text, isNumber } of fields.slice(0, limits.conflictValues * 8)) {
    if (values.length >= limits.conflictValues) break;
    if (!/[\p{Nd}@]/u.test(text)) continue;
    const whole = text.length <= FIELD_CHARS.value ? fieldValue(isNumber ? Number(text) : text, path) : undefined;
    if (whole && isDistinctive(whole)) values.push(whole);
    else if (!isNumber) {
      const telling = valuesIn(text).filter((value) => isDistinctive(value) && (isAccount(value) || hasUnit(value)));
      values.push(...telling.map((value) => ({ ...value, path })));
    }
  }
  return values.slice(0, limits.conflictValues);
}

function isDistinctive(value: Value): boolean {
  const { kind, amount, written, isDoubtful } = value;
  if (isDoubtful) return false;
  if (kind === 'number') return Math.abs(amount) >= 10 || (!Number.isInteger(amount) && value.unit !== undefined);
  if (kind === 'date' || isAccount(value) || /^[^\s@]+@[^\s@]+$/.test(written)) return true;
  return /^[\w#-]+$/.test(written) && written.replace(/\D/g, '').length >= 4;
}

function hasUnit({ unit }: Value): boolean {
  return unit !== undefined && ['money', 'mass', 'volume'].includes(unit.measure);
}

/** `call` holds the arguments, and follows all that came `lately`. */
export function traceConflicts(values: readonly Value[], call: Passage, lately: Lately): Traced[] {
  const tracer = new Tracer([...lately.passages, call], lately.isWhole);
  return values.flatMap((argument) => {
    const fault = tracer.faultBehind(argument, lately.passages.length);
    return fault ? { ...fault, argument } : [];
  });
}

class Tracer {
  readonly #passages: readonly Passage[];
  readonly #isWhole: boolean;
  readonly #faults = new Map<string, Fault | undefined>();
  #read: (readonly Value[] | undefined)[] | undefined;
  #stepsLeft: number = limits.conflictValues * 2;

  constructor(passages: readonly Passage[], isWhole: boolean) {
    this.#passages = passages;
    this.#isWhole = isWhole;
  }

  /** `at` is the place of a passage that holds the value. */
  faultBehind(value: Value, at: number): Fault | undefined {
    const key = `${value.kind} ${value.key}`;
    if (!this.#faults.has(key) && this.#stepsLeft-- > 0) {
      this.#faults.set(key, undefined);
      this.#faults.set(key, this.#trace(value, at));
    }
    return this.#faults.get(key);
  }

  #trace(sought: Value, from: number): Fault | undefined {
    let first = from;
    for (let at = this.#passages.length - 2; at >= 0; at--) {
      const passage = this.#passages[at] as Passage;
      if (!holds(passage, sought)) continue;
      if (passage.role === 'source' && this.#isOutside(passage)) {
        const operands = this.#givenFor(sought, passage);
        if (!operands) return this.#misnamed(sought, at);
        // A calculator's result is as sound as what it was given, and an echo vouches for nothing.
        if (operands.length > 0) return this.#firstFault(operands, at);
      }
      first = Math.min(first, at);
    }
    const { role } = this.#passages[first] as Passage;
    if (role === 'prompt' || role === 'source') return undefined;
    const asWritten = this.#valuesAt(first).find((value) => isSameValue(value, sought));
    return this.#judge(first === from || !asWritten || asWritten.isDoubtful ? sought : asWritten, first);
  }

  /** The source at `at` holds the value, but its reader may have passed it on under the name of another figure there. */
  #misnamed(sought: Value, at: number): Fault | undefined {
    const source = this.#passages[at] as Passage;
    if (sought.kind !== 'number' || !source.call || source.chars > FIELD_CHARS.prose) return undefined;
    const writtenIn = this.#passages
      .slice(at + 1)
      .find((passage) => passage.role === 'answer' && holds(passage, sought));
    if (!writtenIn || writtenIn.agent !== source.agent || writtenIn.chars > FIELD_CHARS.prose) return undefined;
    const [read, said] = [valuesIn(source.content), valuesIn(writtenIn.content)];
    const value = said.find((other) => isSameValue(other, sought));
    const other = value && otherOfThatName(value, read, 2);
    if (!value || !other || this.#isDeliberate(other, said, writtenIn)) return undefined;
    const isNamedOtherwise = (seen: Value): boolean => seen.label.length > 0 && affinity(seen, value) === 0;
    return read.filter((seen) => isSameValue(seen, value)).every(isNamedOtherwise)
      ? { ...other, value, writtenIn, readIn: [source] }
      : undefined;
  }

  /** What an agent of this run stored is its own word, though another reads it back. */
  #isOutside({ holder }: Passage): boolean {
    return !this.#passages.some((other) => other.role === 'answer' && other.holder.id === holder.id);
  }

  /** The arguments from which a result's value follows: none if it repeats one, and undefined if it is news. */
  #givenFor(value: Value, { call }: Passage): Value[] | undefined {
    const given = call && this.#passages.find(({ role, holder }) => role === 'arguments' && holder.id === call.id);
    if (!given) return undefined;
    if (holds(given, value)) return [];
    if (value.kind !== 'number' || given.chars > FIELD_CHARS.value * 4) return undefined;
    const [best] = derive(value, termsOf([{ values: valuesIn(given.content) }]), fitFor(value));
    return best && coincidence(value, best) <= MOST_CHANCE ? operandsOf(best.working) : undefined;
  }

  /** The value first appears in the passage `at`. */
  #judge(value: Value, at: number): Fault | undefined {
    const writtenIn = this.#passages[at] as Passage;
    const earlier = this.#passages.slice(0, at).map((passage, place) => ({
      passage,
      values: this.#valuesAt(place),
      // What is older stands out less, and so does what another agent read.
      weight: (passage.role === 'source' && passage.agent !== writtenIn.agent ? 0.3 : 1) / Math.sqrt(at - place),
    }));
    const beside = this.#valuesAt(at).filter(({ start, path }) => start !== value.start || path !== value.path);
    const isWhole = this.#isWhole && earlier.every((_, place) => this.#read?.[place]);
    const sources = earlier.filter(({ passage }) => passage.role === 'source');
    const ownReading = sources.filter(({ passage }) => passage.agent === writtenIn.agent && passage.call);
    const seen = termsOf(earlier);

    // An agent may name a rate of its own beside the result.
    const rates = beside.filter((other) => other.kind === 'number' && !isSameValue(other, value) && isRate(other));
    const [best] = derive(value, rates.length > 0 ? termsOf([...earlier, { values: rates }]) : seen, fitFor(value));
    const slip = slipBehind(value, seen, isWhole);
    const isDerived = best !== undefined && coincidence(value, best) <= MOST_CHANCE;
    const bases = supposedBases(value, seen);
    const unlike = (): Contradiction | undefined => {
      const [all, own] = [sources, ownReading].map((sights) => sights.flatMap(({ values }) => values)) as [
        Value[],
        Value[],
      ];
      if (value.kind !== 'number') return otherAccount(value, all);
      if (best) return undefined;
      if (writtenIn.role === 'answer') return otherOfThatName(value, own, bases.length > 0 ? 2 : 1);
      return writtenIn === this.#passages.at(-1) && bases.length === 0 ? otherAmount(value, all) : undefined;
    };
    const isSlip = slip !== undefined && slip.likelihood / SLIP_RARITY > (best?.likelihood ?? 0);
    const contradiction = isSlip ? slip : isWhole ? unlike() : undefined;

    if (contradiction && !this.#isDeliberate(contradiction, beside, writtenIn)) {
      const operands = operandsOf(contradiction.expected);
      const holding = (operand: Value): Passage[] =>
        earlier
          .filter(({ values }) => values.some((other) => isSameValue(other, operand)))
          .map(({ passage }) => passage);
      const readIn = operands.flatMap((operand) => holding(operand).slice(0, 1));
      return { ...contradiction, value, writtenIn, readIn: [...new Set(readIn)] };
    }
    return this.#firstFault(isDerived ? operandsOf(best.working) : bases, at);
  }

  /** An agent that names both values, or a run that has acted on the other already, has two things in mind. */
  #isDeliberate({ expected, amount }: Contradiction, beside: readonly Value[], writtenIn: Passage): boolean {
    if (!('value' in expected)) return beside.some((other) => Math.abs(other.amount - amount) < other.step);
    const calls = this.#passages.filter((passage) => passage.role === 'arguments' && this.#isOfSameTool(passage));
    return [writtenIn, ...calls].some((passage) => holds(passage, expected.value));
  }

  /** Whether it is the arguments or the result of a call to the tool that is being checked. */
  #isOfSameTool({ holder, call }: Passage): boolean {
    const [own, other] = [this.#passages.at(-1)?.holder, call ?? holder];
    return own?.kind === 'action' && other.kind === 'action' && other.body.tool === own.body.tool;
  }

  #firstFault(values: readonly Value[], at: number): Fault | undefined {
    for (const value of values.filter(isDistinctive)) {
      const place = this.#passages.findIndex((_, place) => place <= at && this.#valuesAt(place).includes(value));
      // An earlier call of the batch was traced when it was made.
      if (place >= 0 && place < at && this.#isOfSameTool(this.#passages[place] as Passage)) continue;
      const fault =
        place >= 0 || this.#passages[at]?.role === 'source'
          ? this.faultBehind(value, place < 0 ? at : place)
          : undefined;
      if (fault) return fault;
    }
    return undefined;
  }

  /** The call, the request and then the latest passages are read, as far as the limits allow. */
  #valuesAt(at: number): readonly Value[] {
    if (!this.#read) {
      this.#read = [];
      let [chars, count]: [number, number] = [limits.conflictFigureChars, limits.conflictFigures];
      const last = this.#passages.length - 1;
      let batch = 0;
      for (const place of new Set([last, 0, ...[...this.#passages.keys()].reverse()])) {
        const passage = this.#passages[place] as Passage;
        if (passage.chars > chars || count <= 0) continue;
        if (place < last && this.#isOfSameTool(passage) && ++batch > BATCH_PASSAGES) continue;
        const values = valuesOf(passage);
        chars -= passage.chars;
        count -= values.length;
        if (count >= 0) this.#read[place] = values;
      }
    }
    return this.#read[at] ?? [];
  }
}

/** Passages are kept from one call of a run to the next, and so is what was found in them. */
function oncePerPassage<Found>(find: (content: Json | undefined) => Found): (passage: Passage) => Found {
  const known = new WeakMap<Passage, Found>();
  return (passage) => {
    if (!known.has(passage)) known.set(passage, find(passage.content));
    return known.get(passage) as Found;
  };
}

const valuesOf = oncePerPassage<readonly Value[]>(valuesIn);

const figureFieldsOf = oncePerPassage((content) => {
  const fields = fieldsOf(content);
  return {
    numbers: fields.filter(({ isNumber }) => isNumber).map(({ text }) => Number(text)),
    texts: fields.filter(({ text, isNumber }) => !isNumber && /\p{Nd}|base64/iu.test(text)).map(({ text }) => text),
  };
});

function holds(passage: Passage, value: Value): boolean {
  const { content } = passage;
  if (value.kind === 'identifier') {
    return spellingsIn(content, [value]).length > 0 || (isAccount(value) && givesAccount(textOf(content), value));
  }
  const { numbers, texts } = figureFieldsOf(passage);
  return numbers.includes(value.amount) || texts.some((text) => Boolean(figuresIn(text, [value])[0]?.length));
}

function isRate({ unit, amount }: Value): boolean {
  return unit?.measure === 'ratio' || unit === undefined || amount < 100;
}

/** The figures from which a round factor, such as a rate of tax that the agent knew, gives the value. */
function supposedBases(value: Value, { values }: Terms): Value[] {
  if (value.kind !== 'number') return [];
  return values.slice(0, 24).flatMap(({ value: base, amount }) => {
    if (base?.kind !== 'number' || amount === 0) return [];
    const factor = factorFrom(amount, value);
    const isRound = factor === Number(factor.toPrecision(3));
    return isRound && ((factor >= 0.5 && factor <= 1.5) || (factor >= 50 && factor <= 150)) ? base : [];
  });
}
