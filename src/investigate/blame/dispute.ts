import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import type { RecordedRun } from '../replay/recorded-run.js';
import { stepAt } from '../replay/replay.js';
import { isSame, membersOf, type Path, parseField, spellField, valueAt } from '../replay/values.js';
import { disputableIn } from './disputed.js';

const LISTED_FIELDS = 12;

/** What a person means to dispute: the entry that holds the output, the field as it is spelled, and its value. */
export function aimDispute(
  run: RecordedRun,
  id: Id,
  field: string,
  right: Json | undefined,
): { entry: Id; field: string; wrong: Json } {
  const holder = run.calls.find((call) => call.id === id) ?? stepAt(run, id);
  const whole = disputableIn(holder);
  if (whole === undefined)
    throw new CustodyError('not-found', `${id} has no output to dispute: it failed, or was erased.`);
  const path = parseField(field);
  const wrong = valueAt(whole, path);
  if (wrong === undefined) throw noSuchField(whole, path);
  if (isSame(wrong, right)) {
    throw new CustodyError(
      'invalid-input',
      `${spellField(path)} already is ${JSON.stringify(right)}. Give the value that it should have had.`,
    );
  }
  // No replay could ever give the number, so blame would look past the step that was wrong.
  if (typeof right === 'number' && isNumberAsText(wrong) && Number(wrong) !== right) {
    throw new CustodyError(
      'invalid-input',
      `${spellField(path)} is the text ${JSON.stringify(wrong)}, so give its right value as text too: in JSON, between double quotes.`,
    );
  }
  return { entry: holder.id, field: spellField(path), wrong };
}

function isNumberAsText(value: Json): boolean {
  return typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value);
}

function noSuchField(whole: Json, path: Path): CustodyError {
  const found = path.slice(
    0,
    path.findIndex((_, at) => valueAt(whole, path.slice(0, at + 1)) === undefined),
  );
  const fields = membersOf(valueAt(whole, found)).map(([key]) => spellField([...found, key]));
  const some = fields.length > LISTED_FIELDS ? [...fields.slice(0, LISTED_FIELDS), '…'] : fields;
  const offered = some.length > 0 ? `one of: ${some.join(', ')}` : `"${spellField(found)}"`;
  return new CustodyError('not-found', `There is no field ${spellField(path)}. Try ${offered}`);
}
