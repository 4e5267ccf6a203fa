import type { Culprit, Overview } from '../../investigate/incident/report.js';
import { brief, paint, safe } from '../output.js';
import { showName } from './step.js';
import { columns, section } from './table.js';

const SHOWN = 6;
const WIDTH = 400;
const GROUNDS: Record<Culprit['grounds'], string> = {
  blame: 'by blame, from the dispute',
  conflict: 'likely, not tested',
  source: 'likely, not tested',
  finding: 'by a finding',
};

export function drawOverview({ findings, conflicts, unsupported, culprits }: Overview): string[] {
  const untold = conflicts.filter(({ message }) => !findings.some((finding) => finding.message.includes(message)));
  const values = [
    ...untold.map(({ message }) => brief(message, WIDTH)),
    ...unsupported
      .filter(({ argument }) => !conflicts.some((conflict) => conflict.argument === argument))
      .map(({ argument, nearest }) => {
        const near = nearest === undefined ? '' : ` The nearest is ${brief(nearest, 60)}.`;
        return `${brief(argument || 'The value', 60)} is in nothing that the agent saw.${near}`;
      }),
  ];
  const found = findings.map(({ id, kind, message, acknowledged }) => [
    `${paint(acknowledged ? 'dim' : 'yellow', safe(kind))}  ${paint('dim', id + (acknowledged ? ' · acknowledged' : ''))}`,
    brief(message, WIDTH),
  ]);
  const undetermined = paint('yellow', 'undetermined: the record does not point at one');
  return [
    ...section('Findings', found.length > 0 ? firstOf(found).flat() : ['none is recorded']),
    ...section('Values', firstOf(values)),
    ...section('Culprit', culprits.length > 0 ? culprits.flatMap(drawCulprit) : [undetermined]),
  ];
}

function firstOf<Item>(items: readonly Item[]): (Item | string)[] {
  const more = items.length - SHOWN;
  return [...items.slice(0, SHOWN), ...(more > 0 ? [paint('dim', `and ${more} more, which --json lists`)] : [])];
}

function drawCulprit({ agent, id, grounds, message }: Culprit): string[] {
  const name = agent === null && grounds !== 'conflict' ? 'no agent' : showName(agent, 'agent');
  return [`${paint('bold', name)}  ${paint('dim', `${GROUNDS[grounds]} · ${id}`)}`, brief(message, WIDTH)];
}

export function drawNext({ next }: Overview): string[] {
  return section('Next', columns(next.map(({ command, reason }) => [command, paint('dim', reason)])));
}
