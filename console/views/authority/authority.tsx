import { CircleCheck, CircleHelp, CornerDownRight, Network } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate, useParams, useSearchParams } from 'react-router';
import { shown } from '../../../src/steps/shown.js';
import type { Step } from '../../../src/steps/step.js';
import { useOperation } from '../../api.js';
import type { Output } from '../../routes.js';
import { Dialog } from '../../ui/dialog.js';
import { Badge, Card, Glyph, Page, Table, type Tone } from '../../ui/parts.js';
import { Empty, Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { Agent, Name, oneLine, Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { place } from '../run/layout.js';
import { Exposure } from './exposure.js';
import { Halted, StopNotice, useHalts } from './halted.js';
import { EVERYTHING, OrderButton } from './order.js';
import { SettleButton } from './settle.js';

type Grant = Output<'listGrants'>['grants'][number];

const DEEPEST_INDENT = 8;
const TONES: Readonly<Record<string, Tone>> = {
  active: 'good',
  suspended: 'warn',
  stopped: 'warn',
  halted: 'warn',
  revoked: 'bad',
};

export function Authority(): ReactNode {
  const [search] = useSearchParams();
  const [run, isWhole] = [search.get('run') ?? undefined, search.get('show') === 'all' || search.has('run')];
  const grants = useOperation('listGrants', { run, limit: 200 });
  const halts = useHalts();
  const status = useOperation('getStatus', {}, { isCostly: true });
  const stop = halts.data && !halts.data.stopped && <OrderButton verb="stop" target={EVERYTHING} />;
  return (
    <Page
      title="Authority"
      about="Who may act for whom. An order on a grant reaches everything beneath it."
      actions={stop}
    >
      <StopNotice />
      <nav className="tabs" aria-label="Which grants">
        <Link to="/authority" aria-current={!isWhole && 'page'}>
          In force
        </Link>
        <Link to="/authority?show=all" aria-current={isWhole && !run && 'page'}>
          All
        </Link>
        {run && (
          <Link to={`?${search}`} aria-current="page">
            Of one run
          </Link>
        )}
      </nav>
      <div className="card">
        <Loaded query={grants}>{({ grants }) => <Tree grants={isWhole ? grants : inForce(grants)} />}</Loaded>
        {grants.data?.more && (
          <footer className="muted small">
            Only the latest 200 grants are looked at. For an older one, open its run.
          </footer>
        )}
      </div>
      <div className="columns">
        <Card title="Halted">
          <Loaded query={halts}>{({ suspensions }) => <Halted suspensions={suspensions.latest} />}</Loaded>
        </Card>
        <Card title="Unknown outcomes" aside={<span className="muted small">In the last 30 days</span>}>
          <Loaded query={status}>{({ unknown }) => <Unknown steps={unknown.latest} />}</Loaded>
        </Card>
      </div>
      <ExposureDialog />
    </Page>
  );
}

/** Those that can act, or could once resumed, with all that lie above them. */
function inForce(oldestFirst: readonly Grant[]): Grant[] {
  const needed = new Set<string | undefined>();
  for (const { id, above, state } of oldestFirst.toReversed()) {
    if (needed.has(id) || ['good', 'warn'].includes(TONES[state] ?? '')) needed.add(id).add(above);
  }
  return oldestFirst.filter(({ id }) => needed.has(id));
}

function Tree({ grants }: { readonly grants: readonly Grant[] }): ReactNode {
  const [search] = useSearchParams();
  if (grants.length === 0) {
    return (
      <Empty icon={Network} title="No grants to show">
        Each run that the gate opens has one, and custody grant makes a standing one.
      </Empty>
    );
  }
  const tree = place(grants.toReversed().map((grant) => ({ ...grant, parent: grant.above })));
  return (
    <Table
      label="Grants"
      columns={[
        'Agent',
        'For',
        'Tools',
        'Expires',
        'State',
        <span key="" className="unseen">
          Orders
        </span>,
      ]}
    >
      {tree.map(({ step: { id, agent, person, run, tools, expires, state }, depth }) => {
        const target = { subject: { grant: id }, words: `the grant of ${agent}` };
        return (
          <tr key={id}>
            <th scope="row">
              <span className="branch" style={{ paddingLeft: Math.max(0, Math.min(depth, DEEPEST_INDENT) - 1) * 22 }}>
                {depth > 0 && <CornerDownRight role="img" aria-label={`Delegated, at depth ${depth}:`} />}
                <Agent>{agent}</Agent>
              </span>
            </th>
            <td className="tight">
              {depth === 0 && <Name>{person}</Name>}
              {depth === 0 && (
                <span className="muted"> · {run ? <Link to={`/runs/${run}`}>run</Link> : 'standing'}</span>
              )}
            </td>
            <td className="fill muted">
              <span className="clip">
                <Text>{tools.join(', ') || 'none'}</Text>
              </span>
            </td>
            <td className="muted">
              <Ago>{expires}</Ago>
            </td>
            <td>
              <Badge tone={TONES[state]}>{state.replaceAll('-', ' ')}</Badge>
            </td>
            <td className="orders">
              {state === 'active' && <OrderButton verb="suspend" target={target} quiet />}
              {TONES[state] !== 'bad' && <OrderButton verb="revoke" target={target} quiet />}
              <Link className="button quiet" to={`/authority/${id}?${search}`}>
                Exposure
              </Link>
            </td>
          </tr>
        );
      })}
    </Table>
  );
}

function ExposureDialog(): ReactNode {
  const { grant } = useParams();
  const [search] = useSearchParams();
  const navigate = useNavigate();
  const close = (): void => void navigate(`/authority?${search}`, { replace: true });
  return (
    grant && (
      <Dialog title={<Text>{`The grant ${grant}`}</Text>} onClose={close}>
        <div className="body">
          <Exposure id={grant} />
        </div>
        <footer className="row end">
          <button type="button" className="button" onClick={close}>
            Close
          </button>
        </footer>
      </Dialog>
    )
  );
}

function Unknown({ steps }: { readonly steps: readonly Step[] }): ReactNode {
  if (steps.length === 0) return <Empty icon={CircleCheck} title="Nothing waits to be settled" />;
  return (
    <ul className="list">
      {steps.map((step) => (
        <li key={step.id}>
          <Glyph icon={CircleHelp} tone="warn" />
          <div className="grow">
            <Link className="cover clip" to={stepPath(step)}>
              <Text>{`${step.tool}, by ${step.agent}`}</Text>
            </Link>
            <code className="clip muted">
              <Text>{oneLine(shown(step, 'arguments'))}</Text>
            </code>
          </div>
          <SettleButton step={step} />
        </li>
      ))}
    </ul>
  );
}
