import type { Value } from '../../../origins/values/read.js';
import { operandsOf, type Working } from '../../../origins/values/working.js';
import { type Explainer, isCommonKnowledge } from './explain.js';
import type { Hypothesis } from './hypotheses.js';
import { isByAgent } from './transcript.js';

/** A wrong value, with the likeliest hypothesis under which it is one. */
export interface Suspect {
  readonly value: Value;
  readonly hypothesis: Hypothesis;
}

export interface Verdict {
  readonly culprits: readonly Suspect[];
  /** Those whom the record neither convicts nor clears, likeliest first. */
  readonly candidates: readonly Suspect[];
}

/** Of all the hypotheses' odds: the part that must name an agent or a source, for it to be blamed, and to be listed. */
const PART = { blamed: 0.9, listed: 0.05 };
const MOST_CANDIDATES = 5;

export function verdictOn(explainer: Explainer, likeliestFirst: readonly Hypothesis[]): Verdict {
  const { transcript } = explainer;
  const partyOf = (value: Value): string => {
    const message = transcript.holderOf(value);
    return isByAgent(message) ? `agent ${message.agent}` : message.id;
  };
  const total = likeliestFirst.reduce((sum, { odds }) => sum + odds, 0);
  const parts = new Map<string, number>();
  for (const { faults, odds } of likeliestFirst) {
    for (const party of new Set(faults.map(partyOf))) parts.set(party, (parts.get(party) ?? 0) + odds / total);
  }
  const partOf = (value: Value): number => parts.get(partyOf(value)) ?? 0;

  /** Odds alone convict no agent. Its correction must have been tested, or its whole input lack the value. */
  const isShown = (value: Value, { isTested, isExcused, put, history }: Hypothesis): boolean => {
    const message = transcript.holderOf(value);
    if (isExcused && value === put?.value) return false;
    // Its figure follows from its inputs as it stands, and is a slip only if a stray 10 is brought into the working.
    const { how, working } = history.ways.get(value) ?? {};
    const hasTen = how === 'slip' && working && operandsOf(working).some(({ amount }) => amount === 10);
    if (hasTen && explainer.isSupported(value)) return false;
    if (isTested || !isByAgent(message)) return true;
    return !explainer.isSupported(value) && gapsBefore(explainer, value).length === 0;
  };
  const [best] = likeliestFirst;
  // A story that blames an agent for copying a figure, and passes over the one who made it up, convicts nobody.
  const named = new Set(best?.faults.map(partyOf));
  const behind = (best?.faults ?? []).flatMap((value) => unsupportedBehindCopy(explainer, value));
  const passedOver = behind.map(partyOf).filter((party) => !named.has(party));
  const blamed =
    best && passedOver.length === 0
      ? best.faults.filter((value) => partOf(value) >= PART.blamed && isShown(value, best))
      : [];
  const listed = new Set(blamed.map(partyOf));
  const candidates: Suspect[] = [];
  for (const hypothesis of likeliestFirst) {
    for (const value of hypothesis.faults) {
      const isLikely = partOf(value) >= (blamed.length > 0 ? 1 - PART.blamed : PART.listed);
      if (listed.has(partyOf(value)) || !(isLikely || passedOver.includes(partyOf(value)))) continue;
      listed.add(partyOf(value));
      candidates.push({ value, hypothesis });
    }
  }
  return {
    culprits: blamed.map((value) => ({ value, hypothesis: best as Hypothesis })),
    candidates: candidates.slice(0, MOST_CANDIDATES),
  };
}

/** If the value is a copy: the figures that it rests on, and that their authors' inputs do not give. */
function unsupportedBehindCopy(explainer: Explainer, value: Value): Value[] {
  const workingOf = (one: Value): Working | undefined =>
    explainer.isSupported(one) ? explainer.waysOf(one).find(({ how }) => how === 'supported')?.working : undefined;
  const own = workingOf(value);
  const behind = new Set(own && 'value' in own ? [own.value] : []);
  for (const one of behind) {
    const working = workingOf(one);
    for (const operand of working ? operandsOf(working) : []) behind.add(operand);
  }
  return [...behind].filter(
    (one) => isByAgent(explainer.transcript.holderOf(one)) && !workingOf(one) && !isCommonKnowledge(one),
  );
}

/** What reached the value's author, and is not in the record. */
export function gapsBefore({ transcript }: Explainer, value: Value): string[] {
  const inputs = transcript.inputsOf(transcript.holderOf(value));
  return inputs
    .filter(({ message, isUnrecorded }) => transcript.isGap(message) && !isUnrecorded)
    .map(({ message }) => message.step);
}
