import { z } from 'zod';
import { limits } from '../../model/limits.js';
import { type Infer, id, list, texts, time } from '../../model/shapes.js';
import { evidence } from '../../origins/origin.js';
import { step } from '../../steps/step.js';

function listing<Item extends z.ZodType>(name: string, item: Item) {
  return z
    .object({ total: z.int(), items: list(item).describe(`The first ${limits.exposureListed}.`) })
    .meta({ id: name });
}

const touchedStep = step
  .extend({
    influence: z
      .enum(['own', 'reused', 'could-have-seen'])
      .describe('`own`: done under the grant or a descendant. `reused`: it holds a distinctive value from the source.'),
    evidence: list(evidence)
      .optional()
      .describe('Of what was `reused`: which values, and where the source holds them.'),
    dataClasses: texts.optional(),
    withdrawn: z.boolean().optional().describe('Of a fact: it was quarantined, or its source revised.'),
    flight: z
      .enum(['dispatched', 'waiting'])
      .optional()
      .describe('An order can still stop an action that is `waiting`.'),
  })
  .meta({ id: 'TouchedStep' });

const recipient = z
  .object({
    agent: z.string(),
    run: id.nullable(),
    route: z
      .enum(['grant', 'request', 'result', 'task', 'handoff', 'reply', 'return', 'fact', 'state', 'note', 'cause'])
      .describe(
        "How it reached the agent. A `return` is a delegate's answer of which there is no record, a `note` is the " +
          "run's memory, and a `cause` is the agent's own statement that it used a step.",
      ),
    by: id.describe('The entry that first brought it.'),
    time,
    isLaterRun: z.boolean().describe('It lies outside the runs in which the exposure starts.'),
  })
  .meta({ id: 'Recipient' });

const grantLine = z
  .object({ id, agent: z.string(), above: id.optional(), run: id.optional() })
  .meta({ id: 'GrantLine' });

const grants = listing('GrantListing', grantLine);
const steps = listing('StepListing', step);
const touched = listing('TouchedListing', touchedStep);

const readsOfClass = touched
  .extend({ dataClass: z.string().nullable().describe('Null for what the contract gives no class.') })
  .meta({ id: 'ReadsOfClass' });

export const exposure = z
  .object({
    id,
    source: step.optional().describe('Where it starts from one content.'),
    grants: grants.describe('Where it starts from a grant: that grant first, and its descendants.'),
    read: list(readsOfClass).describe(
      'What those grants read or, from one content, what was read under its influence.',
    ),
    received: listing('RecipientListing', recipient),
    runs: steps.describe('The runs that it reached from outside, each by its trigger.'),
    facts: touched,
    left: touched.describe('Calls of `external` or `irreversible` tools that went ahead, even if they then failed.'),
    changed: touched.describe('Other writes that went ahead, to shared state too.'),
    denied: touched,
    inFlight: touched,
    influenced: touched.describe('From one content: every step that it may have influenced.'),
    gaps: texts.describe('What the answer leaves out, in words.'),
  })
  .meta({ id: 'Exposure' });

export const orderPreview = z
  .object({
    grants: grants.describe('Those that can act, or could once resumed.'),
    waiting: steps.describe('The order keeps these from being admitted.'),
    dispatched: steps.describe('It cannot call these back.'),
    facts: steps.describe('A revocation with quarantine would withdraw these.'),
  })
  .meta({ id: 'OrderPreview', description: 'What an order would affect, were it given now.' });

export type Listing<Item> = Infer<ReturnType<typeof listing<z.ZodType<Item>>>>;
export type Touched = Infer<typeof touchedStep>;
export type Recipient = Infer<typeof recipient>;
export type ExposureRoute = Recipient['route'];
export type GrantLine = Infer<typeof grantLine>;
export type ReadsOfClass = Infer<typeof readsOfClass>;
export type Exposure = Infer<typeof exposure>;
export type OrderPreview = Infer<typeof orderPreview>;
