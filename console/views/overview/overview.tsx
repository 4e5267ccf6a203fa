import { Ban, CircleCheck, Signature } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Step } from '../../../src/steps/step.js';
import { useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import { Card, Glyph, Page } from '../../ui/parts.js';
import { Empty, Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { counted, Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { useWaiting, type Waiting } from '../approvals.js';
import { Halted, StopNotice, useHalts } from '../authority/halted.js';
import { FindingList } from '../findings.js';
import { Figures } from './figures.js';
import { ToolUse } from './tool-use.js';

const LISTED = 5;

export function Overview(): ReactNode {
  const findings = useOperation('listFindings', { open: true });
  const activity = useOperation('getActivity', {});
  const waiting = useWaiting();
  const halts = useHalts();
  const all = (to: string, what: string): ReactNode => (
    <Link className="more small" to={to}>
      All {what}
    </Link>
  );
  return (
    <Page title="Overview" about="What needs a person now, and what the agents have been doing.">
      <StopNotice />
      <Figures findings={findings.data} activity={activity.data} waiting={waiting.data} halts={halts.data} />
      <div className="columns">
        <div className="stack loose">
          <Card title="Open findings" aside={all('/findings', 'findings')}>
            <Loaded query={findings}>
              {({ findings }) => <FindingList findings={gravestFirst(findings).slice(0, LISTED)} brief />}
            </Loaded>
          </Card>
          <Card title="Latest denials" aside={all('/runs?show=actions&outcome=denied', 'denials')}>
            <Loaded query={activity}>{({ denials }) => <Denials denials={denials} />}</Loaded>
          </Card>
        </div>
        <div className="stack loose">
          <Card title="Waiting for approval" aside={all('/approvals', 'approvals')}>
            <Loaded query={waiting}>{(held) => <Held {...held} />}</Loaded>
          </Card>
          {useMay('getStatus') && (
            <Card title="Halted" aside={all('/authority', 'authority')}>
              <Loaded query={halts}>
                {({ suspensions }) => <Halted suspensions={suspensions.latest.slice(0, LISTED)} />}
              </Loaded>
            </Card>
          )}
          <Card
            title="Tool use by agent"
            aside={
              activity.data && (
                <span className="muted small">The latest {counted(activity.data.actions, 'action')}</span>
              )
            }
          >
            <Loaded query={activity}>{({ uses }) => <ToolUse uses={uses} />}</Loaded>
          </Card>
        </div>
      </div>
    </Page>
  );
}

/** Those that stopped something, and then the newest. */
function gravestFirst<Finding extends { response: string }>(oldestFirst: readonly Finding[]): Finding[] {
  return oldestFirst.toReversed().sort((a, b) => Number(a.response === 'notify') - Number(b.response === 'notify'));
}

function Line(props: Record<'to' | 'title' | 'about' | 'time', string> & { readonly glyph: ReactNode }): ReactNode {
  return (
    <li>
      {props.glyph}
      <div className="grow">
        <Link className="cover clip" to={props.to}>
          <Text>{props.title}</Text>
        </Link>
        <p className="clip muted small">
          <Text>{props.about}</Text>
        </p>
      </div>
      <span className="muted small">
        <Ago>{props.time}</Ago>
      </span>
    </li>
  );
}

function Held({ actions, plans, changes }: Waiting): ReactNode {
  const lines = [
    ...actions.map(({ step }) => ({ ...step, title: step.tool ?? '', about: `${step.agent}, for ${step.person}` })),
    ...plans.map((plan) => ({
      ...plan,
      title: `A plan for ${plan.workflow}`,
      about: `${plan.agent}, for ${plan.person}`,
    })),
    ...changes.map((change) => ({ ...change, title: 'A change to the contract', about: `By ${change.author}` })),
  ];
  if (lines.length === 0) return <Empty icon={CircleCheck} title="Nothing is waiting" />;
  return (
    <ul className="list">
      {lines.slice(0, LISTED).map(({ id, title, about, time }) => (
        <Line
          key={id}
          {...{ title, about, time }}
          to={`/approvals/${id}`}
          glyph={<Glyph icon={Signature} tone="warn" />}
        />
      ))}
    </ul>
  );
}

function Denials({ denials }: { readonly denials: readonly Step[] }): ReactNode {
  if (denials.length === 0) return <Empty icon={CircleCheck} title="None of the latest actions was denied" />;
  return (
    <ul className="list">
      {denials.map((step) => (
        <Line
          key={step.id}
          to={stepPath(step)}
          title={`${step.tool}, by ${step.agent}${step.basis === 'observed' ? ' (only observed)' : ''}`}
          about={String(step.message ?? step.reason)}
          time={step.time}
          glyph={<Glyph icon={Ban} tone="bad" />}
        />
      ))}
    </ul>
  );
}
