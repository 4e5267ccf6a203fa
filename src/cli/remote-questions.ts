// Loaded only with `--server`, since the operations' schemas take longer to load than a local question to answer.

import { overHttp } from '../client/http.js';
import type { Transport } from '../operations/operation.js';
import { explainStep, listActions, listRuns } from '../operations/questions.js';
import type { Explanation } from '../origins/origin.js';
import type { StepFilter } from '../steps/list.js';
import type { Step } from '../steps/step.js';
import { isoMoment } from './time.js';

const PAGE = 1000;

export function explainer(server: string): (id: string) => Promise<Explanation> {
  const transport = reach(server);
  return (id) => transport.call(explainStep, { id });
}

export async function* list(server: string, name: 'runs' | 'actions', filter: StepFilter): AsyncGenerator<Step> {
  const transport = reach(server);
  const asked = { ...filter, since: isoMoment(filter.since), until: isoMoment(filter.until) };
  let left = filter.limit ?? Number.POSITIVE_INFINITY;
  let cursor: string | undefined;
  do {
    const page = await transport.call(name === 'runs' ? listRuns : listActions, {
      ...asked,
      cursor,
      limit: Math.min(left, PAGE),
    });
    yield* page.steps;
    left -= page.steps.length;
    cursor = page.next;
  } while (cursor !== undefined && left > 0);
}

function reach(url: string): Transport {
  return overHttp({ url, token: process.env.CUSTODY_TOKEN });
}
