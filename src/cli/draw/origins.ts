import type { ArgumentOrigin, Evidence, Explanation, Origin, Quote } from '../../origins/origin.js';
import type { Step } from '../../steps/step.js';
import { brief, counted, paint, safe } from '../output.js';
import { drawChain, showName } from './step.js';

const SHOWN = { origins: 3, quotes: 2, names: 6 };
const CONTEXT_WIDTH = 36;
const MATCH_WIDTH = 60;
const NAME_WIDTH = 40;
const STRENGTH_STYLES = { strong: 'bold', moderate: 'reset', weak: 'dim' } as const;
const INDENT = ' '.repeat(12);

/** The chain, and beneath it where the last step's arguments came from. */
export function drawExplanation(explanation: Explanation): string[] {
  const { chain, trigger } = explanation;
  const unlinked = trigger ? [...drawChain([trigger]), paint('yellow', '┊')] : [];
  const hasOrigins = explanation.arguments.length + explanation.origins.length > 0;
  return [
    ...drawAsked(explanation),
    ...unlinked,
    ...drawChain(chain),
    ...(hasOrigins ? ['', ...drawOrigins(explanation)] : []),
  ];
}

function drawAsked({ asked, id }: Explanation): string[] {
  if (!asked) return [];
  const others = asked.evidence?.filter((cited) => cited !== id).slice(0, SHOWN.names) ?? [];
  return [
    `${paint(['bold', 'yellow'], safe(asked.finding ?? asked.kind))} ${paint('dim', asked.id)}`,
    ...(asked.message ? [`  ${safe(asked.message)}`] : []),
    paint(
      'dim',
      `  Its step is below.${others.length > 0 ? ` For its other evidence: custody why ${others.join(' ')}` : ''}`,
    ),
    '',
  ];
}

function drawOrigins({ instigator, origins, arguments: args, unsearched = [] }: Explanation): string[] {
  const needed = new Set(args.map(({ origin }) => origin));
  const telling = origins.filter(({ id, strength }, at) => at === 0 || needed.has(id) || strength !== 'weak');
  const shown = telling.filter(({ kind }, at) => at < SHOWN.origins || kind === 'trigger');
  const unexplained = (['nowhere', 'redacted'] as const).flatMap((label) => {
    const paths = args.filter(({ from }) => from === label).map(({ argument }) => argument);
    return paths.length > 0 ? labelled(label, 'dim', named(paths)) : [];
  });
  const more = origins.length - shown.length;
  return [
    `${paint(['bold', 'cyan'], 'origins')} ${paint('dim', 'evidence, not proof')}`,
    ...shown.flatMap((origin) => drawOrigin(origin, origin.id === instigator)),
    ...args.flatMap(drawArithmetic),
    ...unexplained,
    ...args.flatMap(drawNearest).slice(0, SHOWN.names),
    ...unsearched.map((words) => labelled('unread', 'yellow', words)),
    ...(more > 0 ? [paint('dim', `${INDENT}--json lists ${counted(more, 'lesser origin')}`)] : []),
  ];
}

function drawArithmetic({ argument, arithmetic }: ArgumentOrigin): string[] {
  return arithmetic
    ? [labelled('derived', 'reset', `${named([argument])} = ${brief(arithmetic, 2 * MATCH_WIDTH)}`)]
    : [];
}

function drawNearest({ argument, from, nearest, slip }: ArgumentOrigin): string[] {
  if (from !== 'nowhere' || nearest === undefined) return [];
  const words = `the nearest to ${named([argument])} that was seen is ${brief(nearest, MATCH_WIDTH)}${slip ? `: ${slip}` : ''}`;
  return [INDENT + paint(slip ? 'yellow' : 'dim', words)];
}

function drawOrigin(origin: Origin, isInstigator: boolean): string[] {
  const { strength, evidence, sourceId, id } = origin;
  const names = evidence.map(({ argument, match }) =>
    argument === null ? 'the tool' : `${argument || 'the value'}${match === 'whole' ? '' : ` (${match})`}`,
  );
  const [{ through, doubts = [] }] = evidence as [Evidence];
  const quotes = new Set(evidence.slice(0, SHOWN.quotes).map(({ quote }) => drawQuote(quote)));
  const notes = [
    brief(sourceId ?? id, 64),
    isInstigator && 'asked for it',
    through && `passed on in ${counted(through.length, 'message')}`,
    ...doubts,
  ];
  return [
    labelled(strength, STRENGTH_STYLES[strength], `${paint('bold', named(names))} ← ${placeOf(origin)}`),
    ...[...quotes].map((quote) => `${INDENT}${paint('dim', '│')} ${quote}`),
    INDENT + paint('dim', notes.filter(Boolean).join(' · ')),
  ];
}

export function placeOf(origin: Pick<Step, 'kind' | 'person' | 'agent' | 'from' | 'tool'>): string {
  const agent = showName(origin.agent, 'agent');
  switch (origin.kind) {
    case 'trigger':
      return `the request of ${showName(origin.person, 'person')}`;
    case 'action':
      return `what ${showName(origin.tool, 'tool')} returned to ${agent}`;
    case 'delegation':
      return `the task of ${agent}`;
    case 'handoff':
      return `a message from ${showName(origin.from, 'agent')} to ${agent}`;
    case 'state-write':
      return `shared state that ${agent} wrote`;
    case 'decision':
      return `the prompt of ${agent}`;
    default:
      return `a ${origin.kind} of ${agent}`;
  }
}

/** The marks show the match where there is no colour. */
export function drawQuote({ text, start, end, offset, continues }: Quote): string {
  const oneLine = (part: string): string[] => [...part.replace(/\s+/g, ' ')];
  const [before, after] = [oneLine(text.slice(0, start)), oneLine(text.slice(end))];
  return [
    offset > 0 || before.length > CONTEXT_WIDTH ? '…' : '',
    safe(before.slice(-CONTEXT_WIDTH).join('')),
    paint(['bold', 'yellow'], `«${brief(oneLine(text.slice(start, end)).join(''), MATCH_WIDTH)}»`),
    safe(after.slice(0, CONTEXT_WIDTH).join('')),
    continues || after.length > CONTEXT_WIDTH ? '…' : '',
  ].join('');
}

function named(paths: readonly string[]): string {
  const names = paths.slice(0, SHOWN.names).map((path) => brief(path || 'the value', NAME_WIDTH));
  return names.join(', ') + (paths.length > names.length ? ` and ${paths.length - names.length} more` : '');
}

function labelled(label: string, style: Parameters<typeof paint>[0], words: string): string {
  return `  ${paint(style, label.padEnd(INDENT.length - 2))}${words}`;
}
