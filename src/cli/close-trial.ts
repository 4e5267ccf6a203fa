import type { Custody } from '../client/custody.js';

/** The example is built on the finished package, so its types cannot be imported here. */
interface Trial {
  readonly CONTRACT: string;
  readonly AGENTS: readonly string[];
  drawPairs(seed: number, compound: boolean): Pair[];
  closePair(custody: Custody, pair: Pair, halting: boolean): Promise<Closed>;
}

interface Pair {
  readonly faults: readonly unknown[];
}

export interface Closed {
  readonly run: string;
  readonly planted: readonly string[];
  readonly isOut: boolean;
  readonly wrong: readonly { readonly byReport: boolean; readonly byLedger: boolean }[];
}

/** The month-end close example, with its generator of books and faults. */
export function loadTrial(): Promise<Trial> {
  return import(new URL('../examples/month-end-close/trial/trial.js', import.meta.url).href);
}
