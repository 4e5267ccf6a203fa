import { z } from 'zod';
import { contractInForce } from '../authority/in-force.js';
import { compileContract } from '../contract/compile.js';
import * as field from '../contract/fields.js';
import { Backtest } from '../investigate/backtest/backtest.js';
import { type Change, change, summary } from '../investigate/backtest/report.js';
import { draftFromHistory, historyDraft } from '../investigate/draft/draft.js';
import { exposureOf } from '../investigate/exposure/exposure.js';
import { previewOf } from '../investigate/exposure/preview.js';
import { exposure, orderPreview } from '../investigate/exposure/report.js';
import { incidentOf } from '../investigate/incident/incident.js';
import { incident, overview } from '../investigate/incident/report.js';
import { applyContract } from './contract.js';
import { moment, reference } from './fields.js';
import { operation, readers } from './operation.js';
import { filterOf } from './step-filter.js';
import { subjectOf, subjects } from './subject.js';

export const getExposure = operation({
  method: 'GET',
  path: '/v1/exposures/{id}',
  summary: 'Where what a grant knew, or one result, message or fact, may have gone',
  roles: readers,
  input: z.strictObject({ id: reference }),
  output: exposure,
  handle: ({ id }, { ledger }) => exposureOf(ledger, id),
});

export const getIncident = operation({
  method: 'GET',
  path: '/v1/incidents/{id}',
  summary: 'What went wrong in a run, a call or a finding, and where the contract in force would stop it',
  roles: readers,
  input: z.strictObject({ id: reference }),
  output: z.union([incident, overview]),
  handle: async ({ id }, { ledger }) => incidentOf(ledger, id, (await contractInForce(ledger))?.contract),
});

export const backtestIncident = operation({
  method: 'POST',
  path: '/v1/incidents/{id}/backtests',
  summary: 'The same under a proposed contract. Nothing is written',
  roles: ['admin'],
  input: applyContract.input.pick({ yaml: true, policies: true }).extend({ id: reference }),
  output: z.union([incident, overview]),
  async handle({ id, ...source }, call) {
    await call.caller();
    return incidentOf(call.ledger, id, compileContract(source));
  },
});

export const previewOrder = operation({
  method: 'GET',
  path: '/v1/order-preview',
  summary: 'What a revocation, suspension or stop would bear on. With no subject, the whole tenant',
  roles: readers,
  input: subjects.omit({ token: true, all: true }),
  output: orderPreview,
  async handle(named, { ledger, waiting }) {
    const isNamed = Object.values(named).some((value) => value !== undefined);
    return previewOf(ledger, waiting, await subjectOf(ledger, isNamed ? named : { all: true }));
  },
});

const LONGEST_LIST = 1000;

export const backtestContract = operation({
  method: 'POST',
  path: '/v1/backtests',
  summary: 'Run a contract over the recorded and imported actions. Nothing is written',
  roles: ['admin'],
  input: applyContract.input.pick({ yaml: true, policies: true }).extend({
    since: moment,
    until: moment,
    run: reference.optional(),
  }),
  output: z.object({
    changes: z.array(change).describe(`The first ${LONGEST_LIST} actions whose verdict would change.`),
    summary,
  }),
  async handle({ since, until, run, ...source }, call) {
    await call.caller();

    const backtest = new Backtest();
    const changes: Change[] = [];
    for await (const change of backtest.changes(
      call.ledger,
      compileContract(source),
      filterOf({ since, until, run }),
    )) {
      if (changes.length < LONGEST_LIST) changes.push(change);
    }
    return { changes, summary: backtest.summary };
  },
});

export const draftContractFromHistory = operation({
  method: 'GET',
  path: '/v1/contract-draft',
  summary: 'The least authority that the recorded and imported runs needed, as a contract, with its backtest',
  roles: ['admin'],
  input: z.strictObject({
    agent: field.name.default('assistant').describe('Holds the tools of the calls whose agent is not known.'),
  }),
  output: historyDraft,
  handle: ({ agent }, { ledger }) => draftFromHistory(ledger, agent),
});
