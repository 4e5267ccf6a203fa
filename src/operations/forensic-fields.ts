import { z } from 'zod';
import type { Preview } from '../investigate/exposure/preview.js';
import type { Exposure } from '../investigate/exposure/report.js';
import type { Incident } from '../investigate/incident/incident.js';
import { limits } from '../model/limits.js';
import { id, step } from './fields.js';

const listing = (item: z.ZodType) =>
  z.object({ total: z.int(), items: z.array(item).describe(`The first ${limits.exposureListed}.`) });

const grants = listing(z.object({ id, agent: z.string(), above: id.optional(), run: id.optional() }));
const steps = listing(step);
const touched = steps.describe('Steps, each with its `influence`: `own`, `reused` or `could-have-seen`.');
const words = z.array(z.string());

const recipient = z.object({
  agent: z.string(),
  run: id.nullable(),
  route: z.string(),
  by: id,
  time: z.iso.datetime(),
  isLaterRun: z.boolean(),
});

export const exposure = z
  .object({
    id,
    source: step.optional(),
    grants,
    read: z.array(steps.extend({ dataClass: z.string().nullable() })),
    received: listing(recipient),
    runs: steps,
    ...{ facts: touched, left: touched, changed: touched, denied: touched, inFlight: touched, influenced: touched },
    gaps: words.describe('What the answer leaves out.'),
  })
  .meta({ id: 'Exposure' }) as z.ZodType as z.ZodType<Exposure>;

const ruling = z.object({
  verdict: z.enum(['allowed', 'held', 'denied', 'ungated', 'untestable']),
  reason: z.string().optional(),
  rule: z.string().optional(),
  message: z.string().optional(),
});

export const incident = z
  .object({
    id,
    action: step,
    chain: z.array(step),
    source: step.describe('An origin, with its `passage`, `record` and `carriers`.').optional(),
    sent: z.array(step).describe('The origins whose data the call carried, with their `dataClasses`.'),
    exposure,
    gates: z.array(z.object({ step, before: ruling, after: ruling.optional() })),
    stop: id.optional().describe('The step at which the contract would first have stopped it.'),
    caveats: words,
  })
  .meta({ id: 'Incident' }) as z.ZodType as z.ZodType<Incident>;

export const preview = z
  .object({ grants, waiting: steps, dispatched: steps, facts: steps })
  .meta({ id: 'OrderPreview' }) as z.ZodType as z.ZodType<Preview>;
