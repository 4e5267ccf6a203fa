import type { Json } from '../../../model/json.js';
import { limits } from '../../../model/limits.js';
import { fileUnder } from '../../../model/lists.js';
import { textOf } from '../../../origins/fields.js';
import { spellingsIn } from '../../../origins/values/find.js';
import { affinity } from '../../../origins/values/likeness.js';
import { isSameValue, type Value, valuesIn } from '../../../origins/values/read.js';
import type { Sight } from '../../../origins/values/terms.js';
import type { RecordedMessage } from '../../replay/recorded-run.js';
import { partsOf } from '../../replay/values.js';

/** One message as it bears on a later one. */
export interface Input extends Sight {
  readonly message: RecordedMessage;
  /** The record does not show that it reached the author, but frameworks pass on more than they record. */
  readonly isUnrecorded?: boolean;
}

/** How much a message stands out to its reader. Each newer one fades it, down to `oldest`. */
const WEIGHT = { unrecorded: 0.02, prompt: 0.2, own: 0.4, fading: 0.75, oldest: 0.3 };
/** The latest messages that may have reached an author without a record. */
const MOST_UNRECORDED = 40;

export function isByAgent({ contexts }: RecordedMessage): boolean {
  return contexts.length > 0;
}

/** Such as a name or a verdict, which may follow from figures in a way that is no arithmetic. */
export function isWord({ kind, written }: Value): boolean {
  return kind === 'identifier' && !/[\d@]/.test(written);
}

/** `true`, `false` and `null` stand everywhere, so they count only under the sought one's name. */
function flagsIn(content: Json | undefined, sought: Value): Value[] {
  if (content === undefined || !['true', 'false', 'null'].includes(sought.text)) return [];
  const name = sought.path.split('.').at(-1);
  return [...partsOf(content)]
    .filter(
      ([path, part]) =>
        (path.at(-1) ?? '') === name && typeof part !== 'string' && JSON.stringify(part) === sought.text,
    )
    .map(([path]) => ({ ...sought, path: path.join('.') }));
}

/** A run's messages as values, each read once, and what the author of each had before it. */
export class Transcript {
  readonly messages: readonly RecordedMessage[];
  readonly #sought: readonly Value[];
  readonly #positions: ReadonlyMap<RecordedMessage, number>;
  readonly #values = new Map<RecordedMessage, Value[]>();
  readonly #indexes = new Map<RecordedMessage, Map<string, Value[]>>();
  readonly #unread = new Set<RecordedMessage>();
  #charsLeft: number = limits.blameChars;
  readonly #holders = new Map<Value, RecordedMessage>();
  readonly #inputs = new Map<RecordedMessage, Input[]>();

  /** `sought` are texts, such as names, to be found wherever they stand. Numbers, dates and identifiers always are. */
  constructor(messages: readonly RecordedMessage[], sought: readonly Value[]) {
    this.messages = messages;
    this.#sought = sought;
    this.#positions = new Map(messages.map((message, at) => [message, at]));
  }

