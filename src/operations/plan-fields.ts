import { z } from 'zod';
import type { HeldPlan } from '../workflow/held-plans.js';
import { id } from './fields.js';

export const heldPlanShape = z
  .looseObject({
    id,
    run: id,
    workflow: z.string(),
    version: z.int(),
    expires: z.iso.datetime(),
    plan: z.looseObject({}),
    roles: z.array(z.string()).describe('A signer must hold one of these.'),
    statement: z.looseObject({}).describe('What an answer signs.'),
  })
  .meta({ id: 'HeldPlan' }) as z.ZodType as z.ZodType<HeldPlan>;
