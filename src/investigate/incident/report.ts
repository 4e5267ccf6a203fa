import { z } from 'zod';
import { type Infer, id, list, texts } from '../../model/shapes.js';
import { origin, source } from '../../origins/origin.js';
import { reason, step, verdict } from '../../steps/step.js';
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

export const incident = z
  .object({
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
