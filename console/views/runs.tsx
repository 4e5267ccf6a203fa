import { FileText, Search, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { OUTCOMES } from '../../src/model/action.js';
import { shown } from '../../src/steps/shown.js';
import type { Step } from '../../src/steps/step.js';
import { fileAt, useAskAgain, usePages } from '../api.js';
import type { Input } from '../routes.js';
import { Download } from '../ui/download.js';
import { Form, filledIn } from '../ui/form.js';
import { NextPage } from '../ui/more.js';
import { Badge, Page, Table } from '../ui/parts.js';
import { Empty, Loaded } from '../ui/states.js';
import { OutcomeBadge, stepPath } from '../ui/step.js';
import { Agent, headline, Name, oneLine, Text } from '../ui/text.js';
import { Time } from '../ui/time.js';

const FILTERS = ['person', 'agent', 'tool', 'outcome', 'since', 'until'] as const;

export function Runs(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const kind = search.get('show') === 'actions' ? 'actions' : 'runs';
  const typed = Object.fromEntries(
    FILTERS.flatMap((name) => (search.get(name) ? [[name, search.get(name) as string]] : [])),
  );
  const filter: Input<'runsAsCsv'> = { ...typed, since: moment(typed.since, 0), until: moment(typed.until, 59_999) };
  // A search may read the whole ledger to fill one page.
  const isCostly = Object.keys(typed).length > 0;
  const query = usePages(
    kind === 'runs' ? 'listRuns' : 'listActions',
    { ...filter, order: 'newest', limit: 50 },
    { isCostly },
  );
  const askAgain = useAskAgain();
  const actions = (
    <>
      {typed.tool && (
        <Download
          name="custody-report.html"
          icon={FileText}
          content={fileAt('reportOnPeriod', { ...filter, tool: typed.tool })}
        >
          Report on this tool
        </Download>
      )}
      <Download name={`custody-${kind}.csv`} content={fileAt(`${kind}AsCsv`, filter)}>
        CSV
      </Download>
    </>
  );
  return (
    <Page title="Runs" about="Each trigger, and everything that it caused." actions={actions}>
      <nav className="tabs" aria-label="What to list">
        <Link to={`?${new URLSearchParams(typed)}`} aria-current={kind === 'runs' && 'page'}>
          Runs
        </Link>
        <Link to={`?${new URLSearchParams({ show: 'actions', ...typed })}`} aria-current={kind === 'actions' && 'page'}>
          Actions
        </Link>
      </nav>
      <Filters
        key={String(search)}
        typed={typed}
        onSearch={(next) => {
          setSearch(kind === 'actions' ? { show: kind, ...next } : next);
          askAgain();
        }}
      />
      <div className="card">
        <Loaded query={query}>
          {({ pages }) => (
            <Results
              kind={kind}
              steps={pages.flatMap(({ steps }) => steps)}
              isFiltered={Object.keys(typed).length > 0}
            />
          )}
        </Loaded>
        <NextPage query={query} />
      </div>
    </Page>
  );
}

/** The field is in the reader's own zone, to the minute. One that is no time goes on, for the server to name the fault. */
function moment(typed: string | undefined, intoMinuteMs: number): string | undefined {
  const time = Date.parse(typed ?? '');
  return Number.isNaN(time) ? typed : new Date(time + intoMinuteMs).toISOString();
}

function Filters({
  typed,
  onSearch,
}: {
  readonly typed: Record<string, string>;
  readonly onSearch: (typed: Record<string, string>) => void;
}): ReactNode {
  const field = (name: string, label: string, type = 'search'): ReactNode => (
    <label className="field">
      {label}
      <input name={name} type={type} defaultValue={typed[name]} />
    </label>
  );
  return (
    <search>
      <Form className="filters" onSubmit={(form) => onSearch(filledIn(form))}>
        {field('person', 'Person')}
        {field('agent', 'Agent')}
        {field('tool', 'Tool')}
        <label className="field">
          Outcome
          <select name="outcome" defaultValue={typed.outcome}>
            <option value="">Any</option>
            {OUTCOMES.map((outcome) => (
              <option key={outcome}>{outcome}</option>
            ))}
          </select>
        </label>
        {field('since', 'From', 'datetime-local')}
        {field('until', 'To', 'datetime-local')}
        <button type="submit" className="button primary">
          <Search />
          Search
        </button>
      </Form>
    </search>
  );
}

function Results({
  kind,
  steps,
  isFiltered,
}: {
  readonly kind: 'runs' | 'actions';
  readonly steps: readonly Step[];
  readonly isFiltered: boolean;
}): ReactNode {
  if (steps.length === 0) {
    return (
      <Empty icon={Workflow} title={isFiltered ? `No ${kind} match` : `No ${kind} yet`}>
        {isFiltered
          ? 'Names must match exactly. Try fewer filters.'
          : 'Record one with the library, or bring in your logs with custody import.'}
      </Empty>
    );
  }
  const isRuns = kind === 'runs';
  return (
    <Table
      label={kind}
      columns={[isRuns ? 'Trigger' : 'Call', 'Person', 'Agent', isRuns ? 'Basis' : 'Outcome', 'Time']}
    >
      {steps.map((step) => (
        <tr key={step.id}>
          <td className="fill">
            <Link className="cover" to={isRuns ? `/runs/${step.id}` : stepPath(step)}>
              <span className="clip">
                <Text>{isRuns ? headline(shown(step, 'content')) || 'No content recorded' : (step.tool ?? '')}</Text>{' '}
                {!isRuns && (
                  <code className="muted">
                    <Text>{oneLine(shown(step, 'arguments'))}</Text>
                  </code>
                )}
              </span>
            </Link>
          </td>
          {[step.person, step.agent].map((name, at) => (
            <td key={at === 0 ? 'person' : 'agent'} className="tight">
              <span className="clip">{at === 0 ? <Name>{name}</Name> : <Agent>{name}</Agent>}</span>
            </td>
          ))}
          <td>{isRuns ? <Badge>{step.basis}</Badge> : <OutcomeBadge outcome={step.outcome} />}</td>
          <td className="muted">
            <Time>{step.time}</Time>
          </td>
        </tr>
      ))}
    </Table>
  );
}
