import { type Content, workOn } from '../ledger/large-content.js';
import { canonicalJson, type Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import { shortened } from '../model/shortened.js';
import { columnOf, fieldsOf } from '../origins/fields.js';

export interface Difference {
  /** A dotted path, which is empty for the whole value. */
  readonly field: string;
  readonly values: [string, string];
}

const SHOWN_CHARS = 80;
const NOTHING = 'nothing';
/** What differs from one answer to the next though nothing has changed: the moment, the request's id and its cost. */
const PASSING_NAME =
  /(?:^|\.)_?(?:(?:request|trace|span|correlation)[_-]?id|timestamp|now|took|elapsed|latency|duration|etag|nonce)(?:[_-]?m?s)?$/i;
const PASSING_TEXT =
  /(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d[\d.]*|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|[\d.]{1,12} ?ms\b/gi;

export function shortly(value: Json): string {
  const text = canonicalJson(value);
  return shortened(text, SHOWN_CHARS);
}

/** As `differenceBetween`, for contents of any size. */
export function differenceIn(older: Content, newer: Content): Difference | undefined | Promise<Difference | undefined> {
  return workOn([older, newer], { module: 'watch/difference.js', run: differenceOfPair }, undefined);
}

export function differenceOfPair([older, newer]: (Json | undefined)[]): Difference | undefined {
  return differenceBetween(older, newer);
}

/** The first difference that matters. The order of a list's items does not, and content that is missing has none. */
export function differenceBetween(older: Json | undefined, newer: Json | undefined): Difference | undefined {
  if (older === undefined || newer === undefined) return undefined;
  const [first, second] = [leavesOf(older), leavesOf(newer)];
  const [gone, come] = [lacking(first, second), lacking(second, first)];
  const field = (gone[0] ?? come[0])?.path;
  if (field === undefined) return undefined;
  const here = (leaves: readonly Leaf[]): Leaf | undefined => leaves.find(({ path }) => path === field);
  const [before, after] = [here(gone)?.text, (here(come) ?? here(second))?.text];
  let common = 0;
  while (before && after && common < before.length && before[common] === after[common]) common++;
  const from = Math.max(0, common - SHOWN_CHARS / 2);
  const shown = (text: string | undefined): string =>
    text === undefined ? NOTHING : shortly((from > 0 ? '…' : '') + text.slice(from, from + SHOWN_CHARS).toWellFormed());
  return { field, values: [shown(before), shown(after)] };
}

interface Leaf {
  readonly path: string;
  readonly text: string;
  /** The same for leaves that say the same. */
  readonly gist: string;
}

function leavesOf(value: Json): Leaf[] {
  // A flag is as much an answer as a text is.
  const spelt = JSON.parse(
    JSON.stringify(value, (_, member) => (typeof member === 'boolean' ? String(member) : member)),
  );
  return fieldsOf(spelt)
    .filter(({ isName, path }) => !isName && !PASSING_NAME.test(path))
    .map(({ path, text }) => {
      const lasting = text.slice(0, limits.conflictChars).replace(PASSING_TEXT, '').replace(/\s+/g, ' ').trim();
      return { path, text, gist: `${columnOf(path)} ${lasting}` };
    });
}

function lacking(leaves: readonly Leaf[], others: readonly Leaf[]): Leaf[] {
  const gists = new Set(others.map(({ gist }) => gist));
  return leaves.filter(({ gist }) => !gists.has(gist));
}
