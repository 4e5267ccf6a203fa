import type { Ledger } from '../ledger/ledger.js';
import { CustodyError } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { Describer, GAP_WORDS } from './describe.js';
import { findStep } from './find.js';
import { isPassing } from './index-steps.js';
import { ancestorsOf, type Gap, type Lineage, Lineages } from './lineage.js';
import type { Step } from './step.js';

/** A step, with all that led to it. */
export interface StepChain {
  readonly lineages: Lineages;
  readonly target: Lineage;
  readonly step: Step;
  /** From the trigger, through each delegation and handoff, to the step. A broken chain starts with a `gap`. */
  readonly chain: readonly Step[];
  /** The trigger of the step's run, even where a gap parts the two. */
  readonly trigger?: Step;
}

export async function chainTo(ledger: Ledger, id: string): Promise<StepChain> {
  const lineages = new Lineages(ledger);
  const [target] = (await lineages.of([await findStep(ledger, id)])) as [Lineage];
  if (target.depth >= limits.chainDepth && target.gap) {
    throw new CustodyError('limit-exceeded', `This step cannot be explained: ${GAP_WORDS['too-deep']}.`);
  }
  const path = [...ancestorsOf(target).reverse(), target];
  const links = path.filter((lineage) => isLink(lineage) || (lineage === target && !isRootSpan(target)));
  const describer = new Describer(ledger, lineages);
  const steps = await describer.describe(links, 'full', path[1]?.entry);
  const step = steps.at(-1) as Step;
  const chain = target.gap ? [gapBefore(steps[0] as Step, target.gap), ...steps] : steps;
  const unlinked = target.gap && target.run ? await lineages.of(await ledger.getAll([target.run])) : [];
  const [trigger] = unlinked.length > 0 ? await describer.describe(unlinked, 'full') : [];
  return { lineages, target, step, chain, trigger: target.gap ? trigger : steps[0] };
}

function isLink({ entry }: Lineage): boolean {
  return entry.kind === 'trigger' || isPassing(entry);
}

/** A trace's root span is shown as its trigger. */
function isRootSpan({ entry }: Lineage): boolean {
  return entry.kind === 'span' && entry.parent === entry.run;
}

function gapBefore({ run, basis, time }: Step, { id, cause }: Gap): Step {
  return { id, sourceId: null, kind: 'gap', run, person: null, agent: null, basis, time, gaps: [GAP_WORDS[cause]] };
}
