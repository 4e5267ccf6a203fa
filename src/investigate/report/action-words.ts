import { ERASED } from '../../model/names.js';
import { spellDispute } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import type { Finding } from '../../watch/listing.js';
import { findingWords, refusalWords } from './code-words.js';

/** What became of a call, in the order of a report's totals. Every call is in exactly one state. */
const STATES = {
  done: 'Carried out',
  failed: 'Failed',
  unknown: 'Started, and nobody knows whether it took effect',
  running: 'Started, and not finished',
  unfinished: 'The record does not show how it ended',
  waiting: 'Waiting, and not carried out',
  rejected: 'Rejected by a person',
  expired: 'Expired while it waited',
  denied: 'Refused',
} as const;

export type State = keyof typeof STATES;

export function stateOf({ outcome, verdict, admitted, rejection, reason }: Step): State {
  if (outcome === 'ok') return 'done';
  if (outcome === 'error') return 'failed';
  if (outcome === 'unknown') return 'unknown';
  if (outcome === 'denied') return rejection ? 'rejected' : reason === 'proposal-expired' ? 'expired' : 'denied';
  if (verdict === undefined) return 'unfinished';
  return admitted ? 'running' : 'waiting';
}

/** How many of the calls are in each state that has any. */
export function stateCounts(counts: ReadonlyMap<State, number>): [words: string, count: number][] {
  return Object.entries(STATES).flatMap(([state, words]): [string, number][] => {
    const count = counts.get(state as State);
    return count ? [[words, count]] : [];
  });
}

/** What a reviewer should look at twice, in words. An action that went as it should has none. */
export function exceptionsOf(action: Step, findings: readonly Finding[] = []): string[] {
  const { verdict, reason, basis, settlement, person, approvals = [], attempt, erased } = action;
  return [
    setbackOf(action),
    ...doubtsAbout(action, findings),
    settlement && `Settled by ${settlement.person} after an unknown outcome`,
    verdict === undefined && 'Not judged by Custody',
    basis === 'observed' && verdict && verdict !== 'allowed' && `Would have been ${verdict}, but Custody only observed`,
    reason === 'duplicate' && 'Held as a duplicate',
    // All erased names read alike, so two of them may or may not be one person's.
    approvals.some((approval) => approval.person === person) &&
      (person === ERASED ? 'Requester and approver erased' : 'Signed by its own requester'),
    (attempt ?? 1) > 1 && `Attempt ${attempt}`,
    person === null && 'Requester unknown',
    erased && 'Content erased',
  ].filter((exception) => typeof exception === 'string');
}

function setbackOf(action: Step): string | undefined {
  const state = stateOf(action);
  switch (state) {
    case 'done':
      return undefined;
    case 'rejected':
      return `Rejected by ${action.rejection?.person}, and not carried out`;
    case 'expired':
      return 'Expired while it waited, and not carried out';
    case 'denied':
      return `Refused${action.reason ? ` because ${refusalWords(action.reason)}` : ''}, and not carried out`;
    default:
      return STATES[state];
  }
}

/** What people have disputed in a step, and those of its run's findings that cite it. */
export function doubtsAbout({ id, disputes = [] }: Step, findings: readonly Finding[]): string[] {
  const kinds = new Set(findings.filter(({ evidence }) => evidence.includes(id)).map(({ kind }) => kind));
  return [
    ...disputes.map((dispute) => `Disputed: ${spellDispute(dispute)}`),
    ...[...kinds].map((kind) => `Cited in a finding (${findingWords(kind)})`),
  ];
}

/** Words for a call that ended well. Alone, "Carried out" would pass one that is in doubt for one that is not. */
export function outcomeWords(action: Step, findings: readonly Finding[]): string | undefined {
  if (action.outcome !== 'ok') return undefined;
  return doubtsAbout(action, findings).length > 0 ? 'Carried out, and in doubt' : 'Carried out';
}
