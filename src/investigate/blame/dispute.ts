import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { isTelling } from '../replay/assembly.js';
import type { RecordedCall, RecordedDispute, RecordedRun, RecordedStep } from '../replay/recorded-run.js';
import { stepAt } from '../replay/replay.js';
import { isSame, membersOf, type Path, parseField, partsOf, spellField, valueAt } from '../replay/values.js';

const LISTED_FIELDS = 12;

/** What a person means to dispute: the entry that holds the output, the field as it is spelled, and its value. */
export function aimDispute(
  run: RecordedRun,
  id: Id,
  field: string,
  right: Json | undefined,
): { entry: Id; field: string; wrong: Json } {
  const { entry, whole } = disputableAt(run, id);
  const path = parseField(field);
  const wrong = valueAt(whole, path);
  if (wrong === undefined) throw noSuchField(whole, path);
  if (isSame(wrong, right)) {
    throw new CustodyError(
      'invalid-input',
      `${spellField(path)} already is ${JSON.stringify(right)}. Give the value that it should have had.`,
    );
  }
  // A replay gives a string here and could never match a number, so blame would miss the faulty step.
  if (typeof right === 'number' && isNumberAsText(wrong) && Number(wrong) !== right) {
    throw new CustodyError(
      'invalid-input',
      `${spellField(path)} is the text ${JSON.stringify(wrong)}, so give its right value as text too: in JSON, between double quotes.`,
    );
  }
  return { entry, field: spellField(path), wrong };
}

/** Each value that has no members of its own. */
export function disputableFields(run: RecordedRun, id: Id): { field: string; value: Json }[] {
  return [...partsOf(disputableAt(run, id).whole)]
    .filter(([, part]) => membersOf(part).length === 0)
    .map(([path, value]) => ({ field: spellField(path), value }));
}

function disputableAt(run: RecordedRun, id: Id): { entry: Id; whole: Json } {
  const holder = run.calls.find((call) => call.id === id) ?? stepAt(run, id);
  const whole = disputableIn(holder);
  if (whole !== undefined) return { entry: holder.id, whole };
  throw new CustodyError('not-found', `${id} has no output to dispute: it failed, or was erased.`);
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

/** A value that a person has marked as wrong, and where it stands. */
export interface Disputed {
  readonly wrong: Json;
  readonly right?: Json;
  /** The entry and the field that the dispute names. */
  readonly at: { readonly id: Id; readonly path: Path };
  /** Where `step` has it. */
  readonly path: Path;
  /** The step whose output holds it. For a call's argument: the latest step before the call that has it, if any does. */
  readonly step?: RecordedStep;
  /** Set if an argument was disputed, or a decision that is no step of its own. */
  readonly within?: RecordedCall | RecordedStep;
}

/** The latest dispute of each field. A dispute whose field or output has been erased is left out. */
export function disputedIn(run: RecordedRun): Disputed[] {
  const fieldOf = ({ entry, field }: RecordedDispute): string => `${entry} ${spellField(parseField(field ?? ''))}`;
  const readable = run.disputes.filter(({ field }) => field !== undefined);
  const latest = new Map(readable.map((dispute) => [fieldOf(dispute), dispute]));
  return [...latest.values()].flatMap((dispute) => locate(run, dispute) ?? []);
}

function locate(run: RecordedRun, { entry, field = '', value: right }: RecordedDispute): Disputed | undefined {
  const path = parseField(field);
  const holder = [...run.steps, ...run.asides, ...run.calls].find(({ id }) => id === entry);
  const wrong = holder && valueAt(disputableIn(holder), path);
  if (!holder || wrong === undefined) return undefined;
  const at = { id: entry, path };
  if (!('tool' in holder) && run.steps.includes(holder)) return { at, wrong, right, path, step: holder };

  const own = run.steps.filter(({ scope, isDecision }) => scope === holder.scope && !isDecision);
  const before = 'tool' in holder ? run.steps.slice(0, holder.after).reverse() : [];
  for (const step of [...own, ...before]) {
    const found = pathTo(step.output, wrong, path);
    if (found) return { at, wrong, right, path: found, step, within: holder };
  }
  return { at, wrong, right, path, within: holder };
}

function disputableIn(holder: RecordedCall | RecordedStep): Json | undefined {
  if ('tool' in holder) return holder.isErased ? undefined : holder.arguments;
  return holder.erased === 'output' ? undefined : holder.output;
}

/** The path of a value inside another. A path that ends with the same key as `usual` is preferred. */
function pathTo(container: Json | undefined, value: Json, usual: Path): Path | undefined {
  if (container === undefined) return undefined;
  const paths = [...partsOf(container)].filter(([, part]) => isSame(part, value)).map(([path]) => path);
  const alike = paths.find((path) => path.length === 0 || path.at(-1) === usual.at(-1));
  return alike ?? (isTelling(value) ? paths[0] : undefined);
}
