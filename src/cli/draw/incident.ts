import type { Touched } from '../../investigate/exposure/report.js';
import type { Gate, Incident, Overview, Ruling, Sent } from '../../investigate/incident/report.js';
import type { Quote } from '../../origins/origin.js';
import { shown } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import { brief, paint, safe } from '../output.js';
import { showTime } from '../time.js';
import { drawFacts, drawGaps, drawReadings, drawRecipients, drawTouched, named, orElse } from './exposure.js';
import { placeOf } from './origins.js';
import { drawNext, drawOverview } from './overview.js';
import { showName, showOutcome } from './step.js';
import { columns, section, someOf } from './table.js';

const LINE_WIDTH = 96;
const LONGEST_MATCH = 200;
const COLOURS = { allowed: 'green', held: 'yellow', denied: 'red', ungated: 'dim', untestable: 'dim' } as const;

/** `contract` names the proposed contract. Without it, the verdicts are those of the contract in force. */
export function drawIncident(incident: Incident | Overview, contract: string | undefined): string[] {
  if (!('action' in incident)) {
    const heading = incident.run ? `The run ${incident.run}, which made no call` : 'The ledger itself';
    return [paint('bold', heading), ...drawOverview(incident), ...drawNext(incident)];
  }
  const { action, exposure } = incident;
  const { left, denied, inFlight, received, facts } = exposure;
  const later = received.items.filter(({ isLaterRun }) => isLaterRun);
  const onward = drawRecipients({ received: { items: later, total: later.length } });
  return [
    `${paint('bold', `${showName(action.agent, 'agent')} called ${showName(action.tool, 'tool')}`)}: ${showOutcome(action.outcome)}`,
    brief(shown(action, 'arguments') ?? '', 2 * LINE_WIDTH),
    paint('dim', [showTime(action.time), action.basis, brief(action.sourceId ?? action.id, 64)].join(' · ')),
    ...(incident.chosen ? [paint('dim', `This call is shown because ${incident.chosen}.`)] : []),
    ...drawOverview(incident),
    ...section('Cause', drawCause(incident)),
    ...section('Agents', drawAgents(incident)),
    ...section('Tools', drawTools(incident)),
    ...section(
      'Data',
      orElse([...drawSent(incident.sent), ...drawClassified(incident)], 'none was traced to the call'),
    ),
    ...section('Left', orElse(drawTouched(left), 'nothing, by any tool that is declared external or irreversible')),
    ...section('Denied', drawTouched(denied)),
    ...section('In flight', drawTouched(inFlight)),
    ...section('Facts', drawFacts(facts)),
    ...section('Reached', onward),
    ...section('Gaps', drawGaps([...exposure.gaps, ...incident.caveats])),
    ...section('Gates', drawGates(incident, contract)),
    '',
    ...drawEnding(incident, contract),
    ...drawNext(incident),
  ];
}

function drawCause({ source }: Incident): string[] {
  if (!source) return [paint('yellow', 'Nothing on record that the agent could have seen holds these arguments.')];
  const { passage, record = {}, carriers, changes = [] } = source;
  const members = Object.entries(record).map(([key, value]) => `${paint('dim', brief(key, 24))} ${brief(value, 48)}`);
  const explains = passage.argument === null ? 'the choice of tool' : `"${brief(passage.argument || 'the value', 40)}"`;
  const notes = [
    `${passage.strength} evidence for ${explains}`,
    ...(passage.doubts ?? []),
    brief(passage.quote.field, 64),
    brief(source.sourceId ?? source.id, 64),
  ];
  return [
    paint('bold', placeOf(source)),
    ...(members.length > 0 ? [members.join('  ')] : []),
    ...wrapped(passage.quote).map((line) => `${paint('dim', '│')} ${line}`),
    ...carriers.map((carrier) => {
      const words = changes.includes(carrier.id) ? changeBy(carrier) : `carried on in ${placeOf(carrier)}`;
      return `${words}  ${paint('dim', carrier.id)}`;
    }),
    paint('dim', notes.join(' · ')),
  ];
}

function changeBy({ agent, tool, time }: Step): string {
  return `${paint('bold', 'the record was changed')} when ${showName(agent, 'agent')} called ${showName(tool, 'tool')}, at ${showTime(time)}`;
}

/** Marks stand around the match, so that it shows without colour too. */
function wrapped({ text, start, end, offset, continues }: Quote): string[] {
  const flat = (part: string): string => safe(part.replace(/\s+/g, ' '));
  const match = `«${brief(text.slice(start, end).replace(/\s+/g, ' '), LONGEST_MATCH)}»`;
  const before = (offset > 0 ? '…' : '') + flat(text.slice(0, start));
  const whole = before + match + flat(text.slice(end)) + (continues ? '…' : '');
  const lines = whole.matchAll(new RegExp(`\\S.{0,${LINE_WIDTH - 1}}(?= |$)|\\S+`, 'gu'));
  return [...lines].map(({ 0: line, index }) => {
    const [from, to] = [before.length, before.length + match.length].map((at) => Math.max(0, at - index));
    const marked = line.slice(from, to);
    return line.slice(0, from) + (marked && paint(['bold', 'yellow'], marked)) + line.slice(to);
  });
}

