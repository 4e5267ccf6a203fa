import { CornerDownRight, Network } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { usePages } from '../../api.js';
import type { Input, Output } from '../../routes.js';
import { Renew, useKept } from '../../ui/kept.js';
import { NextPage } from '../../ui/more.js';
import { Badge, Card, Table, type Tone } from '../../ui/parts.js';
import { Empty, Loaded } from '../../ui/states.js';
import { Agent, Name, Text } from '../../ui/text.js';
import { Ago } from '../../ui/time.js';
import { place } from '../run/layout.js';
import { OrderButton } from './order.js';

type Grant = Output<'listGrants'>['grants'][number];
type Row = Grant & { readonly depth: number };

const DEEPEST_INDENT = 8;
const TONES: Readonly<Record<string, Tone>> = { active: 'good', suspended: 'warn', stopped: 'warn', revoked: 'bad' };

export function Grants({ filter }: { readonly filter: Input<'listGrants'> }): ReactNode {
  const query = usePages('listGrants', { ...filter, limit: 50 });
  const kept = useKept(asTree(query.data?.pages.flatMap(({ grants }) => grants) ?? []), 'top');
  // An older page can hold grants that belong in the middle of the tree.
  const paging = { ...query, fetchNextPage: () => query.fetchNextPage().then(() => setTimeout(kept.renew)) };
  const columns = [
    'Agent',
    'For',
    'Tools',
    'Expires',
    'State',
    <span key="" className="unseen">
      Orders
    </span>,
  ];
  const gone = filter.live && !query.hasNextPage ? 'ended' : 'off this page';
  return (
    <Card title="Grants" aside={<Renew {...kept} />}>
      <Loaded query={query}>
        {() =>
          kept.rows.length === 0 ? (
            <Empty icon={Network} title="No grants to show">
              Each run that the gate opens has one, and custody grant makes a standing one.
            </Empty>
          ) : (
            <Table label="Grants" columns={columns}>
              {kept.rows.map(({ item, isGone }) => (
                <GrantRow key={item.id} {...item} state={isGone ? gone : item.state} />
              ))}
            </Table>
          )
        }
      </Loaded>
      <NextPage query={paging} />
    </Card>
  );
}

/** Standing grants, and then the newest. Each page brings the grants above its own, so one can come twice. */
function asTree(grants: readonly Grant[]): Row[] {
  const distinct = [...new Map(grants.map((grant) => [grant.id, { ...grant, parent: grant.above }])).values()];
  distinct.sort((a, b) => Number(!!a.run) - Number(!!b.run) || Date.parse(b.issued) - Date.parse(a.issued));
  return place(distinct).map(({ step, depth }) => ({ ...step, depth }));
}

function GrantRow(row: Omit<Row, 'state'> & { readonly state: string }): ReactNode {
  const { id, agent, person, run, tools, expires, state, depth } = row;
  const [search] = useSearchParams();
  const target = {
    subject: { grant: id },
    words: `the grant of ${agent}`,
    which: `For ${person} · ${run ? `in the run ${run}` : 'standing'}`,
  };
  // A run that has ended can still have calls waiting, which a revocation denies.
  const isRevocable = !['revoked', 'grant-expired', 'person-disabled', 'ended'].includes(state);
  return (
    <tr>
      <th scope="row">
        <span className="branch" style={{ paddingLeft: Math.max(0, Math.min(depth, DEEPEST_INDENT) - 1) * 22 }}>
          {depth > 0 && <CornerDownRight role="img" aria-label={`Delegated, at depth ${depth}:`} />}
          <Agent>{agent}</Agent>
        </span>
      </th>
      <td className="tight">
        {depth === 0 && <Name>{person}</Name>}
        {depth === 0 && <span className="muted"> · {run ? <Link to={`/runs/${run}`}>run</Link> : 'standing'}</span>}
      </td>
      <td className="fill muted">
        <span className="clip" title={tools.join(', ')}>
          <Text>{tools.join(', ') || 'none'}</Text>
        </span>
      </td>
      <td className="muted" data-label="Expires">
        <Ago>{expires}</Ago>
      </td>
      <td>
        <Badge tone={TONES[state]}>{state.replaceAll('-', ' ')}</Badge>
      </td>
      <td className="orders">
        {state === 'active' && <OrderButton verb="suspend" target={target} quiet />}
        {isRevocable && <OrderButton verb="revoke" target={target} quiet />}
        <Link className="button quiet" to={`/authority/${id}?${search}`}>
          Exposure
        </Link>
      </td>
    </tr>
  );
}
