import type { UseQueryResult } from '@tanstack/react-query';
import { CircleCheck, OctagonPause } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import type { Output } from '../../routes.js';
import { Glyph, Notice } from '../../ui/parts.js';
import { Empty } from '../../ui/states.js';
import { Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { EVERYTHING, OrderButton, type Target } from './order.js';

export type Status = Output<'getStatus'>;
type Suspension = Status['suspensions']['latest'][number];

/** The orders in force. It asks for no verdicts, which are what makes the status costly. */
export function useHalts(): UseQueryResult<Status> {
  return useOperation('getStatus', { since: '9999-01-01T00:00:00Z' }, { enabled: useMay('getStatus') });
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

function whyOf({ by, reason, cause }: Suspension): string {
  const source = by ? `Ordered by ${by}` : cause ? 'Ordered by Custody' : '';
  return [reason, source].filter(Boolean).join(' · ') || 'No reason was given.';
}

function targetOf({ subject: { type, id = '' } }: Suspension): Target {
  return { subject: { [type]: id }, words: type === 'agent' ? `the agent ${id}` : `the ${type} …${id.slice(-6)}` };
}

export function Halted({ suspensions }: { readonly suspensions: readonly Suspension[] }): ReactNode {
  if (suspensions.length === 0) return <Empty icon={CircleCheck} title="No run, agent or grant is halted" />;
  return (
    <ul className="list">
      {suspensions.map((suspension) => {
        const { id, subject, time } = suspension;
        const target = targetOf(suspension);
        const paths: Record<string, string> = { run: `/runs/${subject.id}`, grant: `/authority/${subject.id}` };
        return (
          <li key={id}>
            <Glyph icon={OctagonPause} tone="bad" />
            <div className="grow">
              <Link
                className="cover clip"
                to={paths[subject.type] ?? `/runs?${new URLSearchParams({ agent: subject.id ?? '' })}`}
              >
                <Text>{target.words.replace(/^the (.)/, (_, first) => first.toUpperCase())}</Text>
              </Link>
              <p className="clip muted small">
                <Text>{whyOf(suspension)}</Text>
              </p>
            </div>
            <span className="muted small">
              <Ago>{time}</Ago>
            </span>
            <OrderButton verb="resume" target={target} />
          </li>
        );
      })}
    </ul>
  );
}
