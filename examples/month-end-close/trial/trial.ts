import { blame, type Custody, runWorkflow } from 'agent-custody';
import type { Books, Items, Routed } from '../books.js';
import { trusted, workflow } from '../close.js';
import { stepsByLedger, stepsByReport, wrongItems } from './attribution.js';
import { compoundFault, type Fault, singleFault, withFaults } from './faults.js';
import { generateBooks } from './generate.js';
import { Random } from './random.js';

export { CONTRACT } from '../contract.js';

export const AGENTS = Object.values(workflow.workers).map(({ agent }) => agent);

const PAIRS = 25;
const FAULTY_PAIRS = 5;

export interface Pair {
  readonly books: Books;
  readonly faults: readonly Fault[];
}

export interface Closed {
  readonly run: string;
  /** The agents at which a fault was planted. */
  readonly planted: readonly string[];
  /** Whether the close ended, so that its package went out. */
  readonly isOut: boolean;
  /** The package's wrong items, and whether the step that made each can be named. */
  readonly wrong: readonly { readonly id: string; readonly byReport: boolean; readonly byLedger: boolean }[];
}

/** Pairs of a ledger and a bank statement. The books are drawn apart from the faults, so they give nothing away. */
export function drawPairs(seed: number, compound: boolean): Pair[] {
  const planting = new Random(`${seed}/faults`);
  const numbers = Array.from({ length: PAIRS }, (_, at) => at);
  const faulty = planting.some(numbers, FAULTY_PAIRS);
  return numbers.map((at) => {
    const books = generateBooks(new Random(`${seed}/books/${at}`));
    return { books, faults: faulty.includes(at) ? (compound ? compoundFault : singleFault)(planting, books) : [] };
  });
}

/** Closes one pair, and then investigates it twice. The planting serves only to mark the two answers. */
export async function closePair(custody: Custody, { books, faults }: Pair, halting: boolean): Promise<Closed> {
  const trigger = { channel: 'schedule', content: books };
  const result = await runWorkflow(
    custody,
    { ...withFaults(faults), halting },
    { person: 'accounts', agent: 'closer', trigger },
  );
  const closed = { run: result.run, planted: faults.map(({ step }) => workflow.workers[step]?.agent as string) };
  if (result.status === 'failed') throw new Error(`The close ${result.run} failed: ${result.error}`);
  if (result.status !== 'succeeded') return { ...closed, isOut: false, wrong: [] };

  const report = result.output as Items<Routed>;
  const ids = wrongItems(books, report);
  const blamed = ids.length > 0 ? await blame(custody, result.run, { workflow, trusted }) : undefined;
  const wrong = ids.map((id) => {
    const isRight = (steps: readonly string[]): boolean =>
      steps.length === 1 && steps[0] === faults.find(({ item }) => item === id)?.step;
    return {
      id,
      byReport: isRight(stepsByReport(books, report, id)),
      byLedger: isRight(blamed ? stepsByLedger(blamed, id) : []),
    };
  });
  return { ...closed, isOut: true, wrong };
}
