import { ChevronLeft, FileText } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { Link, Navigate, useParams, useSearchParams } from 'react-router';
import type { Outline } from '../../../src/explain/outline.js';
import type { outlineRun } from '../../../src/sdk/operations/console.js';
import type { explainStep } from '../../../src/sdk/operations/questions.js';
import { address, request, useGet } from '../../api.js';
import { useMay } from '../../identity.js';
import { Download } from '../../ui/download.js';
import { Badge, Page, useTitle } from '../../ui/parts.js';
import { Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { counted, Name, oneLine, Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { Graph } from './graph.js';
import { chainTo, place } from './layout.js';
import { StepPanel } from './panel.js';
import { Timeline } from './timeline.js';

export function Run(): ReactNode {
  const { run = '' } = useParams();
  useTitle('Run');
  const query = useGet<typeof outlineRun>(`runs/${encodeURIComponent(run)}/outline`);
  return (
    <Loaded query={query}>
      {(outline) => (
        <div className="run">
          <Heading {...outline} />
          <Steps {...outline} />
        </div>
      )}
    </Loaded>
  );
}

function Heading({ trigger, steps }: Outline): ReactNode {
  const file =
    (path: string, parameters = {}) =>
    async () =>
      (await request(address(path, parameters))).blob();
  const denied = steps.filter(({ outcome, kind }) => outcome === 'denied' || kind === 'refusal').length;
  return (
    <header className="page-head">
      <div>
        <Link className="back small" to="/runs">
          <ChevronLeft />
          Runs
        </Link>
        <h1 className="clip">
          <Text>{oneLine(trigger.content) || 'A run with no recorded request'}</Text>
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
        {useMay('exportBundle') && (
          <Download name={`custody-run-${trigger.id}.zip`} content={file('bundle', { run: trigger.id })}>
            Bundle
          </Download>
        )}
        <Download name={`custody-report-${trigger.id}.html`} icon={FileText} content={file(`report/${trigger.id}`)}>
          Report
        </Download>
      </div>
    </header>
  );
}

function Steps({ trigger, steps }: Outline): ReactNode {
  const [search, setSearch] = useSearchParams();
  const selected = search.get('step') ?? trigger.id;
  const why = useGet<typeof explainStep>(`why/${encodeURIComponent(selected)}`);
  const placed = useMemo(() => place(steps), [steps]);
  const chain = useMemo(() => chainTo(steps, selected), [steps, selected]);
  const origins = useMemo(() => new Set(why.data?.origins.map(({ id }) => id)), [why.data]);
  const drawing = {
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
      <aside className="panel" aria-label="The selected step">
        <Loaded query={why}>{(explanation) => <StepPanel key={explanation.id} {...explanation} />}</Loaded>
      </aside>
    </div>
  );
}

/** A link that knows only the step. One whose run is unknown is shown by itself. */
export function StepRedirect(): ReactNode {
  const why = useGet<typeof explainStep>(`why/${encodeURIComponent(useParams().step ?? '')}`);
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
