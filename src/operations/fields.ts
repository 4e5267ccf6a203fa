import { z } from 'zod';
import { newId } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { DECLARED_NAME_PATTERN } from '../model/names.js';
import { DENIALS } from '../model/reasons.js';
import { id } from '../model/shapes.js';

export { id };

export const requestId = id
  .default(newId)
  .describe('The idempotency key, which becomes the id of the entry. Send the same one to repeat a lost answer.');

export const name = z
  .string()
  .min(1)
  .max(limits.nameChars)
  .refine((text) => text.isWellFormed(), 'has a lone surrogate');

export const declaredName = z.string().regex(DECLARED_NAME_PATTERN, 'expected letters, digits, or any of _.:/@-');

export const reference = name.describe("Custody's id, a unique prefix of it, or the source's own id.");

export const moment = z.iso
  .datetime({ offset: true, error: 'expected a time such as 2027-02-01T09:30:00Z' })
  .optional();

export const lifeMs = z
  .int()
  .positive()
  .max(100 * 365 * 86_400_000);

export const content = z.unknown().optional().describe('Any JSON. It is stored as a payload, without its credentials.');

export const causes = z.array(id).max(10_000).readonly().optional().describe('The entries whose data this one used.');

export const whereabouts = {
  run: id.optional().describe('Needed unless the token is bound to one run.'),
  parent: id.optional().describe("The delegation or handoff to act beneath. It is ignored with a grant's token."),
};

/** What a new grant may be narrowed by. */
export const narrowing = {
  agent: name,
  tools: z.array(name).readonly().optional(),
  expiresInMs: lifeMs.optional(),
  dataClasses: z.array(declaredName).readonly().optional(),
  budgets: z.record(name, z.number().nonnegative()).optional(),
};

export const denied = z
  .object({
    status: z.literal('denied'),
    id,
    reason: z.enum(DENIALS),
    message: z.string(),
    rule: z.string().optional(),
  })
  .meta({ id: 'Denied' });

export const recorded = z.object({ status: z.literal('recorded'), id }).meta({ id: 'Recorded' });

export const granted = z.object({
  id,
  token: z.string(),
  tools: z.array(z.string()).readonly(),
  expires: z.iso.datetime(),
});
