import { z } from 'zod';
import type { Role } from '../authority/tokens.js';
import { csv, findingColumns, stepColumns } from '../investigate/report/csv.js';
import { incidentReport } from '../investigate/report/incident.js';
import { periodReport } from '../investigate/report/period.js';
import type { Ledger } from '../ledger/ledger.js';
import { extract } from '../retention/extract.js';
import { search } from '../retention/search.js';
import { listActions, listRuns } from '../steps/list.js';
import { listFindings } from '../watch/listing.js';
import { name, reference } from './fields.js';
import { findingFilter, findingFilterOf } from './finding-filter.js';
import type { RequestShape } from './operation.js';
import { sought, soughtIn } from './retention-fields.js';
import { filterOf, stepFilter } from './step-filter.js';

/** Something that is read to be saved as a file, and so is streamed as text in place of JSON. */
export interface Document<Input extends z.ZodObject = z.ZodObject> extends RequestShape {
  readonly summary: string;
  readonly type: 'text/html' | 'text/csv' | 'application/jsonl';
  /** The default is every role that reads. */
  readonly roles?: readonly Role[];
  readonly input: Input;
  /** Each part is text once given to `String`. Bad input fails before the first. */
  write(ledger: Ledger, input: z.output<Input>): AsyncGenerator<unknown>;
}

function document<Input extends z.ZodObject>(definition: Omit<Document<Input>, 'method'>): Document<Input> {
  return { method: 'GET', ...definition };
}

function stepsAsCsv(kind: 'runs' | 'actions', list: typeof listRuns): Document<typeof stepFilter> {
  return document({
    path: `/v1/${kind}.csv`,
    summary: `All the ${kind} that match, oldest first, as CSV`,
    type: 'text/csv',
    input: stepFilter,
    write: (ledger, input) => csv(stepColumns[kind], list(ledger, filterOf(input))),
  });
}

/** It is a POST, so that nobody's name stands in a URL. */
const extractData: Document<typeof sought> = {
  method: 'POST',
  path: '/v1/extracts',
  summary: 'All that an erasure would find, for an access request',
  type: 'application/jsonl',
  roles: ['admin'],
  input: sought,
  async *write(ledger, input) {
    yield* extract(ledger, await search(ledger, await soughtIn(ledger, input)));
  },
};

export const documents = {
  extractData,
  reportOnRun: document({
    path: '/v1/report/{id}',
    summary: 'A printable report on the run of any step, with its bundle inside',
    type: 'text/html',
    input: z.strictObject({ id: reference }),
    write: (ledger, { id }) => incidentReport(ledger, id),
  }),
  reportOnPeriod: document({
    path: '/v1/report',
    summary: 'A printable report on every call of one tool',
    type: 'text/html',
    input: stepFilter.extend({ tool: name }),
    write: (ledger, input) => periodReport(ledger, filterOf(input)),
  }),
  runsAsCsv: stepsAsCsv('runs', listRuns),
  actionsAsCsv: stepsAsCsv('actions', listActions),
  findingsAsCsv: document({
    path: '/v1/findings.csv',
    summary: 'All the findings that match, oldest first, as CSV',
    type: 'text/csv',
    input: findingFilter,
    async *write(ledger, filter) {
      yield* csv(findingColumns, listFindings(ledger, await findingFilterOf(ledger, filter)));
    },
  }),
};
