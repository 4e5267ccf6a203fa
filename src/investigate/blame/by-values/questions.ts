import type { Json } from '../../../model/json.js';
import { fieldValue, isSameValue, type Value, valuesIn } from '../../../origins/values/read.js';
import { differences, membersOf, type Path, parseField, valueAt } from '../../replay/values.js';

/** One wrong value to trace. Where a disputed text has several and the dispute does not say which, it is any of them. */
export interface Question {
  readonly wrong: readonly Value[];
  readonly right?: Value;
}

const MOST = { questions: 8, values: 12 };

/** A dispute may be of one value, of a sentence, or of a whole object. */
export function questionsIn(wrong: Json, right: Json | undefined, path: Path): Question[] {
  const isCompound = (value: Json | undefined): boolean => membersOf(value).length > 0;
  if (isCompound(wrong) && isCompound(right)) {
    const changed = differences(wrong, right).filter(({ recorded, field }) => recorded !== undefined && field !== '.');
    return changed.slice(0, MOST.questions).flatMap(({ field, replayed }) => {
      const inner = parseField(field);
      return questionsIn(valueAt(wrong, inner) as Json, replayed, [...path, ...inner]);
    });
  }
  const field = path.join('.');
  const [said, meant] = [valuesAt(wrong, field), right === undefined || right === null ? [] : valuesAt(right, field)];
  const without = (all: Value[], others: Value[]): Value[] =>
    all.filter((one, at) => ![...others, ...all.slice(0, at)].some((other) => isSameValue(one, other)));
  const [dropped, added] = [without(said, meant), without(meant, said)];
  if (dropped.length === 0)
    return [{ wrong: [wholeOf(wrong, field)], right: right === undefined ? undefined : wholeOf(right, field) }];
  if (dropped.length === added.length)
    return dropped
      .slice(-MOST.questions)
      .map((value, at, { length }) => ({ wrong: [value], right: added.at(at - length) }));
  const last = added.at(-1);
  const alike = dropped.filter(
    ({ kind, unit }) => !last || (kind === last.kind && (unit?.name === '%') === (last.unit?.name === '%')),
  );
  return [{ wrong: (alike.length > 0 ? alike : dropped).slice(-MOST.values), right: last }];
}

function valuesAt(content: Json, field: string): Value[] {
  const whole = wholeOf(content, field);
  const isProse =
    typeof content === 'object' || (whole.kind === 'identifier' && /\p{Ll}{2} |\s\p{Ll}{2}/u.test(whole.text));
  const inner = isProse ? valuesIn(content).filter(({ isDoubtful }) => !isDoubtful) : [];
  return inner.length > 0
    ? inner.map((value) => ({ ...value, path: [field, value.path].filter(Boolean).join('.') }))
    : [whole];
}

function wholeOf(content: Json, field: string): Value {
  return fieldValue(
    typeof content === 'string' || typeof content === 'number' ? content : JSON.stringify(content),
    field,
  );
}
