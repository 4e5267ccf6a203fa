import type { Worker, Workflow } from 'agent-custody';
import type Big from 'big.js';
import type { Books, Routed } from '../books.js';
import { workflow } from '../close.js';
import { spell, sum } from '../money.js';
import { fromCents } from './generate.js';
import { closeOffline, STEPS, type StepName, type Tamper } from './offline.js';
import type { Random } from './random.js';

/** One step gives one item's field another value. */
export interface Fault {
  readonly step: StepName;
  readonly item: string;
  readonly change: Partial<Routed>;
}

type AmountField = 'booked' | 'banked' | 'variance';

const AMOUNTS: Record<StepName, readonly AmountField[]> = {
  extract: ['booked'],
  match: ['booked', 'banked'],
  explain: ['booked', 'banked', 'variance'],
  route: ['booked', 'banked', 'variance'],
};

/** At a random agent: a wrong digit or, at the router, perhaps a variance that is sent to nobody. */
export function singleFault(random: Random, books: Books): Fault[] {
  const step = random.one(STEPS);
  const right = Object.entries(closeOffline(books));
  if (step === 'route' && random.between(0, 1) === 0) {
    const [item] = random.one(right.filter(([, { approver }]) => approver !== null));
    return [{ step, item, change: { approver: null } }];
  }
  const by = fromCents(random.between(1, 9) * random.one([1000, 10_000, 100_000]));
  return [slip(random, step, random.one(paired(right)), by)];
}

/** At two agents: slips of 55 to 95 per cent of the tolerance, so that each passes alone and both together do not. */
export function compoundFault(random: Random, books: Books): Fault[] {
  const items = random.some(paired(Object.entries(closeOffline(books))), 2);
  const by = (): Big => fromCents(random.between(55, 95)).times(books.policy.tolerance);
  return random.some(STEPS, 2).map((step, at) => slip(random, step, items[at] as [string, Routed], by()));
}

function paired(items: [string, Routed][]): [string, Routed][] {
  return items.filter(([, { booked, banked }]) => booked !== null && banked !== null);
}

function slip(random: Random, step: StepName, [item, right]: [string, Routed], by: Big): Fault {
  const field = random.one(AMOUNTS[step]);
  return { step, item, change: { [field]: spell(sum([right[field], by.times(random.one([1, -1]))])) } };
}

export function tampering(faults: readonly Fault[]): Tamper {
  return (step, output) => {
    const changed = faults
      .filter((fault) => fault.step === step)
      .map(({ item, change }) => [item, { ...output[item], ...change }]);
    return { ...output, ...Object.fromEntries(changed) };
  };
}

/** The same workflow, with the same names and versions. A fault shows in an output and nowhere else. */
export function withFaults(faults: readonly Fault[]): Workflow {
  const tamper = tampering(faults);
  const workers = STEPS.map((step): [string, Worker] => {
    const worker = workflow.workers[step] as Worker;
    return [step, { ...worker, run: async (input, context) => tamper(step, await worker.run(input, context)) }];
  });
  return { ...workflow, workers: Object.fromEntries(workers) };
}
