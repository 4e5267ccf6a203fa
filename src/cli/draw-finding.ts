import type { Finding } from '../watch/listing.js';
import { paint, safe } from './output.js';
import { showTime } from './time.js';

const EVIDENCE_SHOWN = 4;
const RESPONSES = { notify: '', suspend: '  suspended the grant', halt: '  halted the run' };

export function drawFinding({ id, kind, run, time, message, evidence, response, acknowledged }: Finding): string[] {
  const more = evidence.length > EVIDENCE_SHOWN ? ` and ${evidence.length - EVIDENCE_SHOWN} more` : '';
  const by = acknowledged?.person ? ` by ${acknowledged.person}` : '';
  return [
    `${paint(acknowledged ? 'dim' : 'yellow', kind)}  ${id}  ${showTime(time)}${paint('red', RESPONSES[response])}`,
    `  ${safe(message)}`,
    paint('dim', `  ${run ? `run ${run}, ` : ''}evidence ${evidence.slice(0, EVIDENCE_SHOWN).join(' ')}${more}`),
    ...(acknowledged ? [`  ${safe(`Acknowledged${by}. ${acknowledged.note ?? ''}`.trim())}`] : []),
  ];
}
