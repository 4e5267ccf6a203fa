import type { Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import { Clues } from './clues.js';
import { type Field, fieldsOf, lastKeyOf } from './fields.js';
import { type Finder, joined, Matcher, type Matches, type TextRange } from './matcher.js';
import { mentionsOf, stemsOf } from './naming.js';
import { type SoughtValue, soughtIn, type Term } from './terms.js';
import type { Account } from './values/account.js';
import { figuresIn, isOtherFigure } from './values/find.js';
import { fieldValue, type Value } from './values/read.js';
import { operandsOf } from './values/working.js';

/** All that is looked for on behalf of one call. */
export interface OriginQuery extends Finder {
  /** What it was made from, so that another thread can make it again. */
  readonly madeFrom: [tool: string, args: Json | undefined, accounts?: ReadonlyMap<string | null, Account>];
  readonly values: readonly SoughtValue[];
  readonly clues: Clues;
  /** The stems of the tool's own name, and of its parameters' names. */
  readonly tool: readonly string[];
  readonly parameters: readonly string[];
  readonly isCut: boolean;
}

/** A tool whose name is one word is named by chance too often. */
const LEAST_TOOL_WORDS = 2;
const NAMES_SOUGHT = 4;
const FIGURES = { sought: 64, operands: 8, chars: 64 };
/** A number this long may be an account, whose groups are no thousands. */
const LIKE_AN_ACCOUNT = /^\d{7,}$/;

/** With `accounts`, the figures from which an argument was worked out are sought too. */
export function queryFor(
  toolName: string,
  args: Json | undefined,
  accounts?: ReadonlyMap<string | null, Account>,
): OriginQuery {
  const fields = fieldsOf(args).filter(({ isName }) => !isName);
  const found = soughtIn(fields.slice(0, limits.originValues)).map((sought, at) =>
    withFigures(sought, fields[at] as Field, accounts?.get(sought.path)),
  );
  const figures = found.flatMap(({ terms }) => terms.filter(({ figure }) => figure)).slice(0, FIGURES.sought);
  const tool = stemsOf(toolName);
  const mentions = new Map<string, ReturnType<typeof mentionsOf>>();
  const named = (sought: SoughtValue, stems: readonly string[]): SoughtValue => {
    if (stems.length === 0 || mentions.size === NAMES_SOUGHT) return sought;
    // No value's skeleton holds a space.
    const skeleton = ` ${stems.join(' ')}`;
    mentions.set(skeleton, mentionsOf(stems));
    return { ...sought, terms: [{ kind: 'name', skeleton, text: skeleton }] };
  };
  const call = named({ path: null, terms: [] }, tool.length >= LEAST_TOOL_WORDS ? tool : []);
  const values = found.map((sought) =>
    sought.isRedacted ? named(sought, stemsOf(lastKeyOf(sought.path ?? ''))) : sought,
  );
  const matcher = new Matcher(found.flatMap(({ terms }) => terms.map(({ skeleton }) => skeleton)));
  return {
    madeFrom: [toolName, args, accounts],
    values,
    clues: new Clues([...values, call]),
    tool,
    parameters: stemsOf(values.map(({ path }) => lastKeyOf(path ?? '')).join(' ')),
    isCut: fields.length > values.length || values.some(({ isCut }) => isCut),
    find(text) {
      const named = [...mentions].map(([skeleton, find]) => [skeleton, find(text)] as const);
      return new Map([
        ...withSpellings(matcher.find(text), text, figures),
        ...named.filter(([, ranges]) => ranges.length > 0),
      ]);
    },
  };
}

function withFigures(sought: SoughtValue, { path, text, isNumber }: Field, account: Account | undefined): SoughtValue {
  const value = text.length <= FIGURES.chars ? fieldValue(isNumber ? Number(text) : text, path) : undefined;
  const figure = value?.kind === 'identifier' ? undefined : value;
  const operands = account?.how === 'derived' ? operandsOf(account.working).slice(0, FIGURES.operands) : [];
  const terms: Term[] = [
    ...sought.terms.map((term) => (term.kind === 'whole' ? { ...term, figure } : term)),
    ...operands.map((figure): Term => ({ kind: 'operand', skeleton: ` ${figure.key}`, text: figure.written, figure })),
  ];
  return { ...sought, terms };
}

/** A figure is where it is written in any locale, and not where another has the same digits. */
function withSpellings(matches: Matches, text: string, terms: readonly Term[]): Matches {
  if (terms.length === 0) return matches;
  const all = new Map(matches);
  const read = figuresIn(
    text,
    terms.map(({ figure }) => figure as Value),
  );
  for (const [at, { skeleton, figure }] of terms.entries()) {
    const isAnother = (range: TextRange): boolean =>
      figure?.kind === 'number' && !LIKE_AN_ACCOUNT.test(figure.key) && isOtherFigure(text, range, figure);
    const ranges = joined(
      (all.get(skeleton) ?? []).filter((range) => !isAnother(range)),
      read[at] ?? [],
    );
    if (ranges.length > 0) all.set(skeleton, ranges);
    else all.delete(skeleton);
  }
  return all;
}
