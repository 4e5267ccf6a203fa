import { z } from 'zod';
import { type Infer, id, json, list, texts } from '../../model/shapes.js';
import type { RecordedStep } from '../replay/recorded-run.js';
import { difference } from '../replay/values.js';

const namedStep = z
  .object({
    agent: z.string().nullable().describe("Null for what no agent did: bad source data, or the orchestration's retry."),
    step: z.string(),
    id: id.describe('The entry to look at.'),
  })
  .meta({ id: 'NamedStep' });

const cause = namedStep
  .extend({
    kind: z
      .enum(['step', 'input', 'source', 'retry'])
      .describe(
        "`input` is an agent's wrong instruction to another, or a wrong value that it gave to a tool or stored.",
      ),
    share: z.number().describe('The shares add up to 1.'),
    evidence: z.enum(['replay', 'check', 'first-appearance', 'record', 'elimination']),
    message: z.string(),
    input: json.optional().describe('What the step had been given.'),
    differences: list(difference)
      .optional()
      .describe("Between its output and its trusted version's, on the same input."),
  })
  .meta({ id: 'Cause' });

export const blame = z
  .object({
    run: id,
    verdict: z
      .enum(['blamed', 'clean', 'undetermined'])
      .describe('`clean` means that every test in `tests` passed, and that the record shows no fault.'),
    causes: list(cause).describe('Largest share first.'),
    sets: list(texts).describe('The minimal sets of causes, by `step`, whose correction mends the outcome.'),
    carriers: list(namedStep).describe('The steps that only carried the fault on.'),
    symptoms: texts.describe('What is wrong with the run.'),
    tests: texts.describe('What the outcome was tested by.'),
    exact: z.boolean().describe('Replays showed that these are all the minimal sets, and counted the shares in full.'),
    replays: z.int(),
    budget: z.int(),
    assumed: texts.describe('What the answer takes for granted.'),
    missing: texts.describe('What would settle the answer, or make it firmer.'),
  })
  .meta({ id: 'Blame' });

export interface Named extends Infer<typeof namedStep> {}
export interface Cause extends Infer<typeof cause> {}
export interface Blame extends Infer<typeof blame> {}

/** What one form of evidence concludes. */
export interface Attribution {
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
