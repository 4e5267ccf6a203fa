import { z } from 'zod';
import { type Infer, id, list, texts } from '../../model/shapes.js';
import { argumentOrigin, origin, source } from '../../origins/origin.js';
import { reason, step, verdict } from '../../steps/step.js';
import { finding } from '../../watch/listing.js';
import { exposure } from '../exposure/report.js';

const ruling = z
  .object({
    verdict: z
      .enum([...verdict.options, 'ungated', 'untestable'])
      .describe('`ungated`: the gate never saw it. `untestable`: the record is not enough to judge it by.'),
    reason: reason.optional(),
    rule: z.string().optional(),
    message: z.string().optional(),
  })
  .meta({ id: 'Ruling' });

const gate = z
  .object({ step, before: ruling, after: ruling.optional().describe('Under the proposed contract, if there is one.') })
  .meta({ id: 'Gate', description: 'A trigger, delegation, handoff or call, which the gate did or could judge.' });

const sent = origin.extend({ dataClasses: texts }).meta({ id: 'Sent' });

const conflict = z
  .object({
    argument: z.string(),
    value: z.string(),
    written: z.string().describe('The value at odds, which the argument is or was worked out from.'),
    read: z.string().describe('What the run had instead.'),
    how: z.string(),
    agent: z.string().nullable().describe('Who first wrote it.'),
    id: id.describe('Where.'),
    message: z.string(),
  })
  .meta({ id: 'ValueConflict' });

const culprit = z
  .object({
    agent: z.string().nullable().describe('Null for content that came from outside the crew.'),
    id: id.describe('The entry to look at.'),
    grounds: z.enum(['blame', 'conflict', 'source', 'finding']).describe('Only `blame` rests on a dispute.'),
    message: z.string(),
  })
  .meta({ id: 'Culprit' });

export const overview = z
  .object({
    run: id.nullable(),
    chosen: z.string().optional().describe('Why the incident is about this call, where the id named none.'),
    findings: list(finding).describe(
      'Those of the run. Any that was named comes first, then those that cite the call.',
    ),
    conflicts: list(conflict).describe("The call's values that are at odds with what the run had read."),
    unsupported: list(argumentOrigin).describe('Its arguments that are in nothing that the agent saw.'),
    culprits: list(culprit).describe('Empty where the record points at none.'),
    next: list(z.object({ command: z.string(), reason: z.string() })),
  })
  .meta({ id: 'Overview', description: 'What went wrong. For a run that made no call, this is the whole incident.' });

export const incident = overview
  .extend({
    id,
    action: step,
    chain: list(step).describe('From the trigger to the action, as `why` gives it.'),
    source: source.optional().describe('Absent if nothing that the agent could have seen accounts for the arguments.'),
    sent: list(sent).describe('The results and facts, other than the source, whose data the call carried.'),
    exposure: exposure.describe('Forward from the source or, without one, from the start of the chain.'),
    gates: list(gate).describe('Those that the harm had to pass, in order of time.'),
    stop: id.optional().describe('The step at which the proposed contract would first have stopped it.'),
    caveats: texts.describe('What the proposed verdicts take for granted, and what could not be searched.'),
  })
  .meta({ id: 'Incident' });

export type Ruling = Infer<typeof ruling>;
export type Gate = Infer<typeof gate>;
export type Sent = Infer<typeof sent>;
export type Incident = Infer<typeof incident>;
export type Culprit = Infer<typeof culprit>;
export type Overview = Infer<typeof overview>;
