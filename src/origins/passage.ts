import { type Clue, type Credit, isEvidence } from './clues.js';
import type { Matches, TextRange } from './matcher.js';
import { sentenceLikeness } from './naming.js';
import type { OriginQuery } from './query.js';
import type { ContentMatches } from './search.js';

/** How well one content accounts for a call. */
export interface PassageScore {
  /** Each with its range nearest to the best passage first. */
  readonly clues: readonly Clue[];
  readonly score: number;
}

/** Matches this near each other, in characters, are one passage. */
const REACH = 200;
/** What a clue counts for when it lies outside the passage. */
const SCATTERED = 0.5;
/** By how much a passage can multiply its clues. */
const BONUS = { tool: 1, parameters: 0.25, sentence: 2 };
const TRIED = { clues: 3, ranges: 8 };

/** Judges a content by its best passage: one that holds several arguments, names the tool, and reads as a sentence. */
export function accountOf({ text, matches }: ContentMatches, query: OriginQuery, credit: Credit): PassageScore {
  const clues = query.clues.in(matches, credit);
  const evidence = clues.filter(isEvidence);
  let best = { score: 0, at: 0 };
  for (const anchor of evidence.slice(0, TRIED.clues).flatMap(({ ranges }) => ranges.slice(0, TRIED.ranges))) {
    const passage = text.slice(Math.max(0, anchor.start - REACH), anchor.end + REACH).toLowerCase();
    const bonus =
      BONUS.tool * shareIn(passage, query.tool) +
      BONUS.parameters * shareIn(passage, query.parameters) +
      BONUS.sentence * sentenceLikeness(text, anchor);
    const near = total(query.clues.in(around(matches, anchor), credit));
    const score = SCATTERED * total(clues) + (1 - SCATTERED + bonus) * near;
    if (score > best.score) best = { score, at: anchor.start };
  }
  const byDistance = (a: TextRange, b: TextRange): number => Math.abs(a.start - best.at) - Math.abs(b.start - best.at);
  return { score: best.score, clues: evidence.map((clue) => ({ ...clue, ranges: clue.ranges.toSorted(byDistance) })) };
}

function shareIn(passage: string, stems: readonly string[]): number {
  return stems.filter((stem) => passage.includes(stem)).length / (stems.length || 1);
}

function around(matches: Matches, anchor: TextRange): Matches {
  const isNear = ({ start, end }: TextRange): boolean => end >= anchor.start - REACH && start <= anchor.end + REACH;
  return new Map([...matches].filter(([, ranges]) => ranges.some(isNear)));
}

/** Values that stand together tend to be copied together, so each further one says less. */
function total(clues: readonly Clue[]): number {
  return clues.reduce((sum, { weight }, at) => sum + weight / (at + 1), 0);
}
