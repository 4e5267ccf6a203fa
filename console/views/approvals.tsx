import type { UseQueryResult } from '@tanstack/react-query';
import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import type { Statement } from '../../src/authority/statement.js';
import { useOperation } from '../api.js';
import type { Output } from '../routes.js';
import { Renew, Unshrinking, useKept } from '../ui/kept.js';
import { Badge, Card, Facts, Notice, Page } from '../ui/parts.js';
import { Empty, Loaded } from '../ui/states.js';
import { stepPath } from '../ui/step.js';
import { counted, hasInvisible, Name, Text } from '../ui/text.js';
import { Ago } from '../ui/time.js';
import { textOf, Value } from '../ui/value.js';
import { Answer, KeyNotice, useSigner } from './answer.js';
import { FateOf } from './fate.js';
import { Grounds } from './grounds.js';
import { PlanSteps } from './run/plans.js';

export type Waiting = Output<'listWaiting'>;

export function useWaiting(): UseQueryResult<Waiting> {
  return useOperation('listWaiting', {});
}

export function countOf({ actions, plans, changes }: Waiting): number {
  return actions.length + plans.length + changes.length;
}

const BLAST_RADIUS = {
  internal: <Badge>Internal</Badge>,
  external: <Badge tone="warn">Leaves the organisation</Badge>,
  irreversible: <Badge tone="bad">Irreversible</Badge>,
} as Readonly<Record<string, ReactNode>>;

interface Footed {
  /** It waits no longer, so what it needed and when it expires say nothing now. */
  readonly isGone: boolean;
  readonly children: ReactNode;
}

const OVER = <span className="muted">It waits no longer</span>;

export function Approvals(): ReactNode {
  const { proposal } = useParams();
  return <Proposals key={proposal} only={proposal} />;
}

function Proposals({ only }: { readonly only: string | undefined }): ReactNode {
  const query = useWaiting();
  const signer = useSigner();
  const kept = useKept(
    (query.data ? proposalsIn(query.data) : []).filter(({ id }) => !only || id === only),
    'end',
  );
  const cards = kept.rows.map(({ item: { id, statement, path, draw }, isGone }) => {
    const children = <Answer {...{ id, statement, path, signer, isGone }} {...query.data?.prospects[id]} />;
    return <Unshrinking key={id}>{draw({ isGone, children })}</Unshrinking>;
  });
  return (
    <Page title="Approvals" about="Nothing here runs until a person signs for it." actions={<Renew {...kept} />} narrow>
      <KeyNotice signer={signer} />
      <Loaded query={query}>{() => (cards.length > 0 ? cards : <NothingWaits proposal={only} />)}</Loaded>
    </Page>
  );
}

interface Proposal {
  readonly id: string;
  readonly statement: Statement;
  /** Where to follow it. */
  readonly path?: string;
  readonly draw: (footed: Footed) => ReactNode;
}

function proposalsIn({ actions, plans, changes }: Waiting): Proposal[] {
  return [
    ...actions.map(
      (held): Proposal => ({
        ...held,
        id: held.step.id,
        path: stepPath(held.step),
        draw: (footed) => <HeldAction {...held} {...footed} />,
      }),
    ),
    ...plans.map(
      (held): Proposal => ({
        ...held,
        path: `/runs/${held.run}/plan`,
        draw: (footed) => <HeldPlan {...held} {...footed} />,
      }),
    ),
    ...changes.map((held): Proposal => ({ ...held, draw: (footed) => <HeldChange {...held} {...footed} /> })),
  ];
}

function NothingWaits({ proposal }: { readonly proposal: string | undefined }): ReactNode {
  return (
    <div className="card">
      <Empty icon={CircleCheck} title={proposal ? 'That is not waiting' : 'Nothing is waiting'}>
        {!proposal && 'A call that needs a person appears here as soon as it is held.'}
      </Empty>
      {proposal && (
        <footer>
          <FateOf id={proposal} />
        </footer>
      )}
    </div>
  );
}

function HeldAction({ step, blastRadius, needs, isGone, children }: Waiting['actions'][number] & Footed): ReactNode {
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
            Rule: step.rule && <Text>{step.rule}</Text>,
            [step.approvals?.length ? 'Still needs' : 'Needs']: isGone ? OVER : needs,
            Signed: !isGone && <Text>{step.approvals?.map(({ person }) => person).join(', ') || 'Nobody yet'}</Text>,
            Expires: !isGone && step.expires && <Ago>{step.expires}</Ago>,
          }}
        />
        <div className="section">
          <h3>The exact arguments{!isGone && ' that will run'}</h3>
          <Value label="Arguments" value={step.arguments} exact />
        </div>
        {hasInvisible(textOf(step.arguments, true)) && (
          <Notice tone="warn">The arguments hold invisible characters, which are marked above.</Notice>
        )}
        <Grounds id={step.id} isGone={isGone} call={step} />
      </div>
      {children}
    </Card>
  );
}

function HeldPlan(held: Waiting['plans'][number] & Footed): ReactNode {
  const { id, run, workflow, version, agent, person, time, expires, roles, plan, isGone, children } = held;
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
            Needs: isGone ? OVER : `The role ${roles.join(' or ')}`,
            Expires: !isGone && <Ago>{expires}</Ago>,
          }}
        />
        <Grounds id={id} isGone={isGone} />
        <div className="card">
          <PlanSteps label={`Plan ${id}`} plan={plan} />
        </div>
        <div className="section">
          <h3>The exact plan{!isGone && ' that will run'}</h3>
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
  isGone,
  children,
}: Waiting['changes'][number] & Footed): ReactNode {
  return (
    <Card title="A change to the contract" aside={<Badge tone="warn">Second signer</Badge>}>
      <div className="body stack">
        <Facts
          of={{
            Author: <Text>{author}</Text>,
            Proposed: <Ago>{time}</Ago>,
            Needs: isGone ? OVER : `The role ${roles.join(' or ')}`,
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
