import { FileText, Search, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { RunStanding } from '../../src/investigate/run-state.js';
import { OUTCOMES } from '../../src/model/action.js';
import { CustodyError } from '../../src/model/errors.js';
import { shown } from '../../src/steps/shown.js';
import type { Step } from '../../src/steps/step.js';
import { fileAt, useAskAgain, useOperation, usePages } from '../api.js';
import type { Input } from '../routes.js';
import { Download } from '../ui/download.js';
import { Form, filledIn } from '../ui/form.js';
import { NextPage } from '../ui/more.js';
import { Badge, Page, Table } from '../ui/parts.js';
import { RunState } from '../ui/run-state.js';
import { Empty, Loaded } from '../ui/states.js';
import { OutcomeBadge, stepPath } from '../ui/step.js';
import { Agent, counted, headline, Name, oneLine, Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { useWaiting } from './approvals.js';

type Row = Step | (Step & RunStanding);

const FILTERS = ['run', 'person', 'agent', 'tool', 'outcome', 'since', 'until'] as const;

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
    kind === 'runs' ? 'searchRuns' : 'listActions',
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
        {query.error instanceof CustodyError && query.error.code === 'not-found' ? (
          <Empty icon={Workflow} title={`No ${kind} match`}>
            <Text>{query.error.message}</Text>
          </Empty>
        ) : (
          <Loaded query={query}>
            {({ pages }) => (
              <Results
                kind={kind}
                steps={pages.flatMap<Row>(({ steps }) => steps)}
                isFiltered={Object.keys(typed).length > 0}
              />
            )}
          </Loaded>
        )}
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
        {field('run', 'Id of a run or step')}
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
  readonly steps: readonly Row[];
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
    <div className="stacking">
      <Table
        label={kind}
        columns={[isRuns ? 'Trigger' : 'Call', isRuns ? 'State' : 'Outcome', 'Person', 'Agent', 'Time']}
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
              {isRuns && (
                <span className="clip muted small">
                  <code>{step.id}</code> · {step.basis}
                </span>
              )}
            </td>
            <td>{'state' in step ? <Standing {...step} /> : <OutcomeBadge outcome={step.outcome} />}</td>
            <td className="tight">
              <span className="clip">
                <Name>{step.person}</Name>
              </span>
            </td>
            <td className="tight">
              <span className="clip">
                <Agent>{step.agent}</Agent>
              </span>
            </td>
            <td className="muted">
              <Time>{step.time}</Time>
            </td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

/** Its state, and what in it needs a person. Every row shares the two answers. */
function Standing({ id, state, violations }: Step & RunStanding): ReactNode {
  const open = useOperation('countFindings', { open: true, by: 'run' }).data?.groups.find(({ name }) => name === id);
  const held = useWaiting().data?.actions.filter(({ step }) => step.run === id).length ?? 0;
  return (
    <div className="row states">
      <RunState state={state} violations={violations} />
      {held > 0 && <Badge tone="warn">{counted(held, 'call')} to approve</Badge>}
      {open && <Badge tone="warn">{counted(open.count, 'open finding')}</Badge>}
    </div>
  );
}
