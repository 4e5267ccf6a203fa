import type { Finding } from '../../watch/listing.js';
import { paint, safe } from '../output.js';
import { showTime } from '../time.js';

const EVIDENCE_SHOWN = 4;
const RESPONSES = { notify: '', suspend: '  suspended the grant', halt: '  halted the run' };

export function drawFinding({ id, kind, run, time, message, evidence, response, acknowledged }: Finding): string[] {
  const more = evidence.length > EVIDENCE_SHOWN ? ` and ${evidence.length - EVIDENCE_SHOWN} more` : '';
  const cited = [
    run && `run ${run}`,
    evidence.length > 0 && `evidence ${evidence.slice(0, EVIDENCE_SHOWN).join(' ')}${more}`,
  ].filter(Boolean);
  const by = acknowledged?.person ? ` by ${acknowledged.person}` : '';
  return [
    `${paint(acknowledged ? 'dim' : 'yellow', kind)}  ${id}  ${showTime(time)}${paint('red', RESPONSES[response])}`,
    `  ${safe(message)}`,
    ...(cited.length > 0 ? [paint('dim', `  ${cited.join(', ')}`)] : []),
    ...(acknowledged ? [`  ${safe(`Acknowledged${by}. ${acknowledged.note ?? ''}`.trim())}`] : []),
  ];
}
