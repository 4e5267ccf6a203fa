// Blame from the record alone. Each value of the run is explained from what its author had seen (`explain.ts`). A
// history picks one explanation for each (`histories.ts`). A hypothesis says which values of a history were wrong, and
// is tested by putting them right and working the arithmetic again (`hypotheses.ts`). Whoever is wrong under nearly
// all the likely hypotheses is named (`verdict.ts`).
import { isSameValue, type Value } from '../../../origins/values/read.js';
import type { RecordedMessage, RecordedRun } from '../../replay/recorded-run.js';
import type { Disputed } from '../dispute.js';
import type { Attribution } from '../report.js';
import { Explainer } from './explain.js';
import { type Hypothesis, hypothesesFor } from './hypotheses.js';
import { type Question, questionsIn } from './questions.js';
import { isByAgent, Transcript } from './transcript.js';
import { type Suspect, verdictOn } from './verdict.js';
import { accusation, carriedBy, placeOf, toSettle, workingOf } from './wording.js';

type Traced = Required<Pick<Attribution, 'causes' | 'candidates' | 'carriers' | 'working' | 'assumed' | 'missing'>>;

const RIGHT_VALUE = 'The right value, so that an explanation can be tested: dispute the field again with it.';

export function byValues(run: RecordedRun, disputes: readonly Disputed[]): Attribution {
  const traced = disputes.flatMap(({ at, wrong, right }) => {
    const message = run.messages.findLast(({ id, role }) => id === at.id && role !== 'result' && role !== 'task');
    return message ? questionsIn(wrong, right, at.path).map((question) => trace(run, message, question)) : [];
  });
  const all = <Key extends keyof Traced>(key: Key): Traced[Key][number][] =>
    traced.flatMap<Traced[Key][number]>((one) => one[key]);
  const once = <Item extends { step: string }>(items: readonly Item[]): Item[] =>
    items.filter((item, at) => items.findIndex(({ step }) => step === item.step) === at);
  const causes = once(all('causes'));
  const isCause = (step: string): boolean => causes.some((cause) => cause.step === step);
  return {
    causes,
    candidates: once(all('candidates')).filter(({ step }) => !isCause(step)),
    carriers: run.steps.filter((step) => all('carriers').includes(step) && !isCause(step.name)),
    working: [
      ...new Map(all('working').map((line) => [`${line.id} ${line.quote.field} ${line.value}`, line])).values(),
    ],
    assumed: [...new Set(all('assumed'))],
    missing: [...new Set(all('missing'))],
  };
}

function trace(run: RecordedRun, message: RecordedMessage, { wrong, right }: Question): Traced {
  const transcript = new Transcript(run.messages, [...wrong, ...(right ? [right] : [])].filter(isText));
  const explainer = new Explainer(transcript);
  const hypotheses = wrong
    .flatMap((value) => hypothesesOf(explainer, message, value, right))
    .sort((a, b) => b.odds - a.odds);
  const [best] = hypotheses;
  const { culprits, candidates } = verdictOn(explainer, hypotheses);
  const isSettled = culprits.length > 0;
  const working = best ? workingOf(explainer, best, isSettled) : [];
  const carrying = new Set((best && isSettled ? carriedBy(best) : []).map((value) => transcript.holderOf(value).id));
  const suspect = (one: Suspect): Traced['candidates'][number] => ({
    ...placeOf(transcript.holderOf(one.value)),
    message: accusation(explainer, one),
  });
  const isTested = best?.isTested && candidates.length === 0;
  return {
    causes: culprits.map(suspect).map((cause) => ({
      ...cause,
      evidence: isTested ? 'recomputation' : 'first-appearance',
      input: cause.kind === 'step' ? run.steps.find(({ name }) => name === cause.step)?.input : undefined,
    })),
    candidates: candidates.map(suspect),
    carriers: run.steps.filter(({ id }) => carrying.has(id)),
    working,
    assumed: best && isSettled ? assumptionsOf(explainer, best) : [],
    missing: [
      ...(right ? [] : [RIGHT_VALUE]),
      ...(best ? [] : [`A dispute of an earlier value: the way back from ${wrong[0]?.written} is too long to search.`]),
      ...candidates.map((candidate) => toSettle(explainer, candidate)),
    ],
  };
}

/** A long number may be an account, which others write in groups. */
function isText({ kind, key }: Value): boolean {
  return kind === 'identifier' || /^\d{7,}$/.test(key);
}

function hypothesesOf(explainer: Explainer, message: RecordedMessage, wrong: Value, right?: Value): Hypothesis[] {
  const { transcript } = explainer;
  const read = transcript.valuesOf(message).filter((value) => value.path === wrong.path);
  const root = read.find((value) => isSameValue(value, wrong)) ?? transcript.adopt(wrong, message);
  // A date such as 03/04/2026 is wrong in whichever reading its author meant.
  const readings = [
    root,
    ...read.filter(
      (value) => value !== root && value.isDoubtful && value.start === root.start && value.end === root.end,
    ),
  ];
  const meant = readings.find((value) => explainer.isSupported(value)) ?? root;
  return hypothesesFor(explainer, meant, right);
}

function assumptionsOf({ transcript }: Explainer, hypothesis: Hypothesis): string[] {
  const { history, faults } = hypothesis;
  return carriedBy(hypothesis).flatMap((value) => {
    const message = transcript.holderOf(value);
    const who = isByAgent(message) ? (message.agent ?? message.step) : `"${message.step}"`;
    const unrecorded = transcript.inputsOf(message).filter(({ isUnrecorded }) => isUnrecorded);
    const unseen = history
      .operandsOf(value)
      .filter((operand) => unrecorded.some(({ values }) => values.includes(operand)));
    const isSupposed = history.ways.get(value)?.how === 'unexplained' && !faults.includes(value);
    return [
      ...unseen.map(({ written }) => `${written} reached ${who}, though the record does not show how.`),
      ...(isSupposed
        ? [`${who} got ${value.written} from its inputs, with a step that the record does not show.`]
        : []),
    ];
  });
}
