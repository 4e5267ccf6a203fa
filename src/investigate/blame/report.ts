import { z } from 'zod';
import { type Infer, id, json, list, texts } from '../../model/shapes.js';
import { quote } from '../../origins/origin.js';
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
    share: z.number().nullable().describe('Null unless a correction was tested. The shares add up to 1.'),
    evidence: z.enum(['replay', 'check', 'recomputation', 'first-appearance', 'record', 'elimination']),
    message: z.string(),
    input: json.optional().describe('What the step had been given.'),
    differences: list(difference)
      .optional()
      .describe("Between its output and its trusted version's, on the same input."),
  })
  .meta({ id: 'Cause' });

const candidate = cause
  .pick({ agent: true, step: true, id: true, kind: true, message: true })
  .meta({ id: 'Candidate' });

const workingLine = namedStep
  .extend({
    value: z.string().describe('As it was written.'),
    how: z
      .enum(['source', 'copied', 'derived', 'supposed', 'unsupported'])
      .describe('`supposed` arithmetic has a factor or a term that the record does not hold.'),
    arithmetic: z.string().optional(),
    corrected: z.string().optional().describe('What it becomes once the causes are put right.'),
    quote,
  })
  .meta({ id: 'WorkingLine' });

export const blame = z
  .object({
    run: id,
    verdict: z
      .enum(['blamed', 'clean', 'undetermined'])
      .describe('`clean` means that every test in `tests` passed, and that the record shows no fault.'),
    causes: list(cause).describe('Largest share first.'),
    candidates: list(candidate).describe('Those whom the record neither convicts nor clears, likeliest first.'),
    working: list(workingLine).describe('How a disputed value came about, oldest first.'),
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
export interface Candidate extends Infer<typeof candidate> {}
export interface WorkingLine extends Infer<typeof workingLine> {}
export interface Blame extends Infer<typeof blame> {}

/** What one form of evidence concludes. */
export interface Attribution {
  readonly causes: readonly Omit<Cause, 'share'>[];
  readonly candidates?: readonly Candidate[];
  readonly working?: readonly WorkingLine[];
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
