import { z } from 'zod';
import { type Infer, id, list, texts } from '../model/shapes.js';
import { step } from '../steps/step.js';

const strength = z.enum(['strong', 'moderate', 'weak']).meta({
  id: 'Strength',
  description: 'How unlikely it is that the match is chance, or that the value came from elsewhere. Never proof.',
});

export const quote = z
  .object({
    text: z.string().describe('A passage, exactly as it was recorded.'),
    start: z.int().describe('Of the match, within `text`. Offsets count UTF-16 code units.'),
    end: z.int().describe('Exclusive.'),
    field: z.string().describe('The dotted path of the text from which it is cut, such as `result.messages.0.body`.'),
    offset: z.int().describe('Where `text` starts in that field.'),
    continues: z.boolean().describe('The field goes on after `text`.'),
  })
  .meta({ id: 'Quote' });

export const evidence = z
  .object({
    argument: z
      .string()
      .nullable()
      .describe('A path such as `to.0`: empty for a lone value, null for the tool itself.'),
    match: z
      .enum(['whole', 'part', 'derived', 'name'])
      .describe(
        "`derived`: the argument was worked out from this figure. A `name` is the tool's, or a redacted parameter's.",
      ),
    strength,
    quote,
    through: texts.optional().describe('The steps that carried the value to the agent that used it, in order.'),
    doubts: texts.optional().describe('What weakens it, in words.'),
  })
  .meta({ id: 'Evidence', description: 'Why an origin is thought to explain one argument.' });

export const origin = step
  .extend({ strength: strength.describe('That of its best evidence.'), evidence: list(evidence) })
  .meta({ id: 'Origin' });

export const source = origin
  .extend({
    passage: evidence.describe('The passage that accounts for the call.'),
    record: z
      .record(z.string(), z.union([z.string(), z.number()]))
      .optional()
      .describe("The short members beside the passage, such as an email's sender, which say which record it is."),
    carriers: list(origin).describe('The facts, shared state or calls that carried it on to the call, in order.'),
    changes: list(id).optional().describe('The carriers that wrote it into a record, from which it was later read.'),
  })
  .meta({ id: 'Source', description: 'The content that is most likely to have brought a harmful call about.' });

export const argumentOrigin = z
  .object({
    argument: z.string(),
    from: z
      .enum(['request', 'step', 'nowhere', 'redacted'])
      .describe(
        "The person's `request`, another `step` that the agent could have seen, or `nowhere` that was searched.",
      ),
    origin: id.optional().describe('The step that explains it best.'),
    match: z.enum(['whole', 'part', 'derived']).optional(),
    strength: strength.optional(),
    arithmetic: z.string().optional().describe('How a `derived` value was worked out, such as `4,800.00 × 100`.'),
    nearest: z.string().optional().describe('For a value that nothing supports: the most like it that the agent saw.'),
    slip: z.string().optional().describe('Set if it looks like a miscopy of `nearest`, such as `two digits swapped`.'),
  })
  .meta({ id: 'ArgumentOrigin' });

export const explanation = z
  .object({
    id,
    sourceId: z.string().nullable(),
    asked: z
      .object({
        id,
        kind: z.string().describe('The kind of entry.'),
        finding: z.string().optional().describe('The kind of finding.'),
        message: z.string().optional(),
        evidence: texts.optional(),
      })
      .optional()
      .describe(
        'Set if the id was that of a finding, or of another entry that is no step. The rest is about its step.',
      ),
    chain: list(step).describe(
      'From the trigger, through each delegation and handoff. A broken one starts with a `gap`.',
    ),
    trigger: step.optional().describe("Where the chain is broken: the run's trigger, which nothing links to it."),
    instigator: id.optional().describe('The first origin, if the record shows that it asked for the step.'),
    origins: list(origin).describe("Where the step's arguments came from: what directed it, then what it carried."),
    arguments: list(argumentOrigin).describe('One for each text and number in the arguments.'),
    unsearched: texts.optional().describe('What could not be searched, in words.'),
  })
  .meta({ id: 'Explanation' });

export type Strength = z.output<typeof strength>;
export interface Quote extends Infer<typeof quote> {}
export interface Evidence extends Infer<typeof evidence> {}
export interface Origin extends Infer<typeof origin> {}
export interface Source extends Infer<typeof source> {}
export interface ArgumentOrigin extends Infer<typeof argumentOrigin> {}
export interface Explanation extends Infer<typeof explanation> {}
export type Origins = Pick<Explanation, 'instigator' | 'origins' | 'arguments' | 'unsearched'>;
