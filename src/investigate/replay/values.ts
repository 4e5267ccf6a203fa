import { z } from 'zod';
import { isObject, type Json, memberOf } from '../../model/json.js';
import { type Infer, json } from '../../model/shapes.js';

/** Member names and array positions, from the outside in. The empty path is the whole value. */
export type Path = readonly string[];

/** A side is left out where that value has no such field. */
export const difference = z
  .object({ field: z.string(), recorded: json.optional(), replayed: json.optional() })
  .meta({ id: 'Difference' });

export interface Difference extends Infer<typeof difference> {}

type Maybe = Json | undefined;

/** `lines.0.amount`, `lines[0].amount`, or `.` for the whole value. A backslash makes the next character plain. */
export function parseField(field: string): Path {
  const keys = field.match(/(?:\\.|[^.[\]\\])+/gs) ?? [];
  return keys.map((key) => key.replaceAll(/\\(.)/gs, '$1'));
}

export function spellField(path: Path): string {
  return path.length === 0 ? '.' : path.map((key) => key.replaceAll(/[.[\]\\]/g, '\\$&')).join('.');
}

export function membersOf(value: Maybe): [string, Json][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).filter((member): member is [string, Json] => member[1] !== undefined);
}

export function valueAt(value: Maybe, path: Path): Maybe {
  return path.reduce(memberOf, value);
}

/** Every value inside this one, and itself, outermost first. */
export function* partsOf(value: Json, path: Path = []): Generator<[Path, Json]> {
  yield [path, value];
  for (const [key, member] of membersOf(value)) yield* partsOf(member, [...path, key]);
}

export function isSame(a: Maybe, b: Maybe): boolean {
  return a === b || (haveOneShape(a, b) && keysOf(a, b).every((key) => isSame(memberOf(a, key), memberOf(b, key))));
}

export function differences(recorded: Maybe, replayed: Maybe, path: Path = []): Difference[] {
  if (recorded === replayed) return [];
  if (!haveOneShape(recorded, replayed)) return [{ field: spellField(path), recorded, replayed }];
  return keysOf(recorded, replayed).flatMap((key) =>
    differences(memberOf(recorded, key), memberOf(replayed, key), [...path, key]),
  );
}

export const CONFLICT = Symbol('conflict');

/** A three-way merge: what both `left` and `right` changed in `base`, unless they changed the same field. */
export function merge(base: Maybe, left: Maybe, right: Maybe): Maybe | typeof CONFLICT {
  if (isSame(base, left)) return right;
  if (isSame(base, right)) return left;
  const sides = [base, left, right];
  // Where an array's length changed, its positions no longer stand for the same things.
  const areAligned = Array.isArray(base)
    ? sides.every((side) => Array.isArray(side) && side.length === base.length)
    : sides.every(isObject);
  if (!areAligned) return CONFLICT;
  const members: [string, Json][] = [];
  for (const key of keysOf(...sides)) {
    const merged = merge(memberOf(base, key), memberOf(left, key), memberOf(right, key));
    if (merged === CONFLICT) return CONFLICT;
    if (merged !== undefined) members.push([key, merged]);
  }
  return Array.isArray(base) ? members.map(([, member]) => member) : Object.fromEntries(members);
}

function haveOneShape(a: Maybe, b: Maybe): boolean {
  return (isObject(a) && isObject(b)) || (Array.isArray(a) && Array.isArray(b));
}

function keysOf(...values: Maybe[]): string[] {
  return [...new Set(values.flatMap((value) => membersOf(value).map(([key]) => key)))];
}
