import type { Stage } from '../demos/stage.js';

/** A fault that has been planted in a practice ledger, of which the ledger says no more than it would of a real one. */
export interface Planted {
  /** What the on-call engineer is told. */
  readonly alert: string;
  readonly question: string;
  /** What an answer may name. */
  readonly choices: readonly string[];
  /** The choices that the right answer names, all of them and no others. */
  readonly answer: readonly string[];
  /** A command that leads to the answer. */
  readonly hint: string;
}

/** The same seed plants the same fault. */
export type Drill = (stage: Stage, seed: number) => Promise<Planted>;

/** The choices that a typed answer names, in any order or case, and among any other words. */
export function namedIn(typed: string, choices: readonly string[]): string[] {
  const words = new Set(typed.toLowerCase().match(/[\w-]+/g));
  return choices.filter((choice) => words.has(choice.toLowerCase()));
}
