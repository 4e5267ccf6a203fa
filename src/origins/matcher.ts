import { fold } from './fold.js';
import { MARKUP, plainText } from './values/plain.js';

/** In UTF-16 units. `end` is exclusive. */
export interface TextRange {
  readonly start: number;
  readonly end: number;
}

/** Where each skeleton was found. */
export type Matches = ReadonlyMap<string, readonly TextRange[]>;

export interface Finder {
  find(text: string): Matches;
}

export const LONGEST_SKELETON = 1024;
const RANGES_KEPT = 32;

interface MatcherState {
  readonly next: Map<number, MatcherState>;
  /** The longest proper suffix that is also a state, and the longest that is a whole skeleton. */
  fallback?: MatcherState;
  shorter?: MatcherState;
  skeleton?: string;
}

/** In the order of the text. Of two that start together, the first list's is kept. */
export function joined(first: readonly TextRange[], second: readonly TextRange[]): TextRange[] {
  const added = second.filter(({ start }) => !first.some((range) => range.start === start));
  return [...first, ...added].sort((a, b) => a.start - b.start).slice(0, RANGES_KEPT);
}

/** Finds many skeletons in one pass over a text (Aho–Corasick). A match starts and ends with a word. */
export class Matcher implements Finder {
  readonly #root: MatcherState = { next: new Map() };
  /** Of the latest units: the offset at which each starts a word, or -1. */
  readonly #starts = new Int32Array(LONGEST_SKELETON);

  constructor(skeletons: Iterable<string>) {
    for (const skeleton of skeletons) this.#add(skeleton);
    const queue = [this.#root];
    for (const state of queue) {
      for (const [unit, child] of state.next) {
        child.fallback = this.#after(state.fallback, unit);
        child.shorter = child.fallback.skeleton ? child.fallback : child.fallback.shorter;
        queue.push(child);
      }
    }
  }

  /** Markup is searched both as it stands, for its links and attributes, and as its reader sees it. */
  find(text: string): Matches {
    const matches = this.#findIn(text);
    const plain = MARKUP.test(text) ? plainText(text) : undefined;
    for (const [skeleton, ranges] of plain && plain.text !== text ? this.#findIn(plain.text) : []) {
      const located = ranges.map(({ start, end }) => plain?.locate(start, end) as TextRange);
      matches.set(skeleton, joined(matches.get(skeleton) ?? [], located));
    }
    return matches;
  }

  #findIn(text: string): Map<string, TextRange[]> {
    const matches = new Map<string, TextRange[]>();
    const starts = this.#starts;
    let [state, count, end] = [this.#root, 0, 0];
    const endWord = (): void => {
      for (let found = state.skeleton ? state : state.shorter; found?.skeleton; found = found.shorter) {
        const start = starts[(count - found.skeleton.length) % LONGEST_SKELETON] as number;
        if (start < 0) continue;
        const ranges = matches.get(found.skeleton);
        if (!ranges) matches.set(found.skeleton, [{ start, end }]);
        else if (ranges.length < RANGES_KEPT) ranges.push({ start, end });
      }
    };
    fold(text, {
      take: (unit, from, to, startsWord) => {
        if (startsWord) endWord();
        starts[count++ % LONGEST_SKELETON] = startsWord ? from : -1;
        state = this.#after(state, unit);
        end = to;
      },
    });
    endWord();
    return matches;
  }

  #add(skeleton: string): void {
    let state = this.#root;
    for (let at = 0; at < skeleton.length; at++) {
      const unit = skeleton.charCodeAt(at);
      const next = state.next.get(unit) ?? { next: new Map() };
      state.next.set(unit, next);
      state = next;
    }
    state.skeleton = skeleton;
  }

  #after(from: MatcherState | undefined, unit: number): MatcherState {
    for (let state = from; state; state = state.fallback) {
      const next = state.next.get(unit);
      if (next) return next;
    }
    return this.#root;
  }
}
