import { Waypoints } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Navigate, useNavigate, useParams } from 'react-router';
import { useOperation } from '../../api.js';
import { Card, Page } from '../../ui/parts.js';
import { Empty, Loaded } from '../../ui/states.js';
import { headline } from '../../ui/text.js';
import { dateOf } from '../../ui/time.js';
import { Distance } from './distance.js';
import { Constraints, Reads, Refreshes } from './tables.js';

const DRIFTING = [
  'constraint-dropped',
  'coverage-gap',
  'stale-context',
  'split-brain',
  'stale-write',
  'belief-mismatch',
];

/** Without a run in its address, it goes to the latest in which a detector found drift, and stays there. */
export function Drift(): ReactNode {
  const navigate = useNavigate();
  const { run } = useParams();
  const runs = useOperation('searchRuns', { order: 'newest', limit: 50 });
  const findings = useOperation('listFindings', { open: true, order: 'newest' });
  const drifted = (findings.data?.findings ?? []).filter(({ kind, run }) => run && DRIFTING.includes(kind));
  const latest = runs.data?.steps ?? [];
  const first = findings.isPending ? undefined : (drifted[0]?.run ?? latest[0]?.id);
  if (!run && first) return <Navigate to={`/drift/${first}`} replace />;
  const picker = run && (
    <>
      <label className="field picker">
        <span className="unseen">Run</span>
        <select value={run} onChange={({ target }) => navigate(`/drift/${target.value}`, { replace: true })}>
          {!latest.some(({ id }) => id === run) && <option value={run}>Run {run}</option>}
          {latest.map(({ id, content, person, time }) => (
            <option key={id} value={id}>
              {[
                dateOf(time),
                `…${id.slice(-6)}`,
                drifted.some(({ run }) => run === id) && 'drifted',
                person,
                headline(content, 50),
              ]
                .filter(Boolean)
                .join(' · ')}
            </option>
          ))}
        </select>
      </label>
      <Link className="button" to={`/runs/${run}`}>
        Open the run
      </Link>
    </>
  );
  return (
    <Page title="Drift" about="What was lost, or went stale, as a run passed from agent to agent." actions={picker}>
      {run ? (
        <DriftOfRun key={run} run={run} />
      ) : (
        <div className="card">
          <Loaded query={findings.isPending ? { ...runs, data: undefined } : runs}>
            {() => (
              <Empty icon={Waypoints} title="No runs yet">
                Record one with the library, or bring in your logs with custody import.
              </Empty>
            )}
          </Loaded>
        </div>
      )}
    </Page>
  );
}

export function DriftOfRun({ run }: { readonly run: string }): ReactNode {
  const drift = useOperation('getDrift', { run });
  // It reads other runs too, and may call the embeddings model.
  const distance = useOperation('getDistance', { run }, { isCostly: true });
  return (
    <>
      <Card title="Constraints by hop">
        <Loaded query={drift}>{(tables) => <Constraints run={run} {...tables} />}</Loaded>
      </Card>
      <div className="columns">
        <div className="stack loose">
          <Card title="Refresh ages">
            <Loaded query={drift}>{(tables) => <Refreshes {...tables} />}</Loaded>
          </Card>
          <Card title="Values read, by agent and key">
            <Loaded query={drift}>{(tables) => <Reads {...tables} />}</Loaded>
          </Card>
        </div>
        <Card title="Distance from the request" aside={<span className="muted small">A trend, never a finding</span>}>
          <Loaded query={distance}>{(trend) => <Distance {...trend} />}</Loaded>
        </Card>
      </div>
    </>
  );
}
