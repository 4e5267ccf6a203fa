import type { Step } from '../steps/step.js';

/** How unlikely it is that the match is chance, or that the value came from somewhere else. Never proof. */
export type Strength = 'strong' | 'moderate' | 'weak';

/** A passage, exactly as it was recorded. Offsets count UTF-16 code units, and `end` is exclusive. */
export interface Quote {
  readonly text: string;
  /** The match, within `text`. */
  readonly start: number;
  readonly end: number;
  /** The dotted path of the text from which it is cut, such as `result` or `result.messages.0.body`. */
  readonly field: string;
  /** Where `text` starts in that field. */
  readonly offset: number;
  /** The field goes on after `text`. */
  readonly continues: boolean;
}

/** Why an origin is thought to explain one argument. */
export interface Evidence {
  /** A dotted path, such as `payee.iban` or `to.0`. It is empty for a lone value, and `null` for the tool itself. */
  readonly argument: string | null;
  /** A `name` is that of the tool, or of a parameter whose value was redacted. */
  readonly match: 'whole' | 'part' | 'name';
  readonly strength: Strength;
  readonly quote: Quote;
  /** The ids of the steps that carried the value from here to the agent that used it, in order. */
  readonly through?: readonly string[];
  /** What weakens it, in words. */
  readonly doubts?: readonly string[];
}

export interface Origin extends Step {
  /** That of its best evidence. */
  readonly strength: Strength;
  readonly evidence: readonly Evidence[];
}

export interface ArgumentOrigin {
  readonly argument: string;
  /** The person's `request`, another `step` that the agent could have seen, or `nowhere` that was searched. */
  readonly from: 'request' | 'step' | 'nowhere' | 'redacted';
  /** The id of the step that explains it best. */
  readonly origin?: string;
  readonly match?: 'whole' | 'part';
  readonly strength?: Strength;
}

export interface Origins {
  /** Where the step's arguments came from, best first. */
  readonly origins: readonly Origin[];
  /** One for each text and number in the arguments. */
  readonly arguments: readonly ArgumentOrigin[];
  /** What could not be searched, in words. */
  readonly unsearched?: readonly string[];
}
