import { z } from 'zod';
import { redact } from '../ledger/redact.js';
import { stepKinds } from '../model/kinds/steps.js';
import { content, declaredName, id, name } from './fields.js';

export const constraintText = z
  .string()
  .max(100_000)
  .refine((text) => text.trim() !== '' && text.isWellFormed(), 'expected the text of a constraint');

export const constraints = z
  .union([z.array(constraintText).readonly(), z.record(declaredName, constraintText)])
  .optional()
  .describe('By id, or as a list, whose ids are c1, c2 and so on.');

export const carries = z.array(name).readonly().optional().describe('The ids of the constraints that it carries.');

export const brief = z
  .object({ id, version: z.int(), constraints: z.array(z.object({ id: z.string(), text: z.string() })).readonly() })
  .meta({ id: 'Brief' });

/** A call that was made to a model on the run's behalf. */
export const modelCall = z.strictObject({
  ...stepKinds.decision.pick({ temperature: true, seed: true, inputTokens: true, outputTokens: true, cost: true })
    .shape,
  model: name.optional(),
  prompt: content,
  chosen: content,
});

/** By id, and without credentials. */
export async function constraintChanges(
  given: readonly string[] | Readonly<Record<string, string | null>>,
): Promise<Map<string, string | null>> {
  const pairs = Array.isArray(given) ? given.map((text, at) => [`c${at + 1}`, text]) : Object.entries(given);
  return new Map((await redact(pairs)) as [string, string | null][]);
}
