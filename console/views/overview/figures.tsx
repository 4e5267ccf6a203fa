import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Activity } from '../../../src/steps/activity.js';
import type { WitnessStatus } from '../../../src/witness/panel.js';
import { useOperation } from '../../api.js';
import { useMay } from '../../identity.js';
import type { Output } from '../../routes.js';
import type { Tone } from '../../ui/parts.js';
import { counted, percent } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { countOf, type Waiting } from '../approvals.js';
import type { Status } from '../authority/halted.js';

interface Known {
  readonly findings?: Output<'listFindings'>;
  readonly activity?: Activity;
  readonly waiting?: Waiting;
  readonly halts?: Status;
}

export function Figures({ findings, activity, waiting, halts }: Known): ReactNode {
  const trends = useOperation('getTrends', {}, { isCostly: true }).data?.staleWrites;
  const ledger = useOperation('listCheckpoints', {}).data;
  const [allowed = 0, held = 0, denied = 0] = (['allowed', 'held', 'denied'] as const).map((verdict) =>
    sum(activity?.uses, verdict),
  );
  const judged = allowed + held + denied;
  const [writes, stale] = [sum(trends, 'writes'), sum(trends, 'stale')];
  const open = findings?.findings.length;
  const halted = halts?.suspensions;
  const verified = ledger?.verified;
  return (
    <ul className="figures" aria-label="Figures">
      <Figure
        label="Open findings"
        to="/findings"
        value={findings && `${open}${findings.next ? '+' : ''}`}
        tone={open ? 'bad' : 'plain'}
      >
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
      {useMay('getStatus') && (
        <Figure
          label="Halted"
          to="/authority"
          value={halts?.stopped ? 'All' : halted?.count}
          tone={halted?.count || halts?.stopped ? 'bad' : 'plain'}
        >
          runs, agents or grants
        </Figure>
      )}
      <Figure label="Denied" to="/runs?show=actions&outcome=denied" value={activity && denied}>
        of {counted(judged, 'judged action')}
      </Figure>
      <Figure
        label="Sent to review"
        to="/runs?show=actions"
        value={activity && (judged ? percent(held / judged) : '–')}
      >
        {held} of {counted(judged, 'judged action')}
      </Figure>
      <Figure label="Stale writes" to="/drift" value={trends && (writes ? percent(stale / writes) : '–')}>
        {stale} of {counted(writes, 'write')} in 24 hours
      </Figure>
      <Figure
        label="Ledger verified"
        to="/ledger"
        value={ledger && (verified ? verified.result.ok ? <Ago>{verified.time}</Ago> : 'Failed' : 'Not yet')}
        tone={verified ? (verified.result.ok ? 'good' : 'bad') : 'plain'}
      >
        {verified ? counted(verified.result.entries, 'entry', 'entries') : 'since this server started'}
      </Figure>
      <Figure label="Witnessed" to="/ledger" {...witnessing(ledger?.witnesses)} />
    </ul>
  );
}

/** The time is that of the witness which is furthest behind, so that one which has fallen silent shows. */
function witnessing(witnesses: readonly WitnessStatus[] | undefined): Omit<Shown, 'label' | 'to'> {
  if (!witnesses?.length) return { value: witnesses && 'Never', children: 'no witness is configured' };
  const share = (count: number): string => `by ${count} of ${counted(witnesses.length, 'witness', 'witnesses')}`;
  const refusals = witnesses.filter(({ failure }) => failure?.refused).length;
  if (refusals > 0) return { value: 'Refused', tone: 'bad', children: share(refusals) };
  const times = witnesses.flatMap(({ time }) => time ?? []).sort();
  const isSound = witnesses.every(({ time, failure }) => time && !failure);
  const value = times[0] ? <Ago>{times[0]}</Ago> : 'Not yet';
  return { value, tone: isSound ? 'good' : 'warn', children: share(times.length) };
}

function sum<Key extends string>(rows: readonly Record<Key, number>[] | undefined, key: Key): number {
  return rows?.reduce((total, row) => total + row[key], 0) ?? 0;
}

interface Shown {
  readonly label: string;
  readonly to: string;
  /** Undefined until it is known. */
  readonly value: ReactNode;
  readonly tone?: Tone;
  readonly children: ReactNode;
}

function Figure({ label, to, value, tone = 'plain', children }: Shown): ReactNode {
  return (
    <li>
      <Link className="cover muted small" to={to}>
        {label}
      </Link>
      <strong className={tone}>{value ?? '…'}</strong>
      <span className="clip muted small">{value === undefined ? 'not known yet' : children}</span>
    </li>
  );
}
