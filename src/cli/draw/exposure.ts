import type {
  Exposure,
  ExposureRoute,
  Listing,
  ReadsOfClass,
  Recipient,
  Touched,
} from '../../investigate/exposure/report.js';
import { shown } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import { brief, counted, paint, safe } from '../output.js';
import { showTime } from '../time.js';
import { placeOf } from './origins.js';
import { showName, showOutcome } from './step.js';
import { section, someOf } from './table.js';

const VALUE_WIDTH = 64;
const NAMES_SHOWN = 6;

const ROUTE_WORDS: Record<ExposureRoute, string> = {
  grant: 'under the grant',
  request: 'as its request',
  result: "in a tool's result",
  task: 'in its task',
  handoff: 'in a handoff',
  reply: 'in a reply',
  return: "in a delegate's unrecorded answer",
  fact: 'in a recalled fact',
  state: 'in shared state',
  note: "in the run's memory",
  cause: 'in a step that it cites',
};

export function drawExposure(exposure: Exposure): string[] {
  const { id, source, grants, read, left, changed, denied, inFlight, influenced } = exposure;
  const agents = [...new Set(grants.items.map(({ agent }) => agent))];
  const subject = source ? placeOf(source) : `the grant of ${showName(agents[0], 'agent')}`;
  const reused = influenced.items.filter(({ influence }) => influence === 'reused').length;
  const extent = source
    ? `${counted(influenced.total, 'later step')} could have seen it; ${reused} provably reused it.`
    : `${counted(grants.total, 'grant')} with its descendants, held by ${named(agents)}.`;
  return [
    `${paint('bold', `Exposure of ${subject}`)}  ${paint('dim', id)}`,
    extent,
    ...section('Read', drawReadings(read)),
    ...section('Received', drawRecipients(exposure)),
    ...section('Facts', drawFacts(exposure.facts)),
    ...section('Left', orElse(drawTouched(left), 'nothing, by any tool that is declared external or irreversible')),
    ...section('Changed', drawTouched(changed)),
    ...section('Denied', drawTouched(denied)),
    ...section('In flight', orElse(drawTouched(inFlight), 'nothing')),
    ...section('Gaps', drawGaps(exposure.gaps)),
  ];
}

export function drawReadings(read: readonly ReadsOfClass[]): string[] {
  return someOf(read, read.length, ({ dataClass, total, items }) => [
    dataClass === null ? paint('dim', 'no class') : paint('bold', safe(dataClass)),
    counted(total, 'read'),
    `${named(items.map(({ kind, tool }) => tool ?? (kind === 'fact' ? 'recalled facts' : 'shared state')))}`,
  ]);
}

export function drawRecipients({ received }: Pick<Exposure, 'received'>): string[] {
  return someOf(received.items, received.total, ({ agent, route, run, time, isLaterRun }: Recipient) => [
    showName(agent, 'agent'),
    ROUTE_WORDS[route],
    paint('dim', showTime(time)),
    isLaterRun ? `${paint('yellow', 'later run')} ${paint('dim', run ?? '')}` : '',
  ]);
}

export function drawFacts({ items, total }: Listing<Touched>): string[] {
  return someOf(items, total, (fact) => [
    showName(fact.agent, 'agent'),
    fact.withdrawn ? paint('green', 'withdrawn') : paint('yellow', 'still stands'),
    brief(shown(fact, 'content'), VALUE_WIDTH),
    paint('dim', fact.id),
  ]);
}

/** What provably reused the source comes first. */
export function drawTouched({ items, total }: Listing<Touched>): string[] {
  const isReused = ({ influence }: Touched): number => Number(influence === 'reused');
  return someOf(
    items.toSorted((a, b) => isReused(b) - isReused(a)),
    total,
    (step) => [
      showName(step.agent, 'agent'),
      paint('bold', whatOf(step)),
      stateOf(step),
      { own: '', reused: paint('red', 'reused it'), 'could-have-seen': paint('dim', 'could have seen it') }[
        step.influence
      ],
      brief(shown(step, 'arguments') ?? shown(step, 'task') ?? shown(step, 'content') ?? '', VALUE_WIDTH),
      paint('dim', brief(step.sourceId ?? step.id, VALUE_WIDTH)),
    ],
  );
}

export function drawGaps(gaps: readonly string[]): string[] {
  return gaps.map((words) => paint('yellow', safe(words)));
}

export function orElse(lines: readonly string[], words: string): readonly string[] {
  return lines.length > 0 ? lines : [paint('dim', words)];
}

export function named(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  const first = distinct.slice(0, NAMES_SHOWN).map((name) => showName(name, 'name'));
  return first.join(', ') + (distinct.length > first.length ? ` and ${distinct.length - first.length} more` : '');
}

function whatOf({ kind, tool, request }: Step): string {
  return kind === 'state-write' ? 'shared state' : showName(tool ?? request ?? kind, 'tool');
}

function stateOf({ flight, outcome, verdict, reason }: Touched): string {
  if (flight) return paint('yellow', outcome === 'unknown' ? 'dispatched, end unknown' : flight);
  if ((outcome ?? verdict) === 'denied') return paint('red', reason ?? 'denied');
  return outcome ? showOutcome(outcome) : '';
}
