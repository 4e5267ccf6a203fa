import { z } from 'zod';
import { messageOf } from '../model/errors.js';
import { isObject } from '../model/json.js';
import { DECLARED_NAME_PATTERN } from '../model/names.js';
import { parseDuration } from './duration.js';
import { choice, type KeyMistake, quoted } from './mistakes.js';
import { ABSOLUTE_FOLDER } from './policy/paths.js';

export const NAME_RULE = 'up to 128 letters, digits and _ . : / @ -, starting with a letter, a digit or _';

/** Messages follow the key's path, as in `tools.pay.risk is "high". Write a number from 0 to 1.` */
function expecting(what: string): { error: (issue: { readonly input?: unknown }) => string } {
  return { error: ({ input }) => `is ${described(input)}. Write ${what}.` };
}

function described(input: unknown): string {
  if (input === undefined) return 'missing';
  if (input === null) return 'empty';
  if (Array.isArray(input)) return input.length === 0 ? 'an empty list' : 'a list';
  if (typeof input === 'object') return 'a mapping';
  return typeof input === 'string' ? quoted(input) : String(input);
}

export const name = z
  .string(expecting('a name, in quotes if it looks like a number or a boolean'))
  .regex(DECLARED_NAME_PATTERN, expecting(`a name of ${NAME_RULE}`));

export const argumentPath = z
  .string(expecting('the name of an argument, with dots for a nested one, such as payee.iban'))
  .regex(/^[^.]+(\.[^.]+)*$/);

export const fileName = z.string(expecting('the path of a file, relative to the contract')).min(1);

export const folder = z.string(expecting('an absolute path, such as /srv/files')).regex(ABSOLUTE_FOLDER);

export const flag = z.boolean(expecting('true or false'));

export const flagOrFields = z.union(
  [flag, z.array(argumentPath).refine((all) => all.length > 0, 'is an empty list. Name a field, or write false.')],
  expecting('true, false, or a list of fields such as [subject, body]'),
);

export const risk = z.number(expecting('a number from 0 to 1')).min(0).max(1);

export const amount = z.number(expecting('a number from 0 up, with no separators')).min(0);

export function wholeNumber(least: number) {
  return z.int(expecting(`a whole number from ${least} up`)).min(least);
}

/** Gives milliseconds. */
export const duration = z.string(expecting('a duration such as 90s, 1h or 7d')).transform((text, context) => {
  try {
    return parseDuration(text);
  } catch (error) {
    context.addIssue({ code: 'custom', message: `cannot be read: ${messageOf(error)}` });
    return z.NEVER;
  }
});

export function oneOf<const Word extends string>(...words: [Word, ...Word[]]) {
  return z.enum(words, expecting(`one of: ${words.join(', ')}`));
}

/** Repeats are dropped, so that naming a tool twice does not charge a budget twice. */
export function list(item: z.ZodType<string>, least: 0 | 1 = 0) {
  const items = z.array(item, expecting(least === 0 ? 'a list such as [a, b], or [] for none' : 'a list such as [a]'));
  const filled = items.refine((all) => all.length >= least, 'is an empty list. Name at least one.');
  return filled.transform((all): readonly string[] => [...new Set(all)]);
}

/** Fixed keys. A section whose lines are all commented out is empty, which YAML reads as null. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape);
  const mapping = expecting(`indented "key: value" lines, using ${keys.join(', ')}`);
  const unknownKey = z.unknown().superRefine((_, context) => {
    context.addIssue({ code: 'custom', params: { keys } });
  });
  return z.preprocess((value) => value ?? {}, z.object(shape, mapping).catchall(unknownKey) as z.ZodObject<Shape>);
}

/** Keys that the user chooses. A Map gives `constructor` and `__proto__` no special meaning. */
export function named<Value extends z.ZodType>(value: Value) {
  const asMap = (input: unknown) => (input === null || isObject(input) ? new Map(Object.entries(input ?? {})) : input);
  return z.preprocess(asMap, z.map(name, value, expecting('one indented "name: settings" line for each')));
}

export function mistakeOf(issue: z.core.$ZodIssue): KeyMistake {
  const keys: string[] | undefined = issue.code === 'custom' ? issue.params?.keys : undefined;
  const message = keys ? `is not a known key. ${choice(String(issue.path.at(-1)), keys)}` : issue.message;
  return { path: issue.path, message };
}
