import type { UseQueryResult } from '@tanstack/react-query';
import { CircleCheck, OctagonPause } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import type { Output } from '../../routes.js';
import type { Kept } from '../../ui/kept.js';
import { Badge, Glyph, Notice } from '../../ui/parts.js';
import { Empty } from '../../ui/states.js';
import { Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { EVERYTHING, OrderButton, type Target } from './order.js';

export type Halts = Output<'listHalts'>;
type Order = NonNullable<Halts['stopped']>;

/** As many as the Overview lists, so that it and the notice of a stop share one answer. */
const FEW = 5;

export function useHalts(limit = FEW): UseQueryResult<Halts> {
  return useOperation('listHalts', { limit }, { enabled: useMay('listHalts'), isGrowing: true });
}

export function StopNotice(): ReactNode {
  const stopped = useHalts().data?.stopped;
  return (
    stopped && (
      <Notice tone="bad">
        <div className="row">
          <p className="grow">
            <span className="strong">Everything is stopped.</span> <Text>{whyOf(stopped)}</Text>
          </p>
          <OrderButton verb="resume" target={EVERYTHING} />
        </div>
      </Notice>
    )
  );
}

function whyOf({ by, reason, cause }: Order): string {
  const source = by ? `Ordered by ${by}` : cause ? 'Ordered by Custody' : '';
  return [reason, source].filter(Boolean).join(' · ') || 'No reason was given.';
}

function targetOf({ subject: { type, id = '' } }: Order): Target {
  return { subject: { [type]: id }, words: type === 'agent' ? `the agent ${id}` : `the ${type} …${id.slice(-6)}` };
}

export function Halted(props: {
  readonly rows: Kept<Halts['items'][number]>['rows'];
  /** With nothing to press. */
  readonly brief?: boolean;
}): ReactNode {
  if (props.rows.length === 0) return <Empty icon={CircleCheck} title="No run, agent or grant is halted" />;
  return (
    <ul className="list">
      {props.rows.map(({ item: order, isGone }) => {
        const { id, subject, time, kind } = order;
        const target = targetOf(order);
        const paths: Record<string, string> = { run: `/runs/${subject.id}`, grant: `/authority/${subject.id}` };
        return (
          <li key={id}>
            <Glyph icon={OctagonPause} tone={isGone ? 'plain' : 'bad'} />
            <div className="grow">
              <Link
                className="cover clip"
                to={paths[subject.type] ?? `/runs?${new URLSearchParams({ agent: subject.id ?? '' })}`}
              >
                <Text>{target.words.replace(/^the (.)/, (_, first) => first.toUpperCase())}</Text>
              </Link>
              <p className="clip muted small">
                <Text>{`${kind === 'revocation' ? 'Revoked' : 'Suspended'} · ${whyOf(order)}`}</Text>
              </p>
            </div>
            <span className="muted small">
              <Ago>{time}</Ago>
            </span>
            {isGone && <Badge>lifted or ended</Badge>}
            {!isGone && !props.brief && (
              <OrderButton verb={kind === 'revocation' ? 'allow' : 'resume'} target={target} />
            )}
          </li>
        );
      })}
    </ul>
  );
}
