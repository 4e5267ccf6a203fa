import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { PlanRecord, StepRecord, StoredPlan, Violation } from '../../../src/workflow/report.js';
import { useOperation } from '../../api.js';
import { Badge, Card, Notice, Table, type Tone } from '../../ui/parts.js';
import { RunState } from '../../ui/run-state.js';
import { Loaded } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { inWords, oneLine, Text } from '../../ui/text.js';
import { textOf, Value } from '../../ui/value.js';

const TONES: Readonly<Record<string, Tone>> = {
  ...{ adopted: 'good', succeeded: 'good', held: 'warn', waiting: 'warn', running: 'accent' },
  ...{ rejected: 'bad', failed: 'bad', halted: 'bad' },
};

/** Every try by the planner, the latest first. */
export function Plans({ run }: { readonly run: string }): ReactNode {
  const query = useOperation('getWorkflow', { run });
  return (
    <Loaded query={query}>
      {({ workflow, state, error, violations, plans, steps }) => (
        <>
          <p className="row">
            <span className="strong">
              <Text>{workflow}</Text>
            </span>
            <RunState state={state} violations={violations.length} />
            {plans.length === 0 && <span className="muted">The planner has not answered yet.</span>}
          </p>
          {error && (
            <Notice tone="bad">
              <Text>{error}</Text>
            </Notice>
          )}
          {violations.map(({ id, type, step, message }) => (
            <Notice key={id} tone="bad">
              <span className="strong">
                <Text>{`${inWords(type)}, at ${step}.`}</Text>
              </span>{' '}
              <Text>{message}</Text> <Link to={stepPath({ id, run })}>See it in the run</Link>
            </Notice>
          ))}
          {plans
            .map((plan, at) => {
              const earlier = plans.slice(0, at);
              const before = earlier.findLast(({ status }) => status === 'superseded' || status === 'adopted');
              const tries = earlier.filter(({ version }) => version === plan.version).length + 1;
              return <Version key={plan.id} {...plan} {...{ run, before, tries, violations }} progress={steps} />;
            })
            .reverse()}
        </>
      )}
    </Loaded>
  );
}

interface Versioned extends PlanRecord {
  readonly run: string;
  /** The version that it amends. */
  readonly before: PlanRecord | undefined;
  /** At this version, itself included. */
  readonly tries: number;
  readonly progress: readonly StepRecord[];
  readonly violations: readonly Violation[];
}

function Version(props: Versioned): ReactNode {
  const { id, version, status, plan, reasons, signed, approvedBy, rejectedBy, amendedFor = [] } = props;
  const { run, before, tries, progress, violations } = props;
  const aside = (
    <>
      {approvedBy.length > 0 && (
        <span className="muted small">
          Approved by <Text>{approvedBy.join(', ')}</Text>
        </span>
      )}
      {status === 'rejected' && (
        <span className="muted small">
          Rejected by <Text>{rejectedBy ?? "Custody's checks"}</Text>
        </span>
      )}
      {status === 'held' && <Link to={`/approvals/${id}`}>Review it</Link>}
      {signed && <Badge>signed by Custody</Badge>}
      <Badge tone={TONES[status]}>{status}</Badge>
    </>
  );
  // Only a plan that passed its checks is known to have a plan's shape.
  const stored = plan !== undefined && (signed || status !== 'rejected') ? (plan as unknown as StoredPlan) : undefined;
  return (
    <Card
      title={`Version ${version}${before ? ', an amendment' : ''}${tries > 1 ? `, try ${tries}` : ''}`}
      aside={aside}
    >
      {(reasons.length + amendedFor.length > 0 || !stored) && (
        <div className="body stack">
          {amendedFor.map(({ step, delegation, request }) => (
            <Notice key={delegation}>
              Amended because the step{' '}
              <Link to={stepPath({ id: delegation, run })}>
                <Text>{step}</Text>
              </Link>{' '}
              asked for more: <Text>{textOf(request)}</Text>
            </Notice>
          ))}
          {reasons.map((reason) => (
            <Notice key={reason} tone="warn">
              <Text>{reason}</Text>
            </Notice>
          ))}
          {plan === undefined ? (
            <p className="muted">Its content is not in the record.</p>
          ) : (
            !stored && <Value label="Plan" value={plan} />
          )}
        </div>
      )}
      {stored && (
        <PlanSteps
          label={`Plan ${id}`}
          plan={stored}
          before={before?.plan as StoredPlan | undefined}
          stateOf={
            status === 'adopted'
              ? (step) => <Progress run={run} step={progress.find(({ id }) => id === step)} violations={violations} />
              : undefined
          }
        />
      )}
    </Card>
  );
}

export function PlanSteps(props: {
  readonly label: string;
  readonly plan: StoredPlan;
  readonly before?: StoredPlan;
  readonly stateOf?: (step: string) => ReactNode;
}): ReactNode {
  const { label, plan, before, stateOf } = props;
  const earlier = new Map(before?.steps.map((step) => [step.id, JSON.stringify(step)]));
  return (
    <Table label={label} columns={['Step', 'Worker', 'Tools', 'Input', ...(stateOf ? ['State'] : [])]}>
      {plan.steps.map((step) => (
        <tr key={step.id}>
          <th scope="row" className="tight">
            <Text>{step.id}</Text>{' '}
            {before && earlier.get(step.id) !== JSON.stringify(step) && (
              <Badge tone="accent">{earlier.has(step.id) ? 'changed' : 'added'}</Badge>
            )}
          </th>
          <td className="tight">
            <Text>{step.worker}</Text>{' '}
            <span className="muted">
              <Text>{step.version}</Text>
            </span>
          </td>
          <td>{step.tools.length > 0 ? <Text>{step.tools.join(', ')}</Text> : <span className="muted">none</span>}</td>
          <td className="fill">
            <code className="clip">
              <Text>{oneLine(step.input)}</Text>
            </code>
          </td>
          {stateOf && <td className="tight">{stateOf(step.id)}</td>}
        </tr>
      ))}
    </Table>
  );
}

function Progress(props: Pick<Versioned, 'run' | 'violations'> & { readonly step: StepRecord | undefined }): ReactNode {
  const { run, step, violations } = props;
  if (!step) return null;
  const failedCheck = step.state === 'succeeded' && violations.some((violation) => violation.step === step.id);
  const last = step.attempts.at(-1);
  return (
    <>
      {failedCheck ? (
        <Badge tone="bad">ended, and failed a check</Badge>
      ) : (
        <Badge tone={TONES[step.state]}>{step.state}</Badge>
      )}{' '}
      {last && <Link to={stepPath({ id: last.delegation, run })}>Attempt {step.attempts.length}</Link>}
    </>
  );
}
