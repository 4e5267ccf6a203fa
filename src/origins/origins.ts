import type { Ledger } from '../ledger/ledger.js';
import type { Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import { Describer } from '../steps/describe.js';
import type { Lineage, Lineages } from '../steps/lineage.js';
import type { Step } from '../steps/step.js';
import type { Clue } from './clues.js';
import { creditAmong } from './credit.js';
import { evidenceOf, strengthOf } from './evidence.js';
import { fieldsOf } from './fields.js';
import { accountsFor, inWords } from './figures.js';
import { DIRECTION, directionsOf, isRequestAlone } from './instigator.js';
import type { ArgumentOrigin, Evidence, Origin, Origins, Strength } from './origin.js';
import { accountOf, type PassageScore } from './passage.js';
import { type OriginQuery, queryFor } from './query.js';
import { type ContentMatches, readingOf, search } from './search.js';
import { horizonOf } from './seen.js';
import type { SoughtValue } from './terms.js';
import { follow, type ReachingContent } from './trails.js';

export interface OriginQuestion {
  readonly target: Lineage;
  readonly step: Step;
  /** Of the step's run, if it is known. */
  readonly trigger?: Step;
}

/** The person's request has no `source`. */
interface Candidate extends PassageScore {
  readonly source?: ReachingContent;
  readonly isInstigator?: true;
}

const STRENGTHS: readonly Strength[] = ['strong', 'moderate', 'weak'];

/** Where an action's arguments came from, or the task of a delegation, or the content of a handoff or reply. */
export async function originsOf(ledger: Ledger, lineages: Lineages, question: OriginQuestion): Promise<Origins> {
  const { target, step, trigger } = question;
  let query = queryFor(step.tool ?? '', subjectOf(step));
  if (query.values.length === 0 && query.clues.skeletons.size === 0) return { origins: [], arguments: [] };
  let request = readingOf(trigger?.content, query);
  const horizon = await horizonOf(ledger, lineages, target);
  let searched = await search(ledger, horizon.seen, query);
  const accounts = accountsFor(query.values, horizon.context, request, searched);
  if ([...accounts.values()].some(({ how }) => how === 'derived')) {
    query = queryFor(step.tool ?? '', subjectOf(step), accounts);
    request = readingOf(trigger?.content, query);
    searched = await search(ledger, horizon.seen, query);
  }
  const candidates = rank(query, request, follow(horizon.context, searched, query.clues.skeletons));

  const best = bestFor(candidates);
  const origins = await describe(ledger, lineages, shortlist(candidates, best), request, trigger);
  const unsearched = [
    !horizon.isComplete && `all but ${limits.originEntries} entries of the run`,
    searched.length < horizon.seen.length && 'the oldest of what the agent saw, which is past the limit',
    searched.some(({ isErased }) => isErased) && 'content that has been erased',
    query.isCut && 'the end of very long arguments',
  ].filter((words) => typeof words === 'string');
  return {
    instigator: candidates[0]?.isInstigator && origins.get(candidates[0])?.id,
    origins: [...origins.values()],
    arguments: query.values.map((sought) => ({
      ...argumentOrigin(sought, origins.get(best.get(sought) as Candidate)),
      ...inWords(accounts.get(sought.path)),
    })),
    unsearched: unsearched.length > 0 ? unsearched : undefined,
  };
}

function subjectOf(step: Step): Json | undefined {
  if (step.kind === 'handoff' || step.kind === 'reply') return step.content;
  return step.arguments ?? step.task;
}

/**
 * The instigator, then whatever else directs the call, then what it carried. Of equals, the earlier comes first.
 * Unless it is the instigator, the request follows whatever clearly explains something that it does not.
 */
function rank(query: OriginQuery, request: ContentMatches, newestFirst: readonly ReachingContent[]): Candidate[] {
  const sources = newestFirst.toReversed();
  const creditOf = creditAmong(sources, request.matches);
  const scored = sources.map((source) => {
    const credit = creditOf(source);
    return { source, credit, ...accountOf(source, query, credit) };
  });
  const directions = directionsOf(scored, request, query);
  const ranked = scored
    .map((candidate, at) => ({ ...candidate, direction: directions[at] as number }))
    .filter(({ clues }) => clues.length > 0)
    .sort((a, b) => b.direction - a.direction || b.score - a.score);
  const asked = accountOf(request, query, () => 1);
  const [first, ...others] = ranked;
  const isAskedElsewhere = first !== undefined && first.direction >= DIRECTION.asks;
  if (!first?.direction && isRequestAlone(asked.clues, ranked, query))
    return [{ ...asked, isInstigator: true }, ...ranked];
  const leading = ranked.findLastIndex(
    ({ direction, score, clues }) =>
      direction >= DIRECTION.asks || score > asked.score || clues.some((clue) => strengthOf(clue) !== 'weak'),
  );
  const candidates: Candidate[] = isAskedElsewhere ? [{ ...first, isInstigator: true }, ...others] : ranked;
  return asked.clues.length > 0 ? candidates.toSpliced(leading + 1, 0, asked) : candidates;
}

function bestFor(candidates: readonly Candidate[]): Map<SoughtValue, Candidate> {
  const best = new Map<SoughtValue, Candidate>();
  const standings = new Map<SoughtValue, number>();
  for (const candidate of candidates) {
    for (const clue of candidate.clues) {
      const standing = standingOf(clue, candidate);
      if (standing >= (standings.get(clue.sought) ?? Number.POSITIVE_INFINITY)) continue;
      standings.set(clue.sought, standing);
      best.set(clue.sought, candidate);
    }
  }
  return best;
}

/** Lower is better. A value that the person gave is theirs, wherever else it stands. */
function standingOf(clue: Clue, { source }: Candidate): number {
  const isWhole = clue.term.kind === 'whole';
  return isWhole && !source ? -1 : STRENGTHS.indexOf(strengthOf(clue)) + (isWhole ? 0 : 0.5);
}

/** The best few, and the best for each argument. */
function shortlist(candidates: readonly Candidate[], best: ReadonlyMap<SoughtValue, Candidate>): Candidate[] {
  const needed = new Set(best.values());
  return candidates.filter((candidate, at) => at < limits.origins || needed.has(candidate));
}

async function describe(
  ledger: Ledger,
  lineages: Lineages,
  candidates: readonly Candidate[],
  request: ContentMatches,
  trigger: Step | undefined,
): Promise<Map<Candidate, Origin>> {
  const shown = candidates.flatMap(({ source }) => source?.step ?? []);
  const steps = shown.length > 0 ? await new Describer(ledger, lineages).describe(shown, 'results') : [];
  return new Map(
    candidates.map((candidate) => {
      const { source, clues } = candidate;
      const place = { source, payload: source?.payload ?? 'content', fields: fieldsOf((source ?? request).content) };
      const evidence = clues.map((clue) => evidenceOf(clue, place, request.matches));
      const step = (source ? steps.shift() : trigger) as Step;
      return [candidate, { ...step, strength: strongest(evidence), evidence }];
    }),
  );
}

function strongest(evidence: readonly Evidence[]): Strength {
  return STRENGTHS.find((grade) => evidence.some(({ strength }) => strength === grade)) ?? 'weak';
}

function argumentOrigin({ path, isRedacted }: SoughtValue, origin: Origin | undefined): ArgumentOrigin {
  const evidence = origin?.evidence.find(({ argument }) => argument === path);
  const argument = path ?? '';
  if (!origin || !evidence || evidence.match === 'name') return { argument, from: isRedacted ? 'redacted' : 'nowhere' };
  const { match, strength } = evidence;
  return { argument, from: origin.kind === 'trigger' ? 'request' : 'step', origin: origin.id, match, strength };
}
