import { Check, Database, ListChecks, RefreshCw, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Drift } from '../../../src/watch/drift.js';
import { Badge, Glyph, Table } from '../../ui/parts.js';
import { Empty } from '../../ui/states.js';
import { stepPath } from '../../ui/step.js';
import { Agent, counted, percent, Text } from '../../ui/text.js';
import { Ago, duration } from '../../ui/time.js';

export function Constraints({ run, wordings, hops }: Drift & { readonly run: string }): ReactNode {
  if (wordings.length === 0 || hops.length === 0) {
    return (
      <Empty icon={ListChecks} title="No constraints were handed on">
        Give a run objectives, and each delegation and handoff shows here which of them it carried.
      </Empty>
    );
  }
  const isCorrected = wordings.some(({ versions }) => versions.some((version) => version > 1));
  const heads = hops.map(({ id, giver, agent }) => (
    <Link key={id} className="hop" to={stepPath({ id, run })}>
      <span>
        <Agent>{giver}</Agent> →
      </span>
      <Agent>{agent}</Agent>
    </Link>
  ));
  return (
    <div className="grid">
      <Table label="Constraints by hop" columns={['Constraint', ...heads]}>
        {wordings.map((wording) => (
          <tr key={`${wording.id} ${wording.versions[0]}`}>
            <th scope="row">
              <Text>{wording.text}</Text>{' '}
              {isCorrected && (
                <span className="muted small">
                  {wording.versions.length > 1 ? 'versions' : 'version'} {wording.versions.join(', ')}
                </span>
              )}
            </th>
            {hops.map((hop) => (
              <td key={hop.id}>
                <Carried hop={hop} {...wording} />
              </td>
            ))}
          </tr>
        ))}
        <tr className="muted">
          <th scope="row">Survival</th>
          {hops.map(({ id, survival, version }) => (
            <td key={id}>{survival === null ? 'unknown' : `${percent(survival)} of version ${version}`}</td>
          ))}
        </tr>
      </Table>
    </div>
  );
}

/** A hop is judged by the version that its giver held, and marked only for what it lost itself. */
function Carried({
  hop,
  id,
  versions,
}: Drift['wordings'][number] & { readonly hop: Drift['hops'][number] }): ReactNode {
  if (!versions.includes(hop.version)) return <span className="muted small">not in version {hop.version}</span>;
  if (hop.carried === null) return <Badge>untagged</Badge>;
  const isCarried = hop.carried.includes(id);
  if (!isCarried && !hop.dropped.includes(id)) return <span className="muted small">gone before this hop</span>;
  return (
    <span role="img" aria-label={isCarried ? 'Carried' : 'Dropped here'} title={isCarried ? 'Carried' : 'Dropped here'}>
      <Glyph icon={isCarried ? Check : X} tone={isCarried ? 'good' : 'bad'} />
    </span>
  );
}

export function Refreshes({ holders, corrections }: Drift): ReactNode {
  if (holders.length === 0) return <Empty icon={RefreshCw} title="No agent holds objectives in this run" />;
  return (
    <>
      <Table label="Refresh ages" columns={['Agent', 'Holds', 'Last refreshed', 'State']}>
        {holders.map(({ place, agent, version, refreshed, stale }) => (
          <tr key={place}>
            <th scope="row">
              <Agent>{agent}</Agent>
            </th>
            <td>version {version}</td>
            <td className="muted">
              <Ago>{refreshed}</Ago>
            </td>
            <td>
              <Badge tone={stale ? 'bad' : 'good'}>{stale ? 'missed a correction' : 'current'}</Badge>
            </td>
          </tr>
        ))}
      </Table>
      {corrections.map(({ id, version, fanOut, greatestStalenessMs }) => (
        <footer key={id} className="muted small">
          Version {version} concerned {counted(fanOut, 'agent')}. The longest that one went on without it was{' '}
          {duration(greatestStalenessMs)}.
        </footer>
      ))}
    </>
  );
}

export function Reads({ reads }: Drift): ReactNode {
  if (reads.length === 0) return <Empty icon={Database} title="No agent read shared state in this run" />;
  const agents = [...new Set(reads.map(({ agent }) => agent))];
  const cells = new Map<string, Map<string, Map<number, Drift['reads'][number]>>>();
  for (const read of reads) {
    const row = cells.get(read.key) ?? new Map();
    cells.set(read.key, row.set(read.agent, (row.get(read.agent) ?? new Map()).set(read.version, read)));
  }
  return (
    <Table label="Values read" columns={['Key', ...agents.map((agent) => <Agent key={agent}>{agent}</Agent>)]}>
      {[...cells].map(([key, row]) => (
        <tr key={key}>
          <th scope="row">
            <code>
              <Text>{key}</Text>
            </code>
          </th>
          {agents.map((agent) => (
            <td key={agent}>
              <div className="row">
                {[...(row.get(agent)?.values() ?? [])].map(({ version, value, divergent }) => (
                  <Badge key={version} tone={divergent ? 'warn' : 'plain'}>
                    {value === null ? 'erased' : `value ${value}`} · v{version}
                  </Badge>
                ))}
              </div>
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}
