import { z } from 'zod';
import { OUTCOMES } from '../model/action.js';
import { REASONS } from '../model/reasons.js';
import { type Infer, id, json, list, texts, time } from '../model/shapes.js';
import { STEP_KINDS } from './index-steps.js';

const text = z.string();

const signing = z.object({ person: text, time }).meta({ id: 'Signing' });

const dispute = z
  .object({
    id,
    field: text,
    value: json.optional().describe('The right value, if it was given.'),
    reason: text.optional(),
    person: text.nullable(),
    time,
  })
  .meta({ id: 'StandingDispute' });

export const verdict = z.enum(['allowed', 'held', 'denied']).meta({ id: 'Verdict' });
export const reason = z.enum(REASONS).meta({ id: 'Reason' });

const always = z.object({
  id,
  sourceId: text.nullable().describe("The other system's id, for an imported step."),
  kind: z
    .enum([...STEP_KINDS, 'gap', 'fact', 'state-write'])
    .meta({ id: 'StepKind' })
    .describe('A `gap` stands for a missing ancestor. A `fact` or `state-write` is only ever an origin.'),
  run: id.nullable(),
  person: text.nullable(),
  agent: text.nullable().describe('Who acted or, at a trigger, delegation or handoff, who received.'),
  basis: z.enum(['enforced', 'observed', 'reported', 'imported']).meta({ id: 'Basis' }),
  time,
});

const whereRecorded = z.object({
  gaps: texts.describe('What is missing from the record of this step, in words.'),
  conversation: text.describe('The trace id or conversation key in the other system.'),
  causes: texts.describe('The steps whose data this one used.'),
  grant: text,
  conflicts: z.int().describe('How many other versions of this step its source has given.'),
  disputes: list(dispute).describe('Its fields that a person has marked as wrong, each with its latest dispute.'),
  erased: texts.describe('The payloads that were recorded and are gone.'),

  content: json.describe('Of a trigger, handoff, reply or span.'),
  contentFrom: text.describe("The step in which a trace's trigger was found, where its root span has none."),
  channel: text,
  authority: list(z.object({ grant: text, agent: text })).describe(
    'Of a trigger under a standing grant: the grants that lead to it from the person, their own first.',
  ),

  from: text.nullable().describe('Of a delegation or handoff: the agent that made it.'),
  via: z.object({ id, sourceId: text.nullable(), tool: text }).describe('The tool call by which it was made.'),
  task: json,
  requester: json,
  controller: json,
  tools: texts,

  tool: text,
  arguments: json,
  outcome: z.enum(OUTCOMES).meta({ id: 'Outcome' }),
  result: json,

  // Of an action that the gate saw, or of a refusal: what it decided, under which contract, and why.
  verdict,
  reason,
  rule: text,
  risk: z.number(),
  message: json,
  contract: text,
  checks: texts.describe('The checks that confirmed it.'),
  approvals: list(signing),
  rejection: signing,
  settlement: signing.describe('The person who said how it ended, after its outcome was unknown.'),
  admitted: time,
  expires: time,
  executor: z.literal('committer'),
  attempt: z.int(),
  request: text.describe('Of a refusal: the kind of thing that was asked for.'),
  asked: json.describe('Of a refusal: the terms that were asked for.'),

  // Of a decision.
  type: text,
  model: text,
  promptVersion: text,
  temperature: z.number(),
  seed: z.union([z.number(), text]),
  irreproducible: z.boolean().describe('The model sampled, and no seed was recorded.'),
  confidence: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cost: z.number(),
  prompt: json,
  chosen: json,
  alternatives: json,
  reasoning: json,

  name: json.describe('Of a span.'),
  output: json.describe('Of a span or a delegation.'),
});

export const step = always
  .extend(whereRecorded.partial().shape)
  .meta({ id: 'Step', description: 'One thing that happened in a run. What is not known is null, never guessed.' });

/** One thing that happened in a run, as questions answer it. What is not known is `null`, never guessed. */
export interface Step extends Infer<typeof step> {}
export type Signing = Infer<typeof signing>;
