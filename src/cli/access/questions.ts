import { why } from '../../investigate/why.js';
import type { Explanation } from '../../origins/origin.js';
import { listActions, listRuns, type StepFilter } from '../../steps/list.js';
import type { Step } from '../../steps/step.js';
import type { GlobalOptions } from '../options.js';
import { isoMoment } from '../time.js';
import { withLedger } from './ledger.js';
import { tokenFor } from './logins.js';

/** What `why`, `runs` and `actions` ask, of the store or of a server. */
interface Questions {
  why(id: string): Promise<Explanation>;
  list(kind: 'runs' | 'actions', filter: StepFilter): AsyncIterable<Step>;
}

const PAGE = 1000;

/** The store is read without the operations, whose schemas take longer to load than these questions take to answer. */
export async function withQuestions(
  options: GlobalOptions,
  work: (questions: Questions) => Promise<void>,
): Promise<void> {
  if (options.server) return work(await questionsAt(options.server));
  return withLedger(options, 'read', (ledger) =>
    work({
      why: (id) => why(ledger, id),
      list: (kind, filter) => (kind === 'runs' ? listRuns : listActions)(ledger, filter),
    }),
  );
}

async function questionsAt(url: string): Promise<Questions> {
  const { overHttp } = await import('../../client/http.js');
  const operations = await import('../../operations/questions.js');
  const transport = overHttp({ url, token: tokenFor(url) });
  return {
    why: (id) => transport.call(operations.explainStep, { id }),
    async *list(kind, filter) {
      const operation = kind === 'runs' ? operations.listRuns : operations.listActions;
      const asked = { ...filter, since: isoMoment(filter.since), until: isoMoment(filter.until) };
      let left = filter.limit ?? Number.POSITIVE_INFINITY;
      let cursor: string | undefined;
      do {
        const page = await transport.call(operation, { ...asked, cursor, limit: Math.min(left, PAGE) });
        yield* page.steps;
        left -= page.steps.length;
        cursor = page.next;
      } while (cursor !== undefined && left > 0);
    },
  };
}
