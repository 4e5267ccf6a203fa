// What the console asks in order to show the evidence behind a finding, a proposal or a dispute.
import { z } from 'zod';
import { requireContract } from '../authority/in-force.js';
import { disputableFields } from '../investigate/blame/dispute.js';
import { type Citation, cite, describeEvent } from '../investigate/evidence.js';
import { type Destination, precedentsOf } from '../investigate/precedent.js';
import { type Provenance, provenanceOf } from '../investigate/provenance.js';
import { readRun } from '../investigate/replay/read-run.js';
import { type RunStanding, standingOfRun } from '../investigate/run-state.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { chainTo } from '../steps/chain.js';
import { evidenceOf } from '../steps/cited.js';
import { isEvent } from '../steps/events.js';
import { findEntry, findRun, findStep } from '../steps/find.js';
import type { Step } from '../steps/step.js';
import { id, reference } from './fields.js';
import { internalOperation, readers } from './operation.js';
import { listRuns } from './questions.js';

export const searchRuns = internalOperation({
  method: 'GET',
  path: '/v1/run-list',
  summary: 'Runs, each with its state',
  roles: readers,
  input: listRuns.input,
  async handle(input, call): Promise<{ steps: (Step & RunStanding)[]; next?: Id }> {
    const { steps, next } = await listRuns.handle(input, call);
    const runs = [];
    for (const step of steps) runs.push({ ...step, ...(await standingOfRun(call.ledger, step.id)) });
    return { steps: runs, next };
  },
});

export const getRunEvent = internalOperation({
  method: 'GET',
  path: '/v1/runs/{run}/events/{event}',
  summary: 'A read or write of shared state, a claim, a version of the objectives, a poll, an answer or a violation',
  roles: readers,
  input: z.strictObject({ run: id, event: id }),
  async handle({ run, event }, { ledger }) {
    const entry = await ledger.get(event);
    if (entry?.run === run && isEvent(entry)) return describeEvent(ledger, entry);
    throw new CustodyError('not-found', `The run ${run} has no event with the id ${event}.`);
  },
});

export const listEvidence = internalOperation({
  method: 'GET',
  path: '/v1/findings/{finding}/evidence',
  summary: 'The entries that a finding cites, in whichever run each lies',
  roles: readers,
  input: z.strictObject({ finding: reference }),
  async handle({ finding }, { ledger }): Promise<{ cited: Citation[] }> {
    const entry = await findEntry(ledger, finding, 'finding', ['finding']);
    return { cited: await cite(ledger, await evidenceOf(ledger, entry)) };
  },
});

export interface Grounds {
  /** The trigger, and each delegation and handoff from it to the proposal. */
  readonly requests: readonly Step[];
  readonly values: readonly Provenance[];
  readonly destinations: readonly Destination[];
}

export const getGrounds = internalOperation({
  method: 'GET',
  path: '/v1/approvals/{proposal}/grounds',
  summary: "What was asked of a proposal's agent, where a call's values came from, and who approved them before",
  roles: readers,
  input: z.strictObject({ proposal: reference }),
  async handle(input, { ledger }): Promise<Grounds> {
    const proposal = await findEntry(ledger, input.proposal, 'proposal', ['action', 'plan']);
    if (proposal.kind === 'plan') {
      return { requests: (await chainTo(ledger, proposal.run as Id)).chain, values: [], destinations: [] };
    }
    const inForce = await requireContract(ledger);
    const { chain, step } = await chainTo(ledger, proposal.id);
    return {
      requests: chain.slice(0, -1),
      values: await provenanceOf(ledger, inForce.contract, proposal),
      destinations: await precedentsOf(ledger, inForce, step),
    };
  },
});

const LISTED_FIELDS = 2000;

export const listDisputable = internalOperation({
  method: 'GET',
  path: '/v1/disputable/{id}',
  summary: "The fields of a step's output, or of a call's arguments, that a person could dispute",
  roles: ['approver', 'admin'],
  input: z.strictObject({ id: reference }),
  async handle(input, { ledger }) {
    const step = await findStep(ledger, input.id);
    const fields = disputableFields(await readRun(ledger, await findRun(ledger, step.id)), step.id);
    return { total: fields.length, fields: fields.slice(0, LISTED_FIELDS) };
  },
});
