import { ChevronLeft, FileText, Network } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Navigate, useLocation, useParams } from 'react-router';
import type { RunStanding } from '../../../src/investigate/run-state.js';
import { isEventKind } from '../../../src/steps/events.js';
import type { Outline } from '../../../src/steps/outline.js';
import { shown } from '../../../src/steps/shown.js';
import { fileAt, useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import { RETURNING, useOrigin } from '../../place.js';
import { Download } from '../../ui/download.js';
import { Badge, useTitle } from '../../ui/parts.js';
import { RunState } from '../../ui/run-state.js';
import { Loaded } from '../../ui/states.js';
import { counted, headline, Name, Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { DriftOfRun } from '../drift/drift.js';
import { FindingList } from '../findings/list.js';
import { Blame } from './blame.js';
import { Plans } from './plans.js';
import { Steps } from './steps.js';

export function Run(): ReactNode {
  const { run = '' } = useParams();
  useTitle('Run');
  const query = useOperation('outlineRun', { run });
  return (
    <Loaded query={query}>
      {(outline) => (
        <div className="run">
          <Heading {...outline} />
          <Tabs {...outline} />
        </div>
      )}
    </Loaded>
  );
}

function Heading({ trigger, steps, state, violations }: Outline & RunStanding): ReactNode {
  const origin = useOrigin();
  const denied = steps.filter(({ outcome, kind }) => outcome === 'denied' || kind === 'refusal').length;
  return (
    <header className="page-head">
      <div>
        <Link className="back small" to={origin.to} state={RETURNING}>
          <ChevronLeft />
          {origin.label}
        </Link>
        <h1 className="clip">
          <Text>{headline(shown(trigger, 'content')) || 'A run with no recorded request'}</Text>
        </h1>
        <p className="row muted small">
          <span>
            For <Name>{trigger.person}</Name>
            {trigger.channel && <Text>{`, by ${trigger.channel}`}</Text>} · <Time>{trigger.time}</Time> ·{' '}
            {counted(steps.filter(({ kind }) => !isEventKind(kind)).length, 'step')}
          </span>
          <RunState state={state} violations={violations} />
          {state !== 'imported' && <Badge>{trigger.basis}</Badge>}
          {denied > 0 && <Badge tone="bad">{denied} denied</Badge>}
        </p>
      </div>
      <div className="row">
        {useMay('listGrants') && trigger.basis !== 'imported' && (
          <Link className="button" to={`/authority?run=${trigger.id}`}>
            <Network />
            Grants
          </Link>
        )}
        {useMay('exportBundle') && (
          <Download name={`custody-run-${trigger.id}.zip`} content={fileAt('exportBundle', { run: trigger.id })}>
            Bundle
          </Download>
        )}
        <Download
          name={`custody-report-${trigger.id}.html`}
          icon={FileText}
          content={fileAt('reportOnRun', { id: trigger.id })}
        >
          Report
        </Download>
      </div>
    </header>
  );
}

function Tabs(outline: Outline): ReactNode {
  const { tab = '' } = useParams();
  // The address holds the selection, so each tab hands it on.
  const { search } = useLocation();
  const run = outline.trigger.id;
  const findings = useOperation('listFindings', { run });
  const found = findings.data?.findings ?? [];
  const tabs: Record<string, [label: ReactNode, view: ReactNode] | false> = {
    '': ['Steps', <Steps key={run} {...outline} findings={found} />],
    findings: [
      <>
        Findings{' '}
        {found.length > 0 && (
          <Badge tone="bad">
            {found.length}
            {findings.data?.next && '+'}
          </Badge>
        )}
      </>,
      <div key={run} className="card">
        <Loaded query={findings}>
          {({ findings, next }) => (
            <>
              <FindingList findings={findings} none="No detector has found anything in this run." />
              {next && (
                <footer className="small">
                  These are its first {counted(findings.length, 'finding')}.{' '}
                  <Link to={`/findings?show=all&run=${run}`}>See them all</Link>
                </footer>
              )}
            </>
          )}
        </Loaded>
      </div>,
    ],
    plan: outline.hasPlan && ['Plan', <Plans key={run} run={run} />],
    blame: ['Blame', <Blame key={run} run={run} steps={outline.steps} />],
    drift: ['Drift', <DriftOfRun key={run} run={run} />],
  };
  const view = Object.hasOwn(tabs, tab) && tabs[tab];
  if (!view) return <Navigate to={`/runs/${run}`} replace />;
  return (
    <>
      <nav className="tabs" aria-label="Parts of the run">
        {Object.entries(tabs).map(
          ([name, each]) =>
            each && (
              <Link key={name} to={`/runs/${run}/${name}${search}`} aria-current={name === tab && 'page'}>
                {each[0]}
              </Link>
            ),
        )}
      </nav>
      {tab === '' ? view[1] : <div className="page">{view[1]}</div>}
    </>
  );
}
