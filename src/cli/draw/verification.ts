import type { ArchiveVerification } from '../../archive/verify.js';
import { countInWords, type Verification } from '../../proof/verifier/report.js';
import { verdictOn } from '../../proof/verifier/verdict.js';
import { counted, paint, safe } from '../output.js';

const COLOURS = { good: 'green', warn: 'yellow', bad: 'red' } as const;

const ADVICE = {
  none: 'For proof, pass --key, and --checkpoint with a checkpoint that was kept somewhere else.',
  key: 'To rule out a rewrite, pass --witness, or --checkpoint with a checkpoint that was kept somewhere else.',
};

export function drawVerification(result: Verification & Partial<Pick<ArchiveVerification, 'archive'>>): string[] {
  const { ok, trust, size, uncovered, archive } = result;
  const since = archive && archive.size >= size - uncovered ? 'being archived' : undefined;
  const { tone, word, finding, problems, notes, subject, unchecked } = verdictOn(result, since);
  return [
    `${paint(['bold', COLOURS[tone]], word)} ${finding}`,
    ...problems.map(({ code, message }) => `  ${paint('red', code)}  ${safe(message)}`),
    ...notes.map((note) => `  ${safe(note)}`),
    ...subject.map(([label, value]) => `${label}: ${safe(value)}`),
    ...(archive ? [archiveInWords(archive)] : []),
    ...(unchecked.length > 0 ? ['Not checked:', ...unchecked.map((message) => `  - ${safe(message)}`)] : []),
    ...(ok && (trust === 'none' || trust === 'key') ? [paint('dim', ADVICE[trust])] : []),
  ];
}

function archiveInWords({ size, segments, strays }: ArchiveVerification['archive']): string {
  const others = strays === 0 ? '' : ` It also holds ${counted(strays, 'object')} that the ledger did not sign.`;
  return `The archive holds ${countInWords(size)}, in ${counted(segments, 'segment')}.${others}`;
}
