import { ChevronLeft, FileText, Network } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { Link, Navigate, useParams, useSearchParams } from 'react-router';
import type { Outline } from '../../../src/steps/outline.js';
import { shown } from '../../../src/steps/shown.js';
import { fileAt, useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import { Download } from '../../ui/download.js';
import { Badge, Page, useTitle } from '../../ui/parts.js';
import { Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { counted, headline, Name, Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { DriftOfRun } from '../drift/drift.js';
import { type Finding, FindingList, FindingNotice } from '../findings/list.js';
import { Blame } from './blame.js';
import { Graph } from './graph.js';
import { chainTo, place } from './layout.js';
import { StepPanel } from './panel.js';
import { Plans } from './plans.js';
import { Timeline } from './timeline.js';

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

function Heading({ trigger, steps }: Outline): ReactNode {
  const denied = steps.filter(({ outcome, kind }) => outcome === 'denied' || kind === 'refusal').length;
  return (
    <header className="page-head">
      <div>
        <Link className="back small" to="/runs">
          <ChevronLeft />
          Runs
        </Link>
        <h1 className="clip">
          <Text>{headline(shown(trigger, 'content')) || 'A run with no recorded request'}</Text>
        </h1>
        <p className="row muted small">
          <span>
            For <Name>{trigger.person}</Name>
            {trigger.channel && <Text>{`, by ${trigger.channel}`}</Text>} · <Time>{trigger.time}</Time> ·{' '}
            {counted(steps.length, 'step')}
          </span>
          <Badge>{trigger.basis}</Badge>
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
    blame: ['Blame', <Blame key={run} run={run} />],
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
              <Link key={name} to={`/runs/${run}/${name}`} aria-current={name === tab && 'page'}>
                {each[0]}
              </Link>
            ),
        )}
      </nav>
      {tab === '' ? view[1] : <div className="page">{view[1]}</div>}
    </>
  );
}

/** The step at which a finding is best read: the last action among its evidence, or else the last step. */
function stepShowing({ evidence }: Finding, steps: Outline['steps']): string | undefined {
  const ids = new Set(evidence);
  const named = steps.filter(({ id }) => ids.has(id));
  return (named.findLast(({ kind }) => kind === 'action') ?? named.at(-1))?.id;
}

function Steps({ trigger, steps, findings }: Outline & { readonly findings: readonly Finding[] }): ReactNode {
  const [search, setSearch] = useSearchParams();
  const followed = findings.find(({ id }) => id === search.get('finding'));
  const selected = search.get('step') ?? (followed && stepShowing(followed, steps)) ?? trigger.id;
  const concerning = findings.filter((finding) => finding === followed || finding.evidence.includes(selected));
  const why = useOperation('explainStep', { id: selected });
  const placed = useMemo(() => place(steps), [steps]);
  const chain = useMemo(() => chainTo(steps, selected), [steps, selected]);
  const origins = useMemo(() => new Set(why.data?.origins.map(({ id }) => id)), [why.data]);
  const drawing = {
    steps,
    placed,
    selected,
    chain,
    origins,
    onSelect: (step: string) => setSearch({ step }, { replace: true }),
  };
  return (
    <div className="run-body">
      <Graph {...drawing} />
      <Timeline {...drawing} />
      <aside key={selected} className="panel" aria-label="The selected step">
        <Loaded query={why}>
          {(explanation) => (
            <StepPanel key={explanation.id} {...explanation}>
              {concerning.map((finding) => (
                <FindingNotice key={finding.id} {...finding} />
              ))}
            </StepPanel>
          )}
        </Loaded>
      </aside>
    </div>
  );
}

/** A link that knows only the step. One whose run is unknown is shown by itself. */
export function StepRedirect(): ReactNode {
  const why = useOperation('explainStep', { id: useParams().step ?? '' });
  const step = why.data?.chain.at(-1);
  if (step?.run) return <Navigate to={stepPath(step)} replace />;
  return (
    <Page title="Step" about={step && 'The ledger does not say which run this belongs to.'} narrow>
      <div className="card">
        <Loaded query={why}>{(explanation) => <StepPanel {...explanation} />}</Loaded>
      </div>
    </Page>
  );
}
