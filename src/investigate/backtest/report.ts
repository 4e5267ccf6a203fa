import { z } from 'zod';
import { type Infer, texts } from '../../model/shapes.js';
import { reason, step, verdict } from '../../steps/step.js';

export const share = z
  .object({
    allowed: z.int(),
    held: z.int(),
    denied: z.int(),
    ungated: z.int().describe('Imported, or recorded with no contract in force.'),
    reviewShare: z.number().nullable().describe('The part of the judged actions that went to a person, from 0 to 1.'),
  })
  .meta({ id: 'VerdictCounts' });

const judgement = z
  .object({ verdict, reason, rule: z.string().optional(), risk: z.number().optional(), message: z.string().optional() })
  .meta({ id: 'Judgement' });

export const change = step
  .extend({
    before: judgement.partial().nullable().describe('Null where the gate never saw the action, and it simply ran.'),
    after: judgement,
    assumptions: texts,
  })
  .meta({ id: 'ChangedVerdict' });

const counts = z.record(z.string(), z.int()).describe('How many actions each applies to.');

export const summary = z
  .object({ tested: z.int(), changed: z.int(), before: share, after: share, untestable: counts, assumptions: counts })
  .meta({ id: 'BacktestSummary', description: '`before` and `after` both count the tested actions.' });

export type Change = Infer<typeof change>;
export type Summary = Infer<typeof summary>;
