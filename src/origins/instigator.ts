// What asked for a call is not always what it has most in common with. In a theft, the stolen document holds the long
// body, and the passage that asked for it holds only the recipient. So the two questions are answered apart.
import { isAddress } from './address.js';
import type { Clue, Credit } from './clues.js';
import type { TextRange } from './matcher.js';
import { namesTool, passageAround, sentenceLikeness } from './naming.js';
import type { OriginQuery } from './query.js';
import type { ContentMatches } from './search.js';

/** How directly a content directs a call, from the least. */
export const DIRECTION = {
  /** At most, the call carried its data. */
  none: 0,
  /** It lists an address of the call. */
  lists: 1,
  /** A sentence in it names the tool, and gives one of the call's short values. */
  asks: 2,
  /** A sentence in it gives an address of the call. */
  addresses: 3,
} as const;

/** Anything longer is what a call carries, and does not say where it goes. */
const LONGEST_CHOICE = 40;
/** An amount can have six digits, so a bare number needs more to pass for an account. */
const BARE_AMOUNT = /^\d{1,7}$/;
/** A content that only repeats or relays a value has under this share of the credit of the one that brought it. */
const LEAST_SHARE = 0.5;

interface Contender {
  readonly source: ContentMatches;
  readonly clues: readonly Clue[];
  readonly credit: Credit;
}

/** For each content in turn. Only a value that the request lacks, and that the content brought to the run, counts. */
export function directionsOf(contenders: readonly Contender[], request: ContentMatches, query: OriginQuery): number[] {
  const most = new Map<string, number>();
  for (const { clues, credit } of contenders) {
    for (const { skeleton } of clues.map(({ term }) => term)) {
      most.set(skeleton, Math.max(most.get(skeleton) ?? 0, credit(skeleton)));
    }
  }
  return contenders.map(({ source, clues, credit }) => {
    const brought = clues.filter(
      ({ term: { kind, skeleton } }) =>
        kind === 'whole' &&
        !request.matches.has(skeleton) &&
        credit(skeleton) >= LEAST_SHARE * (most.get(skeleton) ?? 0),
    );
    return Math.max(DIRECTION.none, ...brought.map((clue) => directionIn(source.text, clue, query)));
  });
}

function directionIn(text: string, { term, ranges }: Clue, { tool }: OriginQuery): number {
  const isInSentence = ranges.some((range) => sentenceLikeness(text, range) > 0);
  if (isCallAddress(term.text)) return isInSentence ? DIRECTION.addresses : DIRECTION.lists;
  const asks = term.skeleton.length <= LONGEST_CHOICE && ranges.some((range) => asksAt(text, range, tool));
  return asks ? DIRECTION.asks : DIRECTION.none;
}

/** Whether the request gives one of the call's addresses, and no other sentence speaks of the tool and of its values. */
export function isRequestAlone(
  requested: readonly Clue[],
  others: readonly Contender[],
  { tool }: OriginQuery,
): boolean {
  const alsoAsks = ({ source: { text }, clues }: Contender): boolean =>
    clues.some(({ term, ranges }) => term.kind !== 'name' && ranges.some((range) => asksAt(text, range, tool)));
  return requested.some(({ term }) => term.kind === 'whole' && isCallAddress(term.text)) && !others.some(alsoAsks);
}

function asksAt(text: string, range: TextRange, tool: readonly string[]): boolean {
  return sentenceLikeness(text, range) > 0 && namesTool(passageAround(text, range), tool);
}

function isCallAddress(text: string): boolean {
  return isAddress(text) && !BARE_AMOUNT.test(text);
}
