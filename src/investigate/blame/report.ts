import type { Json } from '../../model/json.js';
import type { RecordedStep } from '../replay/recorded-run.js';
import type { Difference } from '../replay/values.js';

export interface Blame {
  readonly run: string;
  /** `clean` means that every test in `tests` passed, and that the record shows no fault. */
  readonly verdict: 'blamed' | 'clean' | 'undetermined';
  /** Largest share first. */
  readonly causes: readonly Cause[];
  /** The minimal sets of causes, by `step`, whose correction mends the outcome. */
  readonly sets: readonly (readonly string[])[];
  /** The steps that only carried the fault on. */
  readonly carriers: readonly Named[];
  /** What is wrong with the run. */
  readonly symptoms: readonly string[];
  /** What the outcome was tested by. */
  readonly tests: readonly string[];
  /** Whether replays showed that these are all the minimal sets, and the shares were counted in full. */
  readonly exact: boolean;
  readonly replays: number;
  readonly budget: number;
  /** What the answer takes for granted. */
  readonly assumed: readonly string[];
  /** What would settle the answer, or make it firmer. */
  readonly missing: readonly string[];
}

export interface Named {
  /** `null` for what no agent did: bad source data, or the orchestration's retry. */
  readonly agent: string | null;
  readonly step: string;
  /** The entry to look at. */
  readonly id: string;
}

export interface Cause extends Named {
  /** `input` is an agent's wrong instruction to another, or a wrong value that it gave to a tool or stored. */
  readonly kind: 'step' | 'input' | 'source' | 'retry';
  /** The shares add up to 1. */
  readonly share: number;
  readonly evidence: 'replay' | 'check' | 'first-appearance' | 'record' | 'elimination';
  readonly message: string;
  /** What the step had been given. */
  readonly input?: Json;
  /** Between its output and that of its trusted version on the same input. */
  readonly differences?: readonly Difference[];
}

/** What one form of evidence concludes. */
export interface Finding {
  readonly causes: readonly Omit<Cause, 'share'>[];
  /** The default is that all the causes must be corrected. */
  readonly sets?: readonly (readonly string[])[];
  readonly carriers?: readonly RecordedStep[];
  readonly isExact?: boolean;
  readonly assumed?: readonly string[];
  readonly missing?: readonly string[];
}

export function named({ agent, name, id }: RecordedStep): Named {
  return { agent, step: name, id };
}
