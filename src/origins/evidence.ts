import type { Clue } from './clues.js';
import { type Field, fieldAt } from './fields.js';
import type { Matches, TextRange } from './matcher.js';
import type { Evidence, Quote, Strength } from './origin.js';
import { messagesOn, type ReachingContent } from './trails.js';

const CONTEXT_CHARS = 120;
const LONGEST_QUOTE = 2000;

const PASSAGE_DOUBTS = {
  shown: undefined,
  unrecorded: 'what passed between the agents was not recorded',
  omitted: 'the message between the agents does not hold it',
};

/** Where a clue was found. The person's request has no `source`. */
export interface SearchedPayload {
  readonly payload: string;
  readonly fields: readonly Field[];
  readonly source?: ReachingContent;
}

export function strengthOf({ term, weight }: Clue): Strength {
  if (term.kind === 'name') return 'weak';
  return weight >= 0.6 ? 'strong' : weight >= 0.2 ? 'moderate' : 'weak';
}

export function evidenceOf(clue: Clue, place: SearchedPayload, requested: Matches): Evidence {
  const { sought, term, ranges, specificity } = clue;
  const trail = place.source?.trails.get(term.skeleton);
  const through = trail ? messagesOn(trail).map(({ step }) => step.entry.id) : [];
  const doubts = [
    term.kind === 'name' ? 'it holds the name, not a value' : specificity < 0.2 && 'so short a match may be chance',
    trail && requested.has(term.skeleton) && "the person's request holds it too",
    place.source?.given.has(term.skeleton) && 'the call had been given it',
    trail && PASSAGE_DOUBTS[trail.passage],
  ].filter((doubt) => typeof doubt === 'string');
  const strength = strengthOf(clue);
  return {
    argument: sought.path,
    match: term.kind === 'whole' || term.kind === 'name' ? term.kind : term.kind === 'operand' ? 'derived' : 'part',
    strength: strength === 'strong' && doubts.length > 0 ? 'moderate' : strength,
    quote: quoteOf(place, ranges[0] as TextRange),
    through: through.length > 0 ? through : undefined,
    doubts: doubts.length > 0 ? doubts : undefined,
  };
}

function quoteOf({ payload, fields }: SearchedPayload, range: TextRange): Quote {
  const { field, start: base } = fieldAt(fields, range.start);
  return quoteAt({ ...field, start: range.start - base, end: range.end - base }, payload);
}

/** The passage around a place in one field of a payload. */
export function quoteAt({ text, path, start, end: fullEnd }: Field & TextRange, payload: string): Quote {
  const end = Math.min(fullEnd, start + LONGEST_QUOTE);
  const offset = wholeCharacter(text, Math.max(0, start - CONTEXT_CHARS));
  const last = wholeCharacter(text, Math.min(text.length, end + CONTEXT_CHARS));
  return {
    text: text.slice(offset, last),
    start: start - offset,
    end: end - offset,
    field: path === '' ? payload : `${payload}.${path}`,
    offset,
    continues: last < text.length,
  };
}

/** Moves back from the middle of a surrogate pair. */
function wholeCharacter(text: string, offset: number): number {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
}
