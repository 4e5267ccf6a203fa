import { z } from 'zod';
import { signAs } from '../../src/authority/key-ring.js';
import { defineWorker } from '../../src/index.js';
import { answerProposal, listApprovals } from '../../src/operations/approvals.js';
import { getPerson } from '../../src/operations/people.js';
import { readWorkflow } from '../../src/workflow/record.js';
import { governed } from '../support/governed.js';
import { keysOf } from '../support/stores.js';

export const CONTRACT = `
agents:
  planner: { tools: [read, post, mail, upsert, pay, wire, salaries] }
  clerk: { tools: [read, post, mail, upsert, pay, wire, salaries] }
  reader: { tools: [read] }
tools:
  read: { effect: read }
  post: { effect: write }
  mail: { effect: write }
  upsert: { effect: write, idempotent: true }
  pay: { effect: write, risk: 0.9, approvers: [controller] }
  wire: { effect: write, executor: committer }
  salaries: { effect: read, dataClasses: [payroll] }
roles:
  controller: {}
  hr: { dataClasses: [payroll] }
`;

/** A clerk that takes and gives any JSON. */
export const worker = (run, more = {}) =>
  defineWorker({ agent: 'clerk', version: '1', input: z.any(), output: z.any(), run, ...more });

/** One step for each worker, named after it. Each is fed by the one before, and the first by the trigger. */
export function chain(workers, step = {}, more = {}) {
  const ids = Object.keys(workers);
  const steps = ids.map((id, at) => ({ id, worker: id, input: ids[at - 1] ?? 'trigger', ...step }));
  return { name: 'close', workers, planner: { steps }, ...more };
}

/** What a driver must offer. The suite's crash test loads the package, with these two, from `module`. */
export interface Driver {
  runWorkflow;
  resumeWorkflow;
  module: string;
}

export async function crew({ runWorkflow, resumeWorkflow }: Driver, location, options = {}) {
  const gate = await governed(location, { contract: CONTRACT, ...options });
  const entries = async (kind): Promise<any[]> =>
    (await gate.ledger.between(0, await gate.ledger.size())).filter((entry) => entry.kind === kind);
  return {
    ...gate,
    location,
    entries,
    /** Answers the one plan that waits. */
    async answerPlan(answer, as = 'carol', reason?) {
      const [{ id, statement }] = (await gate.call(listApprovals, {})).plans;
      const signed = signAs(keysOf(location), (await gate.call(getPerson, { name: as })).keys, answer, statement);
      return gate.call(answerProposal, { proposal: id, answer, as, reason, ...signed });
    },
    start: (workflow, content: unknown = null, more = {}) =>
      runWorkflow(gate.custody, workflow, { person: 'alice', agent: 'planner', trigger: { content }, ...more }),
    resume: (workflow, run, more = {}) => resumeWorkflow(gate.custody, workflow, run, more),
    record: (run): Promise<any> => readWorkflow(gate.ledger, run),
    states: async () => (await entries('transition')).map(({ body }) => body.state),
  };
}

/** A promise that the test resolves. */
export function latch<T = void>() {
  let open: (value: T) => void = () => {};
  const opened = new Promise<T>((resolve) => (open = resolve));
  return { open, opened };
}
