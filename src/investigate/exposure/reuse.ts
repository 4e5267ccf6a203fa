import type { Ledger } from '../../ledger/ledger.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { isEvidence } from '../../origins/clues.js';
import { evidenceOf, strengthOf } from '../../origins/evidence.js';
import { fieldsOf, textOf } from '../../origins/fields.js';
import { Matcher } from '../../origins/matcher.js';
import type { Evidence } from '../../origins/origin.js';
import { type OriginQuery, queryFor } from '../../origins/query.js';
import type { Term } from '../../origins/terms.js';
import { describeEntries } from '../../steps/describe.js';
import type { Step } from '../../steps/step.js';

/** The source is read once for each page of steps. */
const PAGE = 50;

/**
 * By step: the telling values that it shares with the source's content. A value does not count if the step's own
 * request holds it, or if the source is a call that had been given it.
 */
export async function reuseOf(ledger: Ledger, source: Step, steps: readonly Step[]): Promise<Map<Id, Evidence[]>> {
  const payload = source.kind === 'action' ? 'result' : source.kind === 'delegation' ? 'task' : 'content';
  const place = { payload, fields: fieldsOf(source[payload]) };
  const [text, echoed] = [textOf(source[payload]), textOf(source.arguments)];
  const reused = new Map<Id, Evidence[]>();
  for (let start = 0; start < steps.length && text !== ''; start += PAGE) {
    const page = steps.slice(start, start + PAGE);
    const queries = page.map((step) => queryFor('', outputOf(step)));
    const matcher = new Matcher(
      queries.flatMap(({ values }) => values.flatMap(({ terms }) => terms)).flatMap(skeletonOf),
    );
    const [matches, given] = [matcher.find(text), matcher.find(echoed)];
    const requests = await ledger.getAll([
      ...new Set(page.flatMap(({ run }) => (run && run !== source.id ? run : []))),
    ]);
    const requested = new Map(
      (await describeEntries(ledger, requests)).map(({ id, content }) => [id, matcher.find(textOf(content))]),
    );
    for (const [at, { id, run }] of page.entries()) {
      const asked = requested.get(run ?? '') ?? new Map();
      const evidence = (queries[at] as OriginQuery).clues
        .in(matches, (skeleton) => (given.has(skeleton) || asked.has(skeleton) ? 0 : 1))
        .filter((clue) => isEvidence(clue) && strengthOf(clue) === 'strong')
        .map((clue) => evidenceOf(clue, place, asked));
      if (evidence.length > 0) reused.set(id, evidence);
    }
  }
  return reused;
}

/** The name of a parameter is no value. */
function skeletonOf({ kind, skeleton }: Term): string[] {
  return kind === 'name' ? [] : [skeleton];
}

function outputOf(step: Step): Json | undefined {
  return step.arguments ?? step.task ?? step.content ?? step.chosen;
}
