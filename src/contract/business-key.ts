import type { Body } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { Denial } from '../model/reasons.js';
import type { KeyPart } from './contract.js';
import { isSameValue, outlineOf, type Spelling, spellingAt } from './spelling.js';

/** Keyed digests only, since it is stored in an entry, where no erasure makes the gate forget it. */
export type BusinessKey = NonNullable<Body<'action'>['businessKey']>;

/** The tool is no part of it: tools whose keys have parts of the same names share them. */
export function businessKeyOf(
  parts: readonly KeyPart[],
  args: Json,
  digest: (...texts: string[]) => Id,
): BusinessKey | Denial {
  const values: Spelling[] = [];
  for (const { path } of parts) {
    const value = spellingAt(args, path);
    const message = `The business key needs the argument "${path}" to be a number, or a text with a letter or digit.`;
    if (!value) return { reason: 'invalid-arguments', message };
    values.push(value);
  }
  const group = digest('business-key', ...parts.map(({ name }) => name), ...values.map(outlineOf));
  return { group, parts: values.map((value) => value.map((form) => digest('business-part', group, form))) };
}

export function isSameKey(one: BusinessKey, other: BusinessKey): boolean {
  return one.group === other.group && one.parts.every((part, at) => isSameValue(part, other.parts[at] ?? []));
}
