import { z } from 'zod';
import { why } from '../investigate/why.js';
import { describeCheckpoint } from '../ledger/cosigned.js';
import { explanation } from '../origins/origin.js';
import { formatVerifierKey } from '../proof/note.js';
import * as lists from '../steps/list.js';
import { step } from '../steps/step.js';
import { id, reference } from './fields.js';
import { operation, readers } from './operation.js';
import { pageOfSteps } from './paging.js';
import { filterOf, stepFilter } from './step-filter.js';

const asked = stepFilter.extend({
  order: z.enum(['oldest', 'newest']).default('oldest'),
  limit: z.int().min(1).max(1000).default(100).describe('The most on one page.'),
  cursor: id.optional().describe('The `next` of the page before. Send it with the same filters.'),
});

const page = z
  .object({ steps: z.array(step), next: id.optional().describe('Absent on the last page.') })
  .meta({ id: 'Page' });

function listing(kind: 'runs' | 'actions', summary: string, list: typeof lists.listRuns) {
  return operation({
    method: 'GET',
    path: `/v1/${kind}`,
    summary,
    roles: readers,
    input: asked,
    output: page,
    async handle({ limit, cursor, ...rest }, { ledger }) {
      const filter = filterOf(rest);
      // A page needs one step more, for its `next`. The way to a cursor is of unknown length.
      const atOnce = cursor === undefined ? limit + 1 : undefined;
      return pageOfSteps(ledger, () => list(ledger, filter, atOnce), { kind, filter, limit, cursor });
    },
  });
}

export const listRuns = listing('runs', 'Runs, each by the trigger that started it', lists.listRuns);

export const listActions = listing('actions', 'Tool calls, across all delegates', lists.listActions);

export const explainStep = operation({
  method: 'GET',
  path: '/v1/why/{id}',
  summary: 'Trace a step back through every delegation to its trigger',
  roles: readers,
  input: z.strictObject({ id: reference }),
  output: explanation,
  handle: ({ id }, { ledger }) => why(ledger, id),
});

export const getCheckpoint = operation({
  method: 'GET',
  path: '/v1/checkpoint',
  summary: 'The signed checkpoint over everything committed, to keep somewhere else',
  roles: readers,
  input: z.strictObject({}),
  output: z.object({ checkpoint: z.string(), origin: z.string(), size: z.int(), root: z.base64() }),
  handle: (_, { ledger }) => describeCheckpoint(ledger),
});

export const getKey = operation({
  method: 'GET',
  path: '/v1/key',
  summary: "The ledger's public key, as a C2SP verifier key",
  roles: readers,
  input: z.strictObject({}),
  output: z.object({
    key: z.string().describe('The first, which verifies the whole history.'),
    origin: z.string(),
    current: z.string().describe('The one that signs now.'),
  }),
  async handle(_, { ledger }) {
    const { genesis } = ledger;
    const { current } = await ledger.keyChain();
    return { key: genesis.key, origin: genesis.origin, current: formatVerifierKey(current) };
  },
});
