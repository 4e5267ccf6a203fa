import { z } from 'zod';
import { contractInForce } from '../authority/in-force.js';
import { compileContract } from '../contract/compile.js';
import { exposureOf } from '../investigate/exposure/exposure.js';
import { previewOf } from '../investigate/exposure/preview.js';
import { exposure, orderPreview } from '../investigate/exposure/report.js';
import { incidentOf } from '../investigate/incident/incident.js';
import { incident } from '../investigate/incident/report.js';
import { applyContract } from './contract.js';
import { reference } from './fields.js';
import { operation } from './operation.js';
import { subjectOf, subjects } from './subject.js';

const roles = ['viewer', 'approver', 'admin'] as const;

export const getExposure = operation({
  method: 'GET',
  path: '/v1/exposures/{id}',
  summary: 'Where what a grant knew, or one result, message or fact, may have gone',
  roles,
  input: z.strictObject({ id: reference }),
  output: exposure,
  async handle({ id }, call) {
    await call.caller();
    return exposureOf(call.ledger, id);
  },
});

export const getIncident = operation({
  method: 'GET',
  path: '/v1/incidents/{id}',
  summary: 'How a harmful call came about, what it did, and where the contract in force would stop it',
  roles,
  input: z.strictObject({ id: reference }),
  output: incident,
  async handle({ id }, call) {
    await call.caller();
    return incidentOf(call.ledger, id, (await contractInForce(call.ledger))?.contract);
  },
});

export const backtestIncident = operation({
  method: 'POST',
  path: '/v1/incidents/{id}/backtests',
  summary: 'The same under a proposed contract. Nothing is written',
  roles: ['admin'],
  input: applyContract.input.pick({ yaml: true, policies: true }).extend({ id: reference }),
  output: incident,
  async handle({ id, ...source }, call) {
    await call.caller();
    return incidentOf(call.ledger, id, compileContract(source));
  },
});

export const previewOrder = operation({
  method: 'GET',
  path: '/v1/order-preview',
  summary: 'What a revocation, suspension or stop would bear on. With no subject, the whole tenant',
  roles,
  input: subjects.omit({ token: true, all: true }),
  output: orderPreview,
  async handle(named, call) {
    await call.caller();
    const isNamed = Object.values(named).some((value) => value !== undefined);
    return previewOf(call.ledger, await subjectOf(call.ledger, isNamed ? named : { all: true }));
  },
});
