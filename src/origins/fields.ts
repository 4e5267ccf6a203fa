import { isObject, type Json } from '../model/json.js';
import { BARRIER } from './fold.js';

/** A text or a number inside a JSON value, or the name of a member. */
export interface Field {
  /** Dotted, as in `payee.iban` or `lines.0.cents`. It is empty for the value itself. */
  readonly path: string;
  readonly text: string;
  readonly isName?: true;
  readonly isNumber?: true;
}

export function fieldsOf(value: Json | undefined, path = '', fields: Field[] = []): Field[] {
  if (typeof value === 'string') fields.push({ path, text: value });
  else if (typeof value === 'number') fields.push({ path, text: String(value), isNumber: true });
  else if (Array.isArray(value) || isObject(value)) {
    for (const [key, member] of Object.entries(value)) {
      const inner = path === '' ? key : `${path}.${key}`;
      if (!Array.isArray(value)) fields.push({ path: inner, text: key, isName: true });
      fieldsOf(member, inner, fields);
    }
  }
  return fields;
}

/** All of a value's fields as one text to search. */
export function textOf(value: Json | undefined): string {
  return fieldsOf(value)
    .map(({ text }) => text)
    .join(BARRIER);
}

/** The field in which an offset of `textOf` lies, and the offset at which that field starts. */
export function fieldAt(fields: readonly Field[], offset: number): { field: Field; start: number } {
  let start = 0;
  for (const field of fields) {
    if (offset <= start + field.text.length) return { field, start };
    start += field.text.length + BARRIER.length;
  }
  throw new RangeError(`No field holds the offset ${offset}.`);
}

/** The name of the member that a path leads to, without the positions in any list. */
export function lastKeyOf(path: string): string {
  return path.split('.').findLast((key) => !/^\d+$/.test(key)) ?? '';
}

/** The same for one field in every item of a list, as `lines.*.cents`. */
export function columnOf(path: string): string {
  return path.replace(/(?<=^|\.)\d+(?=\.|$)/g, '*');
}
