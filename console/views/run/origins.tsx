import { ArrowUpRight } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { Json } from '../../../src/model/json.js';
import { limits } from '../../../src/model/limits.js';
import { fieldsOf } from '../../../src/origins/fields.js';
import type { Evidence, Origins as Found, Origin, Quote } from '../../../src/origins/origin.js';
import type { Step } from '../../../src/steps/step.js';
import { useOperation } from '../../api.js';
import { Folded } from '../../ui/more.js';
import { Badge } from '../../ui/parts.js';
import { stepPath } from '../../ui/step.js';
import { shortAgent, Text } from '../../ui/text.js';

const SHOWN = { origins: 4, quotes: 3 };
const CONTEXT_CHARS = { quote: 70, passage: 10_000 };

/** Where a step's arguments came from, each marked in its source. */
export function Origins(found: Found & { readonly of?: string }): ReactNode {
  const { origins, arguments: all, unsearched = [], of = 'they' } = found;
  if (origins.length + all.length + unsearched.length === 0) return null;
  const needed = new Set(all.map(({ origin }) => origin));
  const isTelling = ({ id, strength }: Origin, at: number): boolean =>
    at === 0 || needed.has(id) || (strength !== 'weak' && at < SHOWN.origins);
  const from = (place: string): string =>
    all.flatMap(({ argument, from }) => (from === place ? argument || 'the value' : [])).join(', ');
  const notes = [
    from('nowhere') && `Found in nothing that the agent had seen: ${from('nowhere')}.`,
    ...all.map(({ argument, arithmetic }) => arithmetic && `Worked out: ${argument || 'the value'} is ${arithmetic}.`),
    ...all.map(({ argument, nearest, slip }) => slip && `${argument || 'The value'} is like ${nearest}, with ${slip}.`),
    from('redacted') && `Redacted, so not traced: ${from('redacted')}.`,
    ...unsearched.map((words) => `Not searched: ${words}.`),
    origins.length >= limits.origins && `Only the ${origins.length} likeliest sources are listed.`,
  ];
  const source = (origin: Origin): ReactNode => <Source key={origin.id} {...origin} />;
  return (
    <section className="section" aria-label={`Where ${of} came from`}>
      <h3>Where {of} came from · evidence, not proof</h3>
      {origins.filter(isTelling).map(source)}
      <Folded noun="other source">{origins.filter((origin, at) => !isTelling(origin, at)).map(source)}</Folded>
      {notes
        .filter((note): note is string => Boolean(note))
        .map((note) => (
          <p key={note} className="muted small">
            <Text>{note}</Text>
          </p>
        ))}
    </section>
  );
}

/** What set a delegate to work explains a call whose own arguments came from nowhere. */
export function TaskOrigins({ id }: Step): ReactNode {
  const { data } = useOperation('explainStep', { id });
  return data && data.origins.length > 0 && <Origins {...data} of="its task" />;
}

function Source(origin: Origin): ReactNode {
  const { evidence, strength, kind } = origin;
  const [best] = evidence;
  const quotes = evidence.map((each, at) => <Quotation key={at} {...each} />);
  return (
    <div className="origin-card">
      <div className="row">
        <span className="grow clip strong">
          <Text>{placeOf(origin)}</Text>
        </span>
        <Badge tone={strength === 'strong' ? 'warn' : 'plain'}>{strength}</Badge>
      </div>
      {quotes.slice(0, SHOWN.quotes)}
      <Folded noun="other passage">{quotes.slice(SHOWN.quotes)}</Folded>
      {best && kind !== 'fact' && (
        <Link className="more small" to={pathTo(origin, best.quote)}>
          Open the source
          <ArrowUpRight />
        </Link>
      )}
    </div>
  );
}

function Quotation({ argument, quote, doubts }: Evidence): ReactNode {
  return (
    <blockquote>
      <code className="muted">
        <Text>{argument === null ? 'the tool' : argument || 'the value'}</Text>
      </code>
      <p>
        <Marked {...quote} context={CONTEXT_CHARS.quote} />
      </p>
      {doubts && <p className="muted small">But {doubts.join(', and ')}.</p>}
    </blockquote>
  );
}

export function placeOf({ kind, person, tool, ...origin }: Pick<Origin, 'kind' | 'person' | 'tool' | 'agent'>): string {
  const agent = shortAgent(origin.agent ?? 'an agent');
  const places: Record<string, string> = {
    trigger: `The request of ${person ?? 'an unknown person'}`,
    action: `What ${tool} returned to ${agent}`,
    delegation: `The task of ${agent}`,
    handoff: `A message to ${agent}`,
    decision: `The prompt of ${agent}`,
    'state-write': `Shared state that ${agent} wrote`,
  };
  return places[kind] ?? `A ${kind} of ${agent}`;
}

/** The address says where the passage lies, and holds none of its text. */
function pathTo(origin: Origin, { field, offset, start, end }: Quote): string {
  const passage = new URLSearchParams({ field, mark: `${offset + start}-${offset + end}` });
  return `${stepPath(origin)}${origin.run ? '&' : '?'}${passage}`;
}

type Passage = Pick<Quote, 'field' | 'text' | 'start' | 'end'>;

/** The passage of this step that the address marks. */
export function usePassage(step: Step): Passage | undefined {
  const [search] = useSearchParams();
  const field = search.get('field');
  const [start = 0, end = 0] = (search.get('mark') ?? '').split('-').map(Number);
  if (field === null || !(start < end)) return undefined;
  // A member's name has the same path as its value, and comes before it.
  const found = fieldsOf(step as unknown as Json).findLast(({ path, text }) => path === field && text.length >= end);
  return found && { field, text: found.text, start, end };
}

export function MarkedPassage(passage: Passage): ReactNode {
  const block = useRef<HTMLDivElement>(null);
  useEffect(() => void block.current?.querySelector('mark')?.scrollIntoView({ block: 'nearest' }), []);
  return (
    <section className="section" aria-label="The marked passage">
      <h3>
        The passage, in <Text>{passage.field}</Text>
      </h3>
      <div ref={block} className="value prose whole">
        <Marked {...passage} context={CONTEXT_CHARS.passage} />
      </div>
    </section>
  );
}

export function Marked(props: Passage & Partial<Quote> & { readonly context: number }): ReactNode {
  const { text, start, end, context, offset = 0, continues } = props;
  return (
    <>
      {(offset > 0 || start > context) && '…'}
      <Text>{text.slice(Math.max(0, start - context), start).toWellFormed()}</Text>
      <mark>
        <Text>{text.slice(start, end)}</Text>
      </mark>
      <Text>{text.slice(end, end + context).toWellFormed()}</Text>
      {(continues || end + context < text.length) && '…'}
    </>
  );
}
