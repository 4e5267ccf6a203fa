// A verdict in words, with its working.
import { quoteAt } from '../../../origins/evidence.js';
import { nearestTo } from '../../../origins/values/account.js';
import { spellDate } from '../../../origins/values/dates.js';
import { roundest } from '../../../origins/values/likeness.js';
import type { Value } from '../../../origins/values/read.js';
import { operandsOf, spellWorking, type Working } from '../../../origins/values/working.js';
import type { RecordedMessage } from '../../replay/recorded-run.js';
import type { Cause, Named, WorkingLine } from '../report.js';
import type { Explainer, Way } from './explain.js';
import type { Estimate } from './histories.js';
import type { Hypothesis } from './hypotheses.js';
import { isByAgent } from './transcript.js';
import { gapsBefore, type Suspect } from './verdict.js';

const MOST_LINES = 60;
const { format } = new Intl.NumberFormat('en', { maximumFractionDigits: 6 });

export function placeOf(message: RecordedMessage): Named & Pick<Cause, 'kind'> {
  const { id, step, role, agent } = message;
  if (!isByAgent(message)) return { agent: null, step, id, kind: 'source' };
  return { agent, step, id, kind: role === 'output' || role === 'decision' ? 'step' : 'input' };
}

/** What speaks against an agent or a source, in a sentence or two. */
export function accusation(explainer: Explainer, { value, hypothesis }: Suspect): string {
  const message = explainer.transcript.holderOf(value);
  const { history, put, isTested } = hypothesis;
  const right = put?.value === value ? put.right : undefined;
  const needed = right && right !== value ? ` It would have had to be ${spelt(right)}.` : '';
  if (!isByAgent(message)) return `${value.written} came ${fromWhere(message)}.${needed}`;

  const { working: meant, slip } = history.ways.get(value) as Way;
  const working = put?.value === value ? put.working : meant;
  const changes = changesUnder(hypothesis);
  const usual = explainer.waysOf(value).find(({ how }) => how === 'supported')?.working;
  const isSupported = explainer.isSupported(value) && usual;
  const did = !isSupported
    ? `Nothing that it had seen gives ${value.written}.`
    : 'value' in usual
      ? `It took ${value.written}.`
      : `It worked out ${spellWorking(usual)} = ${value.written}.`;
  if (!working || (!isTested && slip?.startsWith('mis'))) {
    const nearest = isSupported
      ? undefined
      : nearestTo(value, explainer.termsFor(value, explainer.recordedSights(value)));
    return `${did}${nearest ? ` The nearest is ${nearest.written}.` : ''}${needed}`;
  }
  const result = changes.get(value);
  const had = 'value' in working ? spellWith(working, changes) : `${spellWith(working, changes)} = ${result}`;
  const outcome = value === history.root ? '' : ` With that, ${changes.get(history.root)} comes out.`;
  if (!isTested) return `${did} It ${slip ? 'had' : 'also had'} ${had}${slip ? ` (${slip})` : ''}.`;
  return `${did} Its inputs give ${had}${slip ? ` (${slip})` : ''}.${outcome}`;
}

function fromWhere({ role, step, agent, run }: RecordedMessage): string {
  if (role === 'earlier') return `from the ${step}, which ${agent} stored in run ${run}`;
  if (role === 'prompt') return `from what "${step}" gave to ${agent ?? 'an agent'}`;
  return role === 'trigger' ? 'with the trigger' : `from the tool "${step}"`;
}

/** What would tell whether a candidate was wrong. */
export function toSettle(explainer: Explainer, { value }: Suspect): string {
  const message = explainer.transcript.holderOf(value);
  if (!isByAgent(message)) return `Whether ${value.written}, which came ${fromWhere(message)}, was right.`;
  const gaps = gapsBefore(explainer, value);
  if (gaps.length > 0)
    return `The content of "${gaps.join('" and "')}", which reached ${message.agent} and is not in the record, or too long to read.`;
  const asking = message.role === 'task' || message.role === 'stored' ? '' : `: if not, dispute ${message.id} too`;
  return `Whether ${message.agent ?? message.step} was right to give ${value.written}${asking}.`;
}

