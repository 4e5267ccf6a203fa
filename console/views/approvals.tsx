import type { UseQueryResult } from '@tanstack/react-query';
import { CircleCheck } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useParams } from 'react-router';
import { useOperation } from '../api.js';
import type { Output } from '../routes.js';
import { Badge, Card, Facts, Notice, Page } from '../ui/parts.js';
import { Empty, Loaded } from '../ui/states.js';
import { stepPath } from '../ui/step.js';
import { counted, hasInvisible, Name, Text } from '../ui/text.js';
import { Ago } from '../ui/time.js';
import { textOf, Value } from '../ui/value.js';
import { type Answered, AnswerForm, KeyNotice, useSigner } from './answer.js';
import { PlanSteps } from './run/plans.js';

export type Waiting = Output<'listApprovals'>;

export function useWaiting(): UseQueryResult<Waiting> {
  return useOperation('listApprovals', {});
}

export function countOf({ actions, plans, changes }: Waiting): number {
  return actions.length + plans.length + changes.length;
}

const BLAST_RADIUS = {
  internal: <Badge>Internal</Badge>,
  external: <Badge tone="warn">Leaves the organisation</Badge>,
  irreversible: <Badge tone="bad">Irreversible</Badge>,
} as Readonly<Record<string, ReactNode>>;

export function Approvals(): ReactNode {
  const { proposal } = useParams();
  const query = useWaiting();
  const signer = useSigner();
  const [answered, setAnswered] = useState<Answered>();
  const answering = { signer, onAnswered: setAnswered };
  return (
    <Page title="Approvals" about="Nothing here runs until a person signs for it." narrow>
      <KeyNotice signer={signer} />
      {answered && (
        <Notice tone={answered.status === 'rejected' ? 'plain' : 'good'}>
          {answered.status === 'pending'
            ? `Signed. It needs ${counted(answered.missing, 'more signature')}.`
            : `You ${answered.status} it.`}{' '}
          {answered.path && <Link to={answered.path}>Follow it in its run</Link>}
        </Notice>
      )}
      <Loaded query={query}>
        {(held) => {
          const actions = held.actions.filter(({ step }) => !proposal || step.id === proposal);
          const changes = held.changes.filter(({ id }) => !proposal || id === proposal);
          const plans = held.plans.filter(({ id }) => !proposal || id === proposal);
          if (countOf({ actions, plans, changes }) === 0) return <NothingWaits proposal={proposal} />;
          return [
            ...actions.map((action) => (
              <HeldAction key={action.step.id} {...action}>
                <AnswerForm {...answering} {...action} id={action.step.id} path={stepPath(action.step)} />
              </HeldAction>
            )),
            ...plans.map((plan) => (
              <HeldPlan key={plan.id} {...plan}>
                <AnswerForm {...answering} {...plan} path={`/runs/${plan.run}/plan`} />
              </HeldPlan>
            )),
            ...changes.map((change) => (
              <HeldChange key={change.id} {...change}>
                <AnswerForm {...answering} {...change} />
              </HeldChange>
            )),
          ];
        }}
      </Loaded>
    </Page>
  );
}

function NothingWaits({ proposal }: { readonly proposal: string | undefined }): ReactNode {
  return (
    <div className="card">
      <Empty icon={CircleCheck} title={proposal ? 'That is no longer waiting' : 'Nothing is waiting'}>
        {proposal ? (
          <Link to={`/steps/${proposal}`}>See what became of it</Link>
        ) : (
          'A call that needs a person appears here as soon as it is held.'
        )}
      </Empty>
    </div>
  );
}

function HeldAction({
  step,
  blastRadius,
  needs,
  children,
}: Waiting['actions'][number] & { readonly children: ReactNode }): ReactNode {
  return (
    <Card title={<Name>{step.tool}</Name>} aside={BLAST_RADIUS[blastRadius]}>
      <div className="body stack">
        <Facts
          of={{
            'Asked by': (
              <>
                <Name>{step.agent}</Name>, for <Name>{step.person}</Name>, <Ago>{step.time}</Ago> ·{' '}
                <Link to={stepPath(step)}>See why</Link>
              </>
            ),
            'Held because': <Text>{String(step.message ?? step.reason)}</Text>,
            Needs: needs,
            Signed: step.approvals?.map(({ person }) => person).join(', '),
            Expires: step.expires && <Ago>{step.expires}</Ago>,
          }}
        />
        <div className="section">
          <h3>The exact arguments that will run</h3>
          <Value label="Arguments" value={step.arguments} exact />
        </div>
        {hasInvisible(textOf(step.arguments, true)) && (
          <Notice tone="warn">The arguments hold invisible characters, which are marked above.</Notice>
        )}
      </div>
      {children}
    </Card>
  );
}

function HeldPlan(held: Waiting['plans'][number] & { readonly children: ReactNode }): ReactNode {
  const { id, run, workflow, version, agent, person, time, expires, roles, plan, children } = held;
  return (
    <Card title={<Text>{`A plan for ${workflow}`}</Text>} aside={<Badge>Version {version}</Badge>}>
      <div className="body stack">
        <Facts
          of={{
            'Asked by': (
              <>
                <Name>{agent}</Name>, for <Name>{person}</Name>, <Ago>{time}</Ago> ·{' '}
                <Link to={`/runs/${run}/plan`}>See its run</Link>
              </>
            ),
            Needs: `The role ${roles.join(' or ')}`,
            Expires: <Ago>{expires}</Ago>,
          }}
        />
        <div className="card">
          <PlanSteps label={`Plan ${id}`} plan={plan} />
        </div>
        <div className="section">
          <h3>The exact plan that will run</h3>
          <Value label="Plan" value={plan} exact />
        </div>
      </div>
      {children}
    </Card>
  );
}

function HeldChange({
  author,
  time,
  diff,
  denies,
  roles,
  children,
}: Waiting['changes'][number] & { readonly children: ReactNode }): ReactNode {
  return (
    <Card title="A change to the contract" aside={<Badge tone="warn">Second signer</Badge>}>
      <div className="body stack">
        <Facts
          of={{
            Author: <Text>{author}</Text>,
            Proposed: <Ago>{time}</Ago>,
            Needs: `The role ${roles.join(' or ')}`,
            Denies: denies.length > 0 ? counted(denies.length, 'waiting action') : undefined,
          }}
        />
        <pre className="value whole">
          <Text>{diff}</Text>
        </pre>
      </div>
      {children}
    </Card>
  );
}
