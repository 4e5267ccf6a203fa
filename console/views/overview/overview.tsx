import { Ban, CircleCheck, CircleHelp, Signature } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Step } from '../../../src/steps/step.js';
import { useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import { Part } from '../../ui/more.js';
import { Card, Glyph, Page } from '../../ui/parts.js';
import { Empty, Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { counted, Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { countOf, useWaiting, type Waiting } from '../approvals.js';
import { Halted, StopNotice, useHalts } from '../authority/halted.js';
import { type Finding, FindingList } from '../findings/list.js';
import { current, Figures } from './figures.js';
import { ToolUse } from './tool-use.js';

const LISTED = 5;
/** Findings that halted something come first, but leave room for the newest. */
const LISTED_HALTING = 3;

export function Overview(): ReactNode {
  const findings = useOperation('listFindings', { open: true, order: 'newest', limit: LISTED });
  const halting = useOperation('listFindings', { open: true, halting: true, order: 'newest', limit: LISTED_HALTING });
  const open = current(useOperation('countFindings', { open: true, by: 'kind' }))?.total;
  const denials = useOperation('listDenials', { limit: LISTED });
  const unknown = useOperation('listUnknown', { limit: LISTED });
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
      <Figures
        open={open}
        activity={current(activity)}
        denials={current(denials)}
        waiting={current(waiting)}
        halts={current(halts)}
      />
      <div className="columns">
        <div className="stack loose">
          <Card title="Open findings" aside={all('/findings', 'findings')}>
            <Loaded query={findings}>
              {({ findings }) => (
                <FindingList
                  findings={distinct([...(halting.data?.findings ?? []), ...findings]).slice(0, LISTED)}
                  brief
                />
              )}
            </Loaded>
            <Part shown={LISTED} total={open ?? 0} />
          </Card>
          <Card title="Latest denials" aside={all('/runs?show=actions&outcome=denied', 'denials')}>
            <Loaded query={denials}>{({ items }) => <Denials denials={items} />}</Loaded>
          </Card>
        </div>
        <div className="stack loose">
          <Card title="Waiting for approval" aside={all('/approvals', 'approvals')}>
            <Loaded query={waiting}>{(held) => <Held {...held} />}</Loaded>
            <Part shown={LISTED} total={waiting.data ? countOf(waiting.data) : 0} />
          </Card>
          <Card title="To be settled" aside={all('/runs?show=actions&outcome=unknown', 'unknown')}>
            <Loaded query={unknown}>{({ items }) => <Unsettled steps={items} />}</Loaded>
            <Part shown={LISTED} total={unknown.data?.total ?? 0} />
          </Card>
          {useMay('listHalts') && (
            <Card title="Halted" aside={all('/authority', 'authority')}>
              <Loaded query={halts}>
                {({ items }) => <Halted rows={items.map((item) => ({ item, isGone: false }))} brief />}
              </Loaded>
              <Part shown={LISTED} total={halts.data?.total ?? 0} />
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

function distinct(findings: readonly Finding[]): Finding[] {
  return [...new Map(findings.map((finding) => [finding.id, finding])).values()];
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

function Unsettled({ steps }: { readonly steps: readonly Step[] }): ReactNode {
  if (steps.length === 0) return <Empty icon={CircleCheck} title="No outcome is unknown" />;
  return (
    <ul className="list">
      {steps.map((step) => (
        <Line
          key={step.id}
          to={stepPath(step)}
          title={`${step.tool}, by ${step.agent}`}
          about="Nobody knows whether it took effect."
          time={step.time}
          glyph={<Glyph icon={CircleHelp} tone="warn" />}
        />
      ))}
    </ul>
  );
}

function Denials({ denials }: { readonly denials: readonly Step[] }): ReactNode {
  if (denials.length === 0) return <Empty icon={CircleCheck} title="No action has been denied" />;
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
