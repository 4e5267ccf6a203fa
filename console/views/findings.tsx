import { useInfiniteQuery } from '@tanstack/react-query';
import { ShieldAlert, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Navigate, useParams, useSearchParams } from 'react-router';
import { call, fileAt, useAct, useOperation } from '../api.js';
import { useMay } from '../identity.js';
import type { Output } from '../routes.js';
import { Download } from '../ui/download.js';
import { Badge, Glyph, Notice, Page } from '../ui/parts.js';
import { Empty, Failure, Loaded } from '../ui/states.js';
import { inWords, Name, Text } from '../ui/text.js';
import { Ago } from '../ui/time.js';
import { Labelled } from '../ui/value.js';

export type Finding = Output<'listFindings'>['findings'][number];

const RESPONSES = { notify: undefined, suspend: 'agent suspended', halt: 'run halted' };

export function Findings(): ReactNode {
  const [search] = useSearchParams();
  const open = search.get('show') !== 'all' || undefined;
  const query = useInfiniteQuery({
    queryKey: ['findings', 'pages', open],
    queryFn: ({ pageParam: cursor, signal }) => call('listFindings', { open, limit: 100, cursor }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
  });
  const csv = (
    <Download name="custody-findings.csv" content={fileAt('findingsAsCsv', { open })}>
      CSV
    </Download>
  );
  return (
    <Page title="Findings" about="What the detectors concluded, oldest first." actions={csv}>
      <nav className="tabs" aria-label="What to list">
        <Link to="?" aria-current={open && 'page'}>
          Open
        </Link>
        <Link to="?show=all" aria-current={!open && 'page'}>
          All
        </Link>
      </nav>
      <div className="card">
        <Loaded query={query}>
          {({ pages }) => <FindingList findings={pages.flatMap(({ findings }) => findings)} />}
        </Loaded>
        {query.hasNextPage && (
          <footer className="row">
            <button
              type="button"
              className="button"
              disabled={query.isFetchingNextPage}
              onClick={() => query.fetchNextPage()}
            >
              Show newer
            </button>
          </footer>
        )}
      </div>
    </Page>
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

function findingPath({ id, run }: Finding): string {
  return run ? `/runs/${run}?finding=${id}` : `/findings/${id}`;
}

export function FindingList(props: {
  readonly findings: readonly Finding[];
  readonly none?: string;
  /** One line each, with nothing to press. */
  readonly brief?: boolean;
}): ReactNode {
  const { findings, brief, none = 'A finding appears here as soon as a detector makes one.' } = props;
  if (findings.length === 0) {
    return (
      <Empty icon={ShieldCheck} title="Nothing to look into">
        {none}
      </Empty>
    );
  }
  return (
    <ul className="list">
      {findings.map((finding) => (
        <li key={finding.id}>
          <Glyph
            icon={ShieldAlert}
            tone={finding.acknowledged ? 'plain' : finding.response === 'notify' ? 'warn' : 'bad'}
          />
          <div className="grow">
            <div className="row">
              <Link className="cover" to={findingPath(finding)}>
                <Text>{inWords(finding.kind)}</Text>
              </Link>
              {RESPONSES[finding.response] && <Badge tone="bad">{RESPONSES[finding.response]}</Badge>}
            </div>
            <p className={brief ? 'clip muted small' : 'wrap muted small'}>
              <Text>{finding.message}</Text>
            </p>
          </div>
          <span className="muted small">
            <Ago>{finding.time}</Ago>
          </span>
          {!brief && <Acknowledgement {...finding} />}
        </li>
      ))}
    </ul>
  );
}

function Acknowledgement({ id, acknowledged }: Finding): ReactNode {
  const may = useMay('acknowledgeFinding');
  const acknowledge = useAct(() => call('acknowledgeFinding', { finding: id }));
  if (acknowledged) {
    return (
      <Badge>
        Seen by <Name>{acknowledged.person}</Name>
      </Badge>
    );
  }
  return (
    may && (
      <>
        <Failure error={acknowledge.error} />
        <button type="button" className="button" disabled={acknowledge.isPending} onClick={() => acknowledge.mutate()}>
          Acknowledge
        </button>
      </>
    )
  );
}

export function FindingNotice({ kind, message, response }: Finding): ReactNode {
  return (
    <Notice tone={response === 'notify' ? 'warn' : 'bad'}>
      <span className="strong">
        <Text>{inWords(kind)}</Text>.
      </span>{' '}
      <Text>{message}</Text>
    </Notice>
  );
}
