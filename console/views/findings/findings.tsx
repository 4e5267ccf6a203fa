import { Layers, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Navigate, useLocation, useParams, useSearchParams } from 'react-router';
import { fileAt, useAskAgain, useOperation, usePages } from '../../api.js';
import type { Input, Output } from '../../routes.js';
import { Download } from '../../ui/download.js';
import { Form, filledIn } from '../../ui/form.js';
import { Renew, useKept } from '../../ui/kept.js';
import { NextPage } from '../../ui/more.js';
import { Badge, Card, Glyph, Page } from '../../ui/parts.js';
import { Loaded } from '../../ui/states.js';
import { counted, figure, inWords, Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { Labelled } from '../../ui/value.js';
import { FindingList, findingPath } from './list.js';

type Filter = Input<'findingsAsCsv'>;
type Grouping = Input<'countFindings'>['by'];
type Typed = Readonly<Record<string, string>>;

const GROUPINGS: readonly Grouping[] = ['kind', 'agent', 'run'];
const NONE_MATCH = 'No finding matches. Names must match exactly.';

export function Findings(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const askAgain = useAskAgain();
  // Each search starts a new list, even if it repeats the last.
  const { key: visit } = useLocation();
  const { show, ...typed } = Object.fromEntries(search);
  const open = show !== 'all' || undefined;
  const { kind, agent, run, halting } = typed;
  const filter = { open, kind, agent, run, halting: halting ? true : undefined };
  const by = GROUPINGS.find((grouping) => grouping === typed.by);
  const csv = (
    <Download name="custody-findings.csv" content={fileAt('findingsAsCsv', filter)}>
      CSV
    </Download>
  );
  return (
    <Page title="Findings" about="What the detectors concluded, newest first." actions={csv}>
      <nav className="tabs" aria-label="What to list">
        <Link to={`?${new URLSearchParams(typed)}`} aria-current={open && 'page'}>
          Open
        </Link>
        <Link to={`?${new URLSearchParams({ show: 'all', ...typed })}`} aria-current={!open && 'page'}>
          All
        </Link>
      </nav>
      <div key={visit} className="stack loose">
        <Filters
          typed={typed}
          open={open}
          onSearch={(next) => {
            setSearch(open ? next : { show: 'all', ...next });
            askAgain();
          }}
        />
        {by ? <Groups filter={filter} by={by} /> : <Matching filter={filter} />}
      </div>
    </Page>
  );
}

function Filters(props: {
  readonly typed: Typed;
  readonly open?: boolean;
  readonly onSearch: (typed: Typed) => void;
}): ReactNode {
  const { typed, open, onSearch } = props;
  const found = useOperation('countFindings', { open, by: 'kind' }).data?.groups.map(({ name }) => name);
  const kinds = [...new Set([typed.kind, ...(found ?? [])].flatMap((kind) => kind || []))].sort();
  const choice = (name: string, label: string, options: readonly (readonly string[])[]): ReactNode => (
    <label className="field">
      {label}
      <select name={name} defaultValue={typed[name]}>
        {options.map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
  const field = (name: string, label: string): ReactNode => (
    <label className="field">
      {label}
      <input name={name} type="search" defaultValue={typed[name]} />
    </label>
  );
  return (
    <search>
      <Form className="filters" onSubmit={(form) => onSearch(filledIn(form))}>
        {choice('kind', 'Kind', [['', 'Any'], ...kinds.map((kind) => [kind, inWords(kind)])])}
        {field('agent', 'Agent')}
        {field('run', "Run's id")}
        {choice('halting', 'Response', [
          ['', 'Any'],
          ['true', 'Halted something'],
        ])}
        {choice('by', 'Group by', [['', 'Nothing'], ...GROUPINGS.map((by) => [by, inWords(by)])])}
        <button type="submit" className="button primary">
          <Search />
          Search
        </button>
      </Form>
    </search>
  );
}

function Matching({ filter }: { readonly filter: Filter }): ReactNode {
  const query = usePages('listFindings', { ...filter, order: 'newest', limit: 100 });
  const total = useOperation('countFindings', { ...filter, by: 'kind' }).data?.total;
  const fresh = query.data?.pages.flatMap(({ findings }) => findings) ?? [];
  const kept = useKept(fresh, 'top');
  // A finding also leaves the pages that were read when newer ones push it off their end.
  const readBackTo = query.hasNextPage ? (fresh.at(-1)?.time ?? '') : '';
  const gone = kept.rows.flatMap(({ item, isGone }) => (isGone && item.time >= readBackTo ? item.id : []));
  const isFiltered = filter.kind || filter.agent || filter.run || filter.halting;
  return (
    <Card title={total === undefined ? 'Findings' : titleOf(total, filter)} aside={<Renew {...kept} />}>
      <Loaded query={query}>
        {() => (
          <FindingList
            findings={kept.rows.map(({ item }) => item)}
            gone={new Set(gone)}
            none={isFiltered ? NONE_MATCH : undefined}
          />
        )}
      </Loaded>
      <NextPage query={query} />
    </Card>
  );
}

function titleOf(total: number, { open }: Filter): string {
  return counted(total, open ? 'open finding' : 'finding');
}

function Groups({ filter, by }: { readonly filter: Filter; readonly by: Grouping }): ReactNode {
  const query = useOperation('countFindings', { ...filter, by });
  const kept = useKept(query.data?.groups.map((group) => ({ ...group, id: group.name ?? '' })) ?? [], 'top');
  return (
    <Card
      title={query.data ? `${titleOf(query.data.total, filter)}, by ${by}` : 'Findings'}
      aside={<Renew {...kept} />}
    >
      <Loaded query={query}>
        {() =>
          kept.rows.length === 0 ? (
            <FindingList findings={[]} none={NONE_MATCH} />
          ) : (
            <ul className="list">
              {kept.rows.map(({ item, isGone }) => (
                <Group key={item.id} {...item} count={isGone ? 0 : item.count} by={by} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

function Group({
  name,
  count,
  latest,
  by,
}: Output<'countFindings'>['groups'][number] & { readonly by: Grouping }): ReactNode {
  const [search] = useSearchParams();
  const { by: _, ...typed } = Object.fromEntries(search);
  return (
    <li>
      <Glyph icon={Layers} />
      <div className="grow">
        {name === null ? (
          <span className="muted">No single {by}</span>
        ) : (
          <Link className="cover clip" to={`?${new URLSearchParams({ ...typed, [by]: name })}`}>
            <Text>{by === 'kind' ? inWords(name) : by === 'run' ? `Run ${name}` : name}</Text>
          </Link>
        )}
        <p className="muted small">
          The latest: <Ago>{latest}</Ago>
        </p>
      </div>
      <Badge>{figure(count)}</Badge>
    </li>
  );
}

/** A link that knows only the finding. One that concerns no single run is shown by itself. */
export function FindingRedirect(): ReactNode {
  const query = useOperation('listFindings', { cursor: useParams().finding, limit: 1 });
  const finding = query.data?.findings[0];
  if (finding?.run) return <Navigate to={findingPath(finding)} replace />;
  return (
    <Page title="Finding" about={finding && 'It concerns no single run.'} narrow>
      <div className="card">
        <Loaded query={query}>
          {({ findings }) => (
            <>
              <FindingList findings={findings} />
              <footer>
                <Labelled label="Detail" value={finding?.detail} />
              </footer>
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