/** The values on the way from the faults to the disputed one, oldest first, after those that they rest on. */
export function workingOf(explainer: Explainer, hypothesis: Hypothesis, isSettled: boolean): WorkingLine[] {
  const { transcript } = explainer;
  const { history, faults, put, isTested } = hypothesis;
  const carried = isSettled ? carriedBy(hypothesis) : [...history.ways.keys()];
  const had = faults.flatMap((fault) =>
    put?.value === fault && put.working ? operandsOf(put.working) : history.operandsOf(fault),
  );
  const changes = isTested && isSettled ? changesUnder(hypothesis) : new Map<Value, string>();
  const positionOf = (value: Value): number => transcript.positionOf(transcript.holderOf(value));
  const values = [...new Set([...(isSettled ? had.slice(0, 6) : []), ...carried.toReversed()])].sort(
    (a, b) => positionOf(a) - positionOf(b),
  );
  return values.slice(-MOST_LINES).map((value) => {
    const message = transcript.holderOf(value);
    const way = history.ways.get(value) ?? (explainer.waysOf(value)[0] as Way);
    const { how, working, isOpaque } = way.how === 'mispick' ? (explainer.waysOf(value)[0] as Way) : way;
    const isWorked =
      working && !('value' in working) && (how === 'supported' || (how === 'unexplained' && !faults.includes(value)));
    const isUnsupported = how !== 'supported' && (!isWorked || isOpaque);
    const { agent, step, id } = placeOf(message);
    return {
      ...{ agent, step, id, value: value.written, quote: quoteAt(value, payloadOf(message)) },
      how: isUnsupported
        ? isByAgent(message)
          ? 'unsupported'
          : 'source'
        : !isWorked
          ? 'copied'
          : how === 'supported'
            ? 'derived'
            : 'supposed',
      arithmetic: isWorked ? spellWorking(working) : undefined,
      corrected: changes.get(value),
    };
  });
}

/** The faults, and the values that rest on them. */
export function carriedBy({ history, faults, put }: Hypothesis): Value[] {
  const all = history.behind([history.root], put && faults.length === 1 ? put.value : undefined);
  return all.filter((value) => history.behind([value]).some((other) => faults.includes(other)));
}

function payloadOf({ role, step }: RecordedMessage): string {
  const payloads = { task: 'task', arguments: 'arguments', result: 'result', decision: 'chosen' } as const;
  if (role === 'prompt') return step === 'prompt' ? 'prompt' : 'output';
  return role in payloads ? payloads[role as keyof typeof payloads] : 'content';
}

/** Each value that changes once the faults are put right, as it then is. */
function changesUnder(hypothesis: Hypothesis): Map<Value, string> {
  const { history, put, right } = hypothesis;
  const redone = new Map([
    ...history.redo(),
    ...history.redo(hypothesis.isTested && put?.right ? [put.value, put.right.amount] : undefined),
  ]);
  const changes = new Map(
    [...redone].map(([value, estimate]) => [value, spellEstimate(value, estimate) ?? right?.written ?? '']),
  );
  if (right && hypothesis.isTested) changes.set(history.root, spelt(right));
  return changes;
}

function spellEstimate({ kind }: Value, { amount, slack }: Estimate): string | undefined {
  if (Number.isNaN(amount)) return undefined;
  return kind === 'date' ? spellDate(amount) : format(roundest(amount, Math.min(slack, 0.0051) + 1e-9));
}

function spelt(value: Value): string {
  return spellEstimate(value, { amount: value.amount, slack: 0 }) ?? value.written;
}

function spellWith(working: Working, changes: ReadonlyMap<Value, string>): string {
  return spellWorking(working, (value) => changes.get(value) ?? value.written);
}
