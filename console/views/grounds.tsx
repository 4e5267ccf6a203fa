// What an approver needs beside the proposal itself: who asked for what, and where its values came from.
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link } from 'react-router';
import type { Destination } from '../../src/investigate/precedent.js';
import type { Provenance } from '../../src/investigate/provenance.js';
import type { Json } from '../../src/model/json.js';
import type { Grounds as Known } from '../../src/operations/console-evidence.js';
import { fieldsOf } from '../../src/origins/fields.js';
import { shown } from '../../src/steps/shown.js';
import type { Step } from '../../src/steps/step.js';
import { useOperation } from '../api.js';
import { Badge } from '../ui/parts.js';
import { Loaded } from '../ui/states.js';
import { stepPath } from '../ui/step.js';
import { counted, oneLine, shortAgent, Text } from '../ui/text.js';
import { Ago } from '../ui/time.js';
import { Labelled } from '../ui/value.js';
import { Marked, placeOf } from './run/origins.js';

const QUOTE_CONTEXT_CHARS = 60;
/** Beyond this many, the values that nothing casts doubt on are folded away. */
const UNFOLDED = 6;
const NAMES = new Intl.ListFormat('en');

interface Proposed {
  readonly id: string;
  readonly isGone: boolean;
  /** Absent for a plan. */
  readonly call?: Step;
}

/** It takes a search of the run, so a long queue asks only for the cards that are nearly in sight. */
export function Grounds({ id, isGone, call }: Proposed): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    const options = { root: document.querySelector('main'), rootMargin: '200% 0px' };
    const observer = new IntersectionObserver((seen) => setNear(seen.at(-1)?.isIntersecting === true), options);
    observer.observe(box.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  const query = useOperation('getGrounds', { proposal: id }, { enabled: isNear && !isGone, isCostly: true });
  return (
    <div ref={box} className="stack">
      {(query.data || !isGone) && (
        <Loaded query={query}>
          {(known) => (
            <>
              <Requests {...known} />
              {call && <Values {...known} call={call} />}
            </>
          )}
        </Loaded>
      )}
    </div>
  );
}

/** The person's own request and, if the work was passed on, the last thing that this agent was told. */
function Requests({ requests }: Known): ReactNode {
  const trigger = requests.find(({ kind }) => kind === 'trigger');
  const task = requests.findLast(({ kind }) => kind === 'delegation' || kind === 'handoff');
  const said = (step: Step): Json => shown(step, step.kind === 'delegation' ? 'task' : 'content') ?? 'Not recorded';
  const named = (agent: string | null | undefined): string => shortAgent(agent ?? 'an unknown agent');
  return (
    <div className="requests">
      {trigger && <Labelled label={`What ${trigger.person ?? 'an unknown person'} asked for`} value={said(trigger)} />}
      {task && <Labelled label={`What ${named(task.from)} then told ${named(task.agent)}`} value={said(task)} />}
    </div>
  );
}

interface Row {
  readonly argument: string;
  readonly text: string;
  readonly origin?: Provenance;
  readonly destinations: readonly Destination[];
}

function Values({ values, destinations, call }: Known & { readonly call: Step }): ReactNode {
  const texts = new Map(fieldsOf(call.arguments).map(({ path, text }) => [path, text]));
  const origins = new Map(values.map((value) => [value.argument, value]));
  const byArgument = Map.groupBy(destinations, ({ argument }) => argument);
  const rows = [...new Set([...byArgument.keys(), ...origins.keys()])].map(
    (argument): Row => ({
      ...{ argument, text: texts.get(argument) ?? '', origin: origins.get(argument) },
      destinations: byArgument.get(argument) ?? [],
    }),
  );
  const isTelling = ({ origin, destinations }: Row): boolean =>
    rows.length <= UNFOLDED || destinations.length > 0 || isDoubted(origin);
  const list = (some: readonly Row[]): ReactNode =>
    some.map((row) => <ValueRow key={row.argument} {...row} run={call.run} />);
  const folded = rows.filter((row) => !isTelling(row));
  return (
    <section className="section" aria-label="Where its values came from">
      <h3>Where its values came from · evidence, not proof</h3>
      {list(rows.filter(isTelling))}
      {folded.length > 0 && (
        <details className="small">
          <summary>{counted(folded.length, 'other value')}, each found in what the agent saw</summary>
          <div className="section">{list(folded)}</div>
        </details>
      )}
      {destinations.length === 0 && (
        <p className="muted small">
          No destination was found in this call. The contract can name one, in the tool's <code>destinations</code>.
        </p>
      )}
    </section>
  );
}

function isDoubted(origin: Provenance | undefined): boolean {
  if (!origin?.step) return true;
  return Boolean(origin.conflict || origin.untrusted || origin.match === 'part' || origin.strength === 'weak');
}

function ValueRow({ argument, text, origin, destinations, run }: Row & Pick<Step, 'run'>): ReactNode {
  return (
    <div className="origin-card">
      <p className="row">
        <code className="grow wrap">
          <span className="muted">
            <Text>{argument || 'the value'}</Text>
          </span>{' '}
          <Text>{oneLine(text)}</Text>
        </code>
        {origin?.untrusted && <Badge tone="bad">untrusted source</Badge>}
      </p>
      <p className="wrap">
        <Whence origin={origin} run={run} />
      </p>
      {origin?.quote && (
        <blockquote>
          <Marked {...origin.quote} context={QUOTE_CONTEXT_CHARS} />
        </blockquote>
      )}
      {origin?.conflict && (
        <p className="wrap alarm">
          <Text>{origin.conflict}</Text>
        </p>
      )}
      {destinations.map((destination, at) => (
        <p key={at} className="wrap">
          {destination.value !== text && <Text>{`${destination.value}: `}</Text>}
          <Precedent {...destination} />
        </p>
      ))}
    </div>
  );
}

function Whence({ origin, run }: Pick<Row, 'origin'> & Pick<Step, 'run'>): ReactNode {
  if (!origin) return <span className="caution">Its origin was not traced.</span>;
  const { step, from, match, strength, arithmetic, nearest, slip, conflict } = origin;
  if (!step) {
    const like = nearest === undefined || conflict ? '' : ` The nearest is ${nearest}${slip ? `, with ${slip}` : ''}.`;
    return (
      <span className="caution">
        <Text>{from === 'redacted' ? 'Redacted, so not traced.' : `Found in nothing that the agent saw.${like}`}</Text>
      </span>
    );
  }
  const notes = [
    arithmetic && `as ${arithmetic}`,
    match === 'part' && 'only in part',
    strength === 'weak' && 'which is weak evidence',
  ];
  return (
    <>
      <Link to={stepPath({ id: step.id, run })}>
        <Text>{placeOf(step)}</Text>
      </Link>
      <Text>{notes.map((note) => (note ? `, ${note}` : '')).join('')}</Text>
    </>
  );
}

function Precedent({ value, approved, isRedacted }: Destination): ReactNode {
  if (isRedacted) return <span className="caution">It is redacted, so earlier approvals cannot be compared.</span>;
  if (!approved) return <span className="caution strong">Never approved before, as far as the ledger shows.</span>;
  const signers = NAMES.format(approved.approvals?.map(({ person }) => person) ?? []);
  return (
    <>
      <Link to={stepPath(approved)}>Approved before</Link>
      <Text>{` by ${signers}, for ${approved.tool}, `}</Text>
      {approved.admitted && <Ago>{approved.admitted}</Ago>}
      {approved.value !== value && <Text>{`, spelled ${approved.value}`}</Text>}.
    </>
  );
}