  valuesOf(message: RecordedMessage): readonly Value[] {
    let values = this.#values.get(message);
    if (!values) {
      const { length } = textOf(message.content);
      if (length > this.#charsLeft) this.#unread.add(message);
      else this.#charsLeft -= length;
      const read = this.#unread.has(message) ? [] : valuesIn(message.content);
      const keys = new Set(read.map(({ key }) => key));
      values = [
        ...read,
        ...spellingsIn(
          message.content,
          this.#sought.filter(({ key }) => !keys.has(key)),
        ),
      ];
      values.push(...this.#sought.flatMap((sought) => flagsIn(message.content, sought)));
      this.#values.set(message, values);
      for (const value of values) this.#holders.set(value, message);
    }
    return values;
  }

  /** It is not in the record, or it is too long to read. */
  isGap(message: RecordedMessage): boolean {
    return message.isMissing === true || this.#unread.has(message);
  }

  /** Counts a value among a message's, though it was not read from it. */
  adopt(value: Value, message: RecordedMessage): Value {
    this.#holders.set(value, message);
    return value;
  }

  holderOf(value: Value): RecordedMessage {
    return this.#holders.get(value) as RecordedMessage;
  }

  positionOf(message: RecordedMessage): number {
    return this.#positions.get(message) as number;
  }

  /** Each place at which the message has this value. */
  mentions(message: RecordedMessage, value: Value): Value[] {
    let index = this.#indexes.get(message);
    if (!index) {
      index = new Map();
      for (const one of this.valuesOf(message)) fileUnder(index, one.key, one);
      this.#indexes.set(message, index);
    }
    return index.get(value.key)?.filter((other) => isSameValue(other, value)) ?? [];
  }

  /** From 0 to 1: how far two values are called the same thing, wherever their messages mention them. */
  agreement(a: Value, b: Value): number {
    const all = (value: Value): Value[] => [value, ...this.mentions(this.holderOf(value), value).slice(0, 8)];
    return Math.max(...all(a).flatMap((one) => all(b).map((other) => affinity(one, other))));
  }

  /**
   * Where several hold one value, the last is taken to be its origin. So agents' words come after raw material: an
   * agent that was told a figure took it from there, even if it read the document too.
   */
  inputsOf(message: RecordedMessage): readonly Input[] {
    let inputs = this.#inputs.get(message);
    if (!inputs) {
      inputs = isByAgent(message) ? this.#seenBy(message) : this.#behind(message);
      this.#inputs.set(message, inputs);
    }
    return inputs;
  }

  #seenBy(message: RecordedMessage): Input[] {
    const position = this.positionOf(message);
    const isOwn = ({ contexts }: RecordedMessage): boolean => message.contexts.includes(contexts[0] ?? -1);
    const hasArrived = ({ arrivals }: RecordedMessage): boolean =>
      arrivals.some(
        ({ context, after }) => after <= position && (context === 'any' || message.contexts.includes(context)),
      );
    const earlier = this.messages.slice(0, position);
    const seen = earlier.filter((other) => isOwn(other) || hasArrived(other));
    // The latest are read first, in case there is too much to read all.
    for (const other of seen.toReversed()) this.valuesOf(other);
    const inputs = seen.map((other, at) => {
      const fading = Math.max(WEIGHT.oldest, WEIGHT.fading ** (seen.length - 1 - at));
      return this.#input(other, fading * (isOwn(other) ? WEIGHT.own : other.role === 'prompt' ? WEIGHT.prompt : 1));
    });
    const unseen = earlier.filter((other) => !isOwn(other) && !hasArrived(other) && other.role !== 'stored');
    const rank = ({ message }: Input): number => (isByAgent(message) ? 2 : message.role === 'prompt' ? 0 : 1);
    const ranked = (all: Input[]): Input[] => all.sort((a, b) => rank(a) - rank(b));
    const unrecorded = unseen.slice(-MOST_UNRECORDED).map((other) => this.#input(other, WEIGHT.unrecorded, true));
    return [...ranked(unrecorded), ...ranked(inputs)];
  }

  /** A tool's result may come of its arguments, or of an agent that it ran. A prompt may repeat anything before it. */
  #behind(message: RecordedMessage): Input[] {
    const earlier = this.messages.slice(0, this.positionOf(message));
    if (message.role === 'prompt') {
      const latest = earlier.slice(-MOST_UNRECORDED);
      return [...latest.filter((other) => !isByAgent(other)), ...latest.filter(isByAgent)].map((other) =>
        this.#input(other, 1),
      );
    }
    const call = earlier.findLastIndex(({ id, role }) => id === message.id && role === 'arguments');
    if (message.role !== 'result' || call < 0) return [];
    const caller = earlier[call]?.contexts[0];
    const answers = earlier
      .slice(call + 1)
      .filter(({ role, arrivals }) => role === 'output' && arrivals[0]?.context === caller);
    return [earlier[call] as RecordedMessage, ...answers].map((other) => this.#input(other, 1));
  }

  /** Set if a tool gave back what an agent had brought into the run and saved with another call. */
  savedEarlier(value: Value): Value | undefined {
    const earlier = this.messages.slice(0, this.positionOf(this.holderOf(value)));
    const holders = earlier.filter((other) => this.mentions(other, value).length > 0);
    const saving = holders.findLast(({ role }) => role === 'arguments');
    return saving && isByAgent(holders[0] as RecordedMessage) ? this.mentions(saving, value)[0] : undefined;
  }

  #input(message: RecordedMessage, weight: number, isUnrecorded = false): Input {
    return { message, values: this.valuesOf(message), weight, isUnrecorded };
  }
}
