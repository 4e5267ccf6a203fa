import { ofKind } from '../../ledger/indexing.js';
import type { Entry } from '../../model/entry.js';
import type { BuiltIn, Suspicion } from '../detector.js';
import type { OutputDigests } from '../marks.js';
import { Recent } from '../recent.js';

const WEEK_MS = 7 * 86_400_000;
const QUESTIONS_KEPT = 500;
const LEAST_QUESTIONS = 20;
/** Cohen's kappa: how much of the room above chance their agreement must take up. */
const LEAST_KAPPA = 0.6;
/** The test is repeated at every mark, so it is strict. */
const MOST_CHANCE = 1e-4;
const MISTAKES_CITED = 25;

type Marked = { readonly mark: Entry<'mark'>; readonly answer: string };
type Pair = readonly [Marked, Marked];

/** Two agents give the same wrong answers so often that one is no check on the other. */
export const correlatedCollapse: BuiltIn<Recent<string, Map<string, Marked>>> = {
  kind: 'correlated-collapse',
  on: ['mark'],
  payloads: ['digests'],
  across: () => ({ term: ofKind('mark'), windowMs: WEEK_MS }),
  start: () => new Recent(QUESTIONS_KEPT),
  detect(mark, { memory, payloads }) {
    if (mark.kind !== 'mark' || !payloads.digests) return [];
    const { question, answer } = payloads.digests as OutputDigests;
    const { agent } = mark.body;
    const answers = (memory.get(question) ?? new Map<string, Marked>()).set(agent, { mark, answer });
    memory.set(question, answers);
    const isRecent = (marked: Marked | undefined): boolean => !!marked && marked.mark.time > mark.time - WEEK_MS;
    return [...answers.keys()]
      .filter((other) => other !== agent)
      .flatMap((other) => {
        const agents = [agent, other].sort();
        const pairs = [...memory.values()].map((all) => agents.map((each) => all.get(each)));
        return collapse(agents, pairs.filter((pair) => pair.every(isRecent)) as unknown as Pair[], mark.time);
      });
  },
};

function collapse(agents: string[], pairs: readonly Pair[], time: number): Suspicion[] {
  const questions = pairs.length;
  if (questions < LEAST_QUESTIONS) return [];
  const wrong = (side: 0 | 1): number => pairs.filter((pair) => !pair[side].mark.body.correct).length;
  const [first, second] = [wrong(0), wrong(1)];
  const same = pairs.filter(([a, b]) => a.answer === b.answer);
  const mistakes = same.filter(([a, b]) => !a.mark.body.correct && !b.mark.body.correct);
  const bothRight = pairs.filter(([a, b]) => a.mark.body.correct && b.mark.body.correct).length;
  const agreement = (bothRight + mistakes.length) / questions;
  // The most that independent agents of these accuracies would agree: both right, or both wrong in the same way.
  const warranted = (first * second + (questions - first) * (questions - second)) / questions ** 2;
  if (agreement - warranted < LEAST_KAPPA * (1 - warranted)) return [];
  const chance = chanceOfOverlap(questions, first, second, mistakes.length);
  if (chance > MOST_CHANCE) return [];
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  return [
    {
      about: [...agents, String(Math.floor(time / WEEK_MS))],
      evidence: mistakes
        .slice(-MISTAKES_CITED)
        .flat()
        .flatMap(({ mark }) => [mark.parent as string, mark.id]),
      agents,
      message: `${agents.join(' and ')} agreed on ${percent(agreement)} of ${questions} marked questions, where their accuracy warrants ${percent(warranted)}.`,
      detail: { questions, agreement, warranted, accuracy: [1 - first / questions, 1 - second / questions], chance },
    },
  ];
}

/** Fisher's exact test, one-sided: how likely it is that independent sets of mistakes overlap this much or more. */
function chanceOfOverlap(all: number, first: number, second: number, overlap: number): number {
  const logFactorial = [0];
  for (let n = 1; n <= all; n++) logFactorial.push((logFactorial[n - 1] as number) + Math.log(n));
  const at = (n: number): number => logFactorial[n] ?? Number.POSITIVE_INFINITY;
  const logChoose = (n: number, k: number): number => at(n) - at(k) - at(n - k);
  let chance = 0;
  for (let both = overlap; both <= Math.min(first, second); both++) {
    chance += Math.exp(logChoose(first, both) + logChoose(all - first, second - both) - logChoose(all, second));
  }
  return chance;
}
