import type { ArchiveVerification } from '../../archive/verify.js';
import type { Verification } from '../../proof/verifier/report.js';
import { counted, paint, safe } from '../output.js';
import { showTime } from '../time.js';

const entries = (count: number): string => counted(count, 'entry', 'entries');

type Result = Verification & Partial<Pick<ArchiveVerification, 'archive'>>;

export function drawVerification(result: Result): string[] {
  const { ok, problems, erased, unchecked } = result;
  return [
    ok ? verdict(result) : `${paint(['bold', 'red'], 'Failed:')} ${counted(problems.length, 'problem')}.`,
    ...problems.map(({ code, message }) => `  ${paint('red', code)}  ${safe(message)}`),
    ...result.witnesses.map(({ name, size, time }) => `  ${safe(name)} cosigned ${entries(size)} at ${showTime(time)}`),
    ...(result.archive ? [archiveInWords(result.archive)] : []),
    ...(ok && erased > 0 ? [`The content of ${entries(erased)} was erased, and the ledger records that.`] : []),
    ...(ok && unchecked.length > 0 ? ['Not checked:', ...unchecked.map(({ message }) => `  - ${safe(message)}`)] : []),
    ...(ok && (result.trust === 'none' || result.trust === 'key') ? [paint('dim', ADVICE[result.trust])] : []),
  ];
}

const ADVICE = {
  none: 'For proof, pass --key, and --checkpoint with a checkpoint that was kept somewhere else.',
  key: 'To rule out a rewrite, pass --witness, or --checkpoint with a checkpoint that was kept somewhere else.',
};

function verdict({ trust, complete, size, entries: read, uncovered, archive }: Result): string {
  const what = complete ? entries(size) : `one run, ${entries(read)} of the ledger's ${size.toLocaleString('en-US')}`;
  if (trust === 'none')
    return `${paint(['bold', 'yellow'], 'Consistent, but unproven:')} ${what}, with nothing from outside to check against.`;
  const verified = `${paint(['bold', 'green'], 'Verified:')} ${what}`;
  if (trust === 'key') return `${verified}, self-signed with the key that you gave.`;
  const which =
    uncovered === 0 ? '' : `. The ledger's first ${entries(size - uncovered)} ${size - uncovered === 1 ? 'is' : 'are'}`;
  if (trust === 'witnessed') return `${verified}${which || ','} witnessed.`;
  return `${verified}${which || ','} unchanged since ${archive && archive.size >= size - uncovered ? 'being archived' : 'your checkpoint'}.`;
}

function archiveInWords({ size, segments, strays }: ArchiveVerification['archive']): string {
  const others = strays === 0 ? '' : ` It also holds ${counted(strays, 'object')} that the ledger did not sign.`;
  return `The archive holds ${entries(size)}, in ${counted(segments, 'segment')}.${others}`;
}
