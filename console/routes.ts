// Only the operations' types are imported, so none of the server's code is bundled. A test holds `ROUTES` to the server's.
import type { z } from 'zod';
import type { Session } from '../src/operations/console.js';
import type { documents } from '../src/operations/documents.js';
import type { operations } from '../src/operations/index.js';

type Defined = typeof operations & typeof documents;

export const ROUTES = {
  acknowledgeFinding: 'POST /v1/findings/{finding}/acknowledgement',
  actionsAsCsv: 'GET /v1/actions.csv',
  answerProposal: 'POST /v1/approvals/{proposal}',
  countFindings: 'GET /v1/finding-counts',
  disputeField: 'POST /v1/disputes',
  enrolPerson: 'POST /v1/people',
  explainStep: 'GET /v1/why/{id}',
  findingsAsCsv: 'GET /v1/findings.csv',
  getActivity: 'GET /v1/activity',
  getBlame: 'GET /v1/runs/{run}/blame',
  getCheckpoint: 'GET /v1/checkpoint',
  getDistance: 'GET /v1/runs/{run}/distance',
  getDrift: 'GET /v1/runs/{run}/drift',
  getExposure: 'GET /v1/exposures/{id}',
  getFate: 'GET /v1/approvals/{proposal}/fate',
  getFinding: 'GET /v1/findings/{finding}',
  getGrounds: 'GET /v1/approvals/{proposal}/grounds',
  getKey: 'GET /v1/key',
  getPerson: 'GET /v1/person',
  getRunEvent: 'GET /v1/runs/{run}/events/{event}',
  getTrends: 'GET /v1/trends',
  getWorkflow: 'GET /v1/workflows/{run}',
  listActions: 'GET /v1/actions',
  listCheckpoints: 'GET /v1/checkpoints',
  listDenials: 'GET /v1/denials',
  listDisputable: 'GET /v1/disputable/{id}',
  listEvidence: 'GET /v1/findings/{finding}/evidence',
  listFindings: 'GET /v1/findings',
  listGrants: 'GET /v1/grants',
  listHalts: 'GET /v1/halts',
  listUnknown: 'GET /v1/unknown-outcomes',
  listWaiting: 'GET /v1/waiting',
  outlineRun: 'GET /v1/runs/{run}/outline',
  previewOrder: 'GET /v1/order-preview',
  previewSettlement: 'GET /v1/actions/{id}/settlement-preview',
  reportOnPeriod: 'GET /v1/report',
  reportOnRun: 'GET /v1/report/{id}',
  resume: 'POST /v1/resumptions',
  revoke: 'POST /v1/revocations',
  runsAsCsv: 'GET /v1/runs.csv',
  searchRuns: 'GET /v1/run-list',
  settleAction: 'POST /v1/actions/{action}/settlement',
  suspend: 'POST /v1/suspensions',
  verifyLedger: 'POST /v1/verifications',
  getSession: 'GET /v1/session',
  streamEntries: 'GET /v1/events',
  exportBundle: 'GET /v1/bundle',
} satisfies Partial<Record<keyof Inputs, string>>;

export type Name = keyof typeof ROUTES;

type Inputs = { [N in keyof Defined]: z.input<Defined[N]['input']> } & {
  getSession: object;
  streamEntries: object;
  exportBundle: { run?: string; payloads?: boolean };
};

type Outputs = { [N in keyof typeof operations]: z.output<(typeof operations)[N]['output']> } & { getSession: Session };

export type Input<N extends Name> = Inputs[N];

/** A file or a stream has none. */
export type Output<N extends Name> = { [K in Name]: K extends keyof Outputs ? Outputs[K] : never }[N];
