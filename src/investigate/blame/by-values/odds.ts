// How often agents and sources go wrong, and in which ways. These are rough, and only their ratios matter: a
// hypothesis under which the right value comes out beats the others by orders of magnitude, or nobody is named.
import { isSameValue, type Value } from '../../../origins/values/read.js';
import { operandsOf, type Working } from '../../../origins/values/working.js';
import { isByAgent, type Transcript } from './transcript.js';

export const ODDS = {
  /** An agent gets one value wrong. */
  slip: 0.05,
  /** A document or tool has one value wrong. */
  source: 0.003,
  /** An agent rightly gets a value in a way that the search does not find. */
  unknown: 0.05,
  /** A story of several faults must be so many times as likely as hitting the right value blindly. */
  fluke: 5,
} as const;

/** What is left of a suspicion against an agent that has one of these excuses. */
const EXCUSED = { passedOn: 0.0005, relied: 0.005, forwarded: 0.05, carriedOut: 0.2, byLabel: 20 };

/**
 * An agent got `value` by `used`, and could have got the right one by `right`. That may hold for several agents in
 * a row, since they see the same documents. This says how far it was this one's job, from near 0 to a little over 1.
 */
export function responsibility(transcript: Transcript, value: Value, used: Working, right: Working): number {
  const message = transcript.holderOf(value);
  const [copied, better] = ['value' in used ? used.value : undefined, 'value' in right ? right.value : undefined];
  const leaning = copied ? (better ? transcript.agreement(value, better) : 0) - transcript.agreement(value, copied) : 0;
  const byLabel = EXCUSED.byLabel ** leaning;
  const isAllPassedOn = operandsOf(right).every((operand) => transcript.mentions(message, operand).length > 0);
  if (copied && isAllPassedOn && !isRestated(transcript, value, copied) && !isScaling(right)) {
    // Unless it gave the figure a new name, as in "with 20% VAT the total is 1,200", its reader had all that it needed.
    const isRenamed = message.role !== 'task' && !better && !isSum(right) && leaning === 0;
    const isMislabelled = leaning > 0.4;
    return isRenamed || isMislabelled ? 0.5 : Math.min(1, byLabel) * EXCUSED.passedOn;
  }
  if (copied && message.role === 'task' && isMovedInBulk(transcript, value, copied)) return EXCUSED.passedOn;
  if (reliedOnAnother(transcript, value, used, right)) return Math.min(1, byLabel) * EXCUSED.relied;
  if (!copied || better || isScaling(right)) return byLabel;
  const from = transcript.holderOf(copied);
  if (from.role === 'output' && message.role !== 'output') return byLabel * EXCUSED.forwarded;
  return byLabel * (isByAgent(from) && (message.role === 'arguments' || from.role !== 'task') ? EXCUSED.carriedOut : 1);
}

/** It took another agent's figure, where getting it right would have meant doing that agent's work again. */
function reliedOnAnother(transcript: Transcript, value: Value, used: Working, right: Working): boolean {
  const [before, after] = [operandsOf(used), operandsOf(right)];
  const without = (all: Value[], others: Value[]): Value[] =>
    all.filter((one) => !others.some((other) => isSameValue(one, other)));
  const [dropped, added] = [without(before, after), without(after, before)];
  const told = (dropped.length > 0 ? dropped : before).filter((operand) => isByAgent(transcript.holderOf(operand)));
  return told.some((operand) => {
    const telling = transcript.holderOf(operand);
    const origins = copiesBehind(transcript, operand);
    if (added.every((one) => transcript.mentions(telling, one).length > 0)) {
      // A figure that stands only where a teller is not known to have looked may be its own, and equal by chance.
      const wasShown = origins
        .slice(0, -1)
        .every((copy) =>
          transcript
            .inputsOf(transcript.holderOf(copy))
            .some(({ message, isUnrecorded }) => !isUnrecorded && transcript.mentions(message, copy).length > 0),
        );
      const isListed = wasShown && origins[1] && !isRestated(transcript, operand, origins[1]);
      return added.length > 0 && !isListed && (added.length > 1 || (dropped.length === 0 && isSum(right)));
    }
    const hadThem = (teller: Value): boolean => {
      const inputs = transcript.inputsOf(transcript.holderOf(teller)).filter(({ isUnrecorded }) => !isUnrecorded);
      return added.every((one) => inputs.some(({ message }) => transcript.mentions(message, one).length > 0));
    };
    if (dropped.length === 0)
      return origins.some(hadThem) && added.every((one) => isBeside(transcript, one, origins.at(-1) as Value));
    const isNamedBetter =
      transcript.agreement(value, operand) === 0 && added.some((one) => transcript.agreement(value, one) > 0);
    const isFromOthers = added.every((one) => transcript.holderOf(one).role === 'output');
    return !isFromOthers && (origins.some(hadThem) || !isNamedBetter);
  });
}

/** It came along with the figures around it, as when a whole file is handed over, and nobody chose it. */
function isMovedInBulk(transcript: Transcript, value: Value, original: Value): boolean {
  const around = (one: Value): (string | undefined)[] => {
    const all = transcript.valuesOf(transcript.holderOf(one));
    return [-3, -2, -1, 1, 2, 3].map((offset) => all[all.indexOf(one) + offset]?.key);
  };
  const before = around(original);
  return around(value).filter((key, at) => key !== undefined && key === before[at]).length >= 5;
}

/** Two amounts of one list, in the same message. */
function isBeside(transcript: Transcript, a: Value, b: Value): boolean {
  return a.unit === b.unit && transcript.mentions(transcript.holderOf(b), a).length > 0;
}

/** The value, and each earlier one of which it is a copy. */
function copiesBehind(transcript: Transcript, value: Value): Value[] {
  const copies = [value];
  for (const copy of copies) {
    const inputs = transcript.inputsOf(transcript.holderOf(copy));
    const input = inputs.findLast(({ message }) => transcript.mentions(message, copy).length > 0);
    if (input) copies.push(transcript.mentions(input.message, copy)[0] as Value);
  }
  return copies;
}

/** As in "the lines are 350 and 130, so the total is 350". */
function isRestated(transcript: Transcript, value: Value, original: Value): boolean {
  const times = (one: Value): number => transcript.mentions(transcript.holderOf(one), one).length;
  return times(value) > times(original);
}

function isScaling(working: Working): boolean {
  return 'operation' in working && 'value' in working.left && 'constant' in working.right;
}

function isSum(working: Working): boolean {
  return 'operation' in working && working.operation === 'plus';
}

/** Another value that could stand in this one's place. */
export function isAlike(a: Value, b: Value): boolean {
  const shapeOf = ({ kind, key, written, unit }: Value): string => {
    if (kind !== 'identifier') return `${kind} ${unit?.name === '%'}`;
    return written.includes('@') ? '@' : `${Math.round(key.length / 4)} ${/\d/.test(key)} ${/^\d/.test(key)}`;
  };
  return !isSameValue(a, b) && shapeOf(a) === shapeOf(b);
}

/** The chance that an agent whose arithmetic holds was meant to do something else, which the search cannot find. */
export function roomForError(transcript: Transcript, value: Value, used: Working): number {
  if (!('value' in used)) return 0.1;
  const from = transcript.holderOf(used.value);
  const others = transcript.valuesOf(from).filter((other) => isAlike(other, value));
  if (others.length === 0 || value.kind === 'identifier' || value.unit?.name === '%') return 0.002;
  const isNamedAlike = transcript.agreement(value, used.value) > 0;
  return (isByAgent(from) ? 0.05 : 0.6) * (isNamedAlike ? 0.08 : 1);
}
