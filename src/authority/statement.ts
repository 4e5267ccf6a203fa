import { z } from 'zod';
import { id } from '../model/shapes.js';

const signed = z.object({ origin: z.string(), contract: z.string() });

export const statement = z
  .union([
    signed
      .extend({
        action: id,
        tool: z.string(),
        arguments: z.string(),
        withheld: z.string().optional(),
        expires: z.int(),
      })
      .meta({ id: 'ActionStatement' }),
    signed.extend({ proposal: id, digest: z.string() }).meta({ id: 'ContractStatement' }),
    signed
      .extend({ plan: id, run: id, version: z.int(), content: z.string(), expires: z.int().optional() })
      .meta({ id: 'PlanStatement' }),
  ])
  .describe(
    "What a person's signature covers. An action's names its arguments, and any credentials withheld from them, by their commitments.",
  );

export type Statement = z.output<typeof statement>;
