import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { AnswerKind } from '../../src/authority/signatures.js';
import type { Fate } from '../../src/operations/console-answers.js';
import { question } from '../api.js';
import { useIdentity } from '../identity.js';
import { Notice, type Tone } from '../ui/parts.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';

const NAMES = new Intl.ListFormat('en');

interface Asking {
  readonly id: string;
  readonly path?: string;
  /** The answer from this page that the server took, or the one that it refused. */
  readonly given?: AnswerKind;
  readonly refused?: AnswerKind;
}

/** What became of a proposal, by the ledger's word and not by what this page sent. */
export function FateOf({ id, path, given, refused }: Asking): ReactNode {
  const { person } = useIdentity();
  const query = useQuery({ ...question('getFate', { proposal: id }), enabled: ({ state }) => !isFinal(state.data) });
  const fate = query.data;
  if (!fate && given) return <Notice>Your {given} is in the ledger.</Notice>;
  // An answer is refused, too, if it repeats one whose reply was lost.
  const isOnRecord = refused === 'rejection' ? fate?.rejectedBy === person : fate?.approvedBy.includes(person ?? '');
  const wasLate = refused && !isOnRecord;
  return (
    <Loaded query={query}>
      {(fate) => (
        <Notice tone={wasLate ? 'bad' : toneOf(fate)}>
          {wasLate && <span className="strong">Your {refused} did not count. </span>}
          <Text>{`${whoAnswered(fate, person)} ${whatFollowed(fate)}`}</Text>{' '}
          {(path || fate.step) && <Link to={path ?? `/steps/${id}`}>Follow it in its run</Link>}
        </Notice>
      )}
    </Loaded>
  );
}

function isFinal(fate: Fate | undefined): boolean {
  return fate !== undefined && fate.step?.outcome !== 'pending' && fate.step?.outcome !== 'unknown';
}

function toneOf({ approvedBy, rejectedBy, step }: Fate): Tone {
  if (rejectedBy) return 'plain';
  if (!step) return approvedBy.length > 0 ? 'good' : 'plain';
  return step.outcome === 'ok' ? 'good' : step.outcome === 'pending' ? 'accent' : 'warn';
}

function whoAnswered({ approvedBy, rejectedBy }: Fate, reader: string | undefined): string {
  const named = (person: string): string => (person === reader ? 'you' : person);
  if (rejectedBy) return `Rejected by ${named(rejectedBy)}.`;
  return approvedBy.length > 0 ? `Signed by ${NAMES.format(approvedBy.map(named))}.` : 'Nobody answered it.';
}

function whatFollowed({ approvedBy, rejectedBy, step }: Fate): string {
  if (!step) return rejectedBy || approvedBy.length > 0 ? '' : 'It has expired, or was overtaken by a later change.';
  switch (step.outcome) {
    case 'ok':
      return 'It ran.';
    case 'error':
      return 'It ran, and failed.';
    case 'unknown':
      return 'It started, and nobody knows whether it took effect.';
    case 'pending':
      return step.admitted ? 'It is running.' : 'It has not run yet.';
    default:
      if (rejectedBy) return 'It did not run.';
      return `It did not run. ${step.reason === 'proposal-expired' ? 'It expired.' : (step.message ?? step.reason)}`;
  }
}