function drawAgents({ chain, action }: Incident): string[] {
  const agents = chain.filter(({ agent }, at) => agent !== null && agent !== chain[at - 1]?.agent);
  const delegation = chain.findLast(({ kind }) => kind === 'delegation');
  const trigger = chain.find(({ kind }) => kind === 'trigger');
  const texts = { request: trigger && shown(trigger, 'content'), task: delegation && shown(delegation, 'task') };
  return [
    [showName(action.person, 'person'), ...agents.map(({ agent }) => paint('bold', showName(agent, 'agent')))].join(
      ' → ',
    ),
    ...columns(
      Object.entries(texts).flatMap(([label, text]) =>
        text === undefined ? [] : [[paint('dim', label), brief(text, LINE_WIDTH)]],
      ),
    ),
  ];
}

/** Those that the agents of this run called from the cause on. */
function drawTools({ source, action, exposure }: Incident): string[] {
  const calls = [...(source ? [source] : []), ...exposure.influenced.items, action].filter(
    ({ kind, run }) => kind === 'action' && run === action.run,
  );
  const agents = [...new Set(calls.map(({ agent }) => agent))];
  return someOf(agents, agents.length, (agent) => [
    showName(agent, 'agent'),
    named(calls.flatMap((call) => (call.agent === agent ? (call.tool ?? []) : []))),
  ]);
}

function drawSent(sent: readonly Sent[]): string[] {
  return someOf(sent, sent.length, (origin) => [
    paint(['bold', 'red'], named(origin.dataClasses) || 'no class'),
    `sent as ${named(origin.evidence.flatMap(({ argument, strength }) => (strength !== 'weak' && argument) || []))}`,
    `from ${placeOf(origin)}`,
  ]);
}

/** The other data that the agents had read. A call can carry data in a form that no search would find. */
function drawClassified({ exposure, sent }: Incident): string[] {
  const isOther = ({ id }: Touched): boolean => !sent.some((origin) => origin.id === id);
  const others = exposure.read.flatMap(({ dataClass, total, items }) => {
    const rest = items.filter(isOther);
    return dataClass === null || rest.length === 0
      ? []
      : { dataClass, total: total - items.length + rest.length, items: rest };
  });
  return drawReadings(others).map((line) => `${line}  ${paint('dim', 'read, and not traced to this call')}`);
}

function drawGates({ gates, stop }: Incident, contract: string | undefined): string[] {
  const first = gates.find(({ step }) => step.id === stop)?.after;
  const row = ({ step, before, after }: Gate): string[] => {
    const isBeyond = step.id !== stop && after?.verdict === 'denied' && after.message === first?.message;
    const then = (step.basis === 'observed' && before.verdict !== 'ungated' ? 'observed: ' : '') + showRuling(before);
    const deed = step.admitted ? 'approved' : 'signed';
    return [
      wordsFor(step),
      then + (step.approvals?.length ? `, ${deed} by ${named(step.approvals.map(({ person }) => person))}` : ''),
      isBeyond ? paint('dim', 'never reached') : after ? showRuling(after) : '',
      step.id === stop ? paint(['bold', 'green'], '◀ first stop') : '',
    ];
  };
  const now = gates.some(({ after }) => after) ? (contract === undefined ? 'NOW' : 'PROPOSED') : '';
  return columns([['STEP', 'THEN', now, ''].map((heading) => heading && paint('dim', heading)), ...gates.map(row)]);
}

function showRuling({ verdict, reason, rule }: Ruling): string {
  const grounds = verdict === 'allowed' ? undefined : (rule ?? reason);
  return paint(COLOURS[verdict], verdict) + (grounds ? ` (${safe(grounds)})` : '');
}

function wordsFor({ kind, person, from, agent: name, tool }: Step): string {
  const agent = showName(name, 'agent');
  if (kind === 'trigger') return `${showName(person, 'person')} starts ${agent}`;
  if (kind === 'action') return `${agent} calls ${showName(tool, 'tool')}`;
  return `${showName(from, 'agent')} ${kind === 'handoff' ? 'hands off' : 'delegates'} to ${agent}`;
}

function drawEnding({ gates, stop }: Incident, contract: string | undefined): string[] {
  if (!gates.some(({ after }) => after))
    return ['To see where a contract would have stopped it, pass --contract FILE.'];
  const name = contract === undefined ? 'The contract in force' : safe(contract);
  const { step, after } = gates.find((gate) => gate.step.id === stop) ?? {};
  if (step && after) {
    const what = after.verdict === 'held' ? 'first have asked a person' : 'first have stopped it';
    return [paint('bold', `${name} would ${what} where ${wordsFor(step)}.`), safe(after.message ?? '')];
  }
  const untested = gates.find((gate) => gate.after?.verdict === 'untestable' && gate.step.kind === 'action');
  const outcome = untested
    ? `stops nothing that could be tested. Where ${wordsFor(untested.step)}, ${untested.after?.message}.`
    : 'would not have stopped it. Try another with --contract FILE.';
  return [paint('bold', `${name} ${outcome}`)];
}
