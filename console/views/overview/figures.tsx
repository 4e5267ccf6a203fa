import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Activity } from '../../../src/steps/activity.js';
import { useOperation } from '../../api.js';
import { useNow } from '../../clock.js';
import { useMay } from '../../identity.js';
import type { Output } from '../../routes.js';
import type { Tone } from '../../ui/parts.js';
import { counted, figure, percent } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { countOf, type Waiting } from '../approvals.js';
import type { Halts } from '../authority/halted.js';
import { witnessing } from './witnessing.js';

interface Known {
  readonly open?: number;
  readonly activity?: Activity;
  readonly denials?: Output<'listDenials'>;
  readonly waiting?: Waiting;
  readonly halts?: Halts;
}

export function Figures({ open, activity, denials, waiting, halts }: Known): ReactNode {
  const now = useNow();
  // A figure has no room to say that it is out of date, so one whose question failed is not known.
  const trends = current(useOperation('getTrends', {}, { isCostly: true }))?.staleWrites;
  const ledger = current(useOperation('listCheckpoints', {}));
  const [allowed = 0, held = 0, denied = 0] = (['allowed', 'held', 'denied'] as const).map((verdict) =>
    sum(activity?.uses, verdict),
  );
  const judged = allowed + held + denied;
  const [writes, stale] = [sum(trends, 'writes'), sum(trends, 'stale')];
  const verified = ledger?.verified;
  return (
    <ul className="figures" aria-label="Figures">
      <Figure label="Open findings" to="/findings" value={open && figure(open)} tone={open ? 'bad' : 'plain'}>
        not yet acknowledged
      </Figure>
      <Figure
        label="Waiting"
        to="/approvals"
        value={waiting && countOf(waiting)}
        tone={waiting && countOf(waiting) ? 'warn' : 'plain'}
      >
        for a signature
      </Figure>
      {useMay('listHalts') && (
        <Figure
          label="Halted"
          to="/authority"
          value={halts?.stopped ? 'All' : halts?.total}
          tone={halts?.total || halts?.stopped ? 'bad' : 'plain'}
        >
          runs, agents or grants
        </Figure>
      )}
      <Figure label="Denied" to="/runs?show=actions&outcome=denied" value={denials && figure(denials.denied)}>
        {denials?.wouldBeDenied
          ? `and ${figure(denials.wouldBeDenied)} more, only observed`
          : 'in all, rejections included'}
      </Figure>
      <Figure
        label="Sent to review"
        to="/runs?show=actions"
        value={activity && (judged ? percent(held / judged) : '–')}
      >
        {figure(held)} of the latest {counted(judged, 'judged action')}
      </Figure>
      <Figure
        label="Stale writes"
        to="/findings?show=all&kind=stale-write"
        value={trends && (writes ? percent(stale / writes) : '–')}
      >
        {stale} of {counted(writes, 'write')} in 24 hours
      </Figure>
      <Figure
        label="Ledger verified"
        to="/ledger"
        value={ledger && (verified ? verified.result.ok ? <Ago>{verified.time}</Ago> : 'Failed' : 'Not yet')}
        tone={verified ? (verified.result.ok ? 'good' : 'bad') : 'plain'}
      >
        {verified
          ? `${figure(verified.result.entries)} of ${counted(Math.max(ledger.size, verified.result.entries), 'entry', 'entries')}`
          : 'since this server started'}
      </Figure>
      <Figure label="Witnessed" to="/ledger" {...(ledger && witnessing(ledger, now))} />
    </ul>
  );
}

export function current<Data>({
  data,
  error,
}: {
  readonly data?: Data;
  readonly error: Error | null;
}): Data | undefined {
  return error ? undefined : data;
}

function sum<Key extends string>(rows: readonly Record<Key, number>[] | undefined, key: Key): number {
  return rows?.reduce((total, row) => total + row[key], 0) ?? 0;
}

interface Shown {
  readonly label: string;
  readonly to: string;
  /** Undefined until it is known. */
  readonly value?: ReactNode;
  readonly tone?: Tone;
  readonly children?: ReactNode;
}

function Figure({ label, to, value, tone = 'plain', children }: Shown): ReactNode {
  return (
    <li>
      <Link className="cover muted small" to={to}>
        {label}
      </Link>
      <strong className={tone}>{value ?? '…'}</strong>
      <span className="wrap muted small">{value === undefined ? 'not known' : children}</span>
    </li>
  );
}
