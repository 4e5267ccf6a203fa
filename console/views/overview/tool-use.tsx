import { Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ToolUse as Use } from '../../../src/steps/activity.js';
import { Table } from '../../ui/parts.js';
import { Empty } from '../../ui/states.js';
import { Agent, counted, Text } from '../../ui/text.js';

const LISTED_AGENTS = 8;
const LOOKS = { allowed: '', held: 'warn', denied: 'bad', ungated: 'plain' } as const;
const VERDICTS = Object.keys(LOOKS) as (keyof typeof LOOKS)[];

const callsIn = (uses: readonly Use[], verdicts = VERDICTS): number =>
  uses.reduce((calls, use) => verdicts.reduce((total, verdict) => total + use[verdict], calls), 0);

export function ToolUse({ uses }: { readonly uses: readonly Use[] }): ReactNode {
  const byAgent = new Map<string | null, Use[]>();
  for (const use of uses.toSorted((a, b) => callsIn([b]) - callsIn([a]))) {
    if (!byAgent.get(use.agent)?.push(use)) byAgent.set(use.agent, [use]);
  }
  const agents = [...byAgent].sort(([, a], [, b]) => callsIn(b) - callsIn(a));
  if (!agents[0]) return <Empty icon={Wrench} title="No tool has been called yet" />;
  const most = callsIn(agents[0][1]);
  return (
    <>
      <Table label="Tool use" columns={['Agent', 'Tools', 'Verdicts', 'Calls']}>
        {agents.slice(0, LISTED_AGENTS).map(([agent, own]) => (
          <tr key={agent}>
            <th scope="row" className="tight">
              <Link className="cover clip" to={`/runs?${new URLSearchParams({ show: 'actions', agent: agent ?? '' })}`}>
                <Agent>{agent}</Agent>
              </Link>
            </th>
            <td className="fill muted shrink">
              <span className="clip">
                <Text>{own.map((use) => `${use.tool} ${callsIn([use])}`).join(' · ')}</Text>
              </span>
            </td>
            <td>
              <div className="gauge">
                <div
                  className="bar"
                  role="img"
                  aria-label={VERDICTS.map((verdict) => `${callsIn(own, [verdict])} ${verdict}`).join(', ')}
                  style={{ width: `${(callsIn(own) / most) * 100}%` }}
                >
                  {VERDICTS.filter((verdict) => callsIn(own, [verdict]) > 0).map((verdict) => (
                    <span key={verdict} className={LOOKS[verdict]} style={{ flex: callsIn(own, [verdict]) }} />
                  ))}
                </div>
              </div>
            </td>
            <td className="number">{callsIn(own)}</td>
          </tr>
        ))}
      </Table>
      <footer className="row legend muted small">
        {VERDICTS.map((verdict) => (
          <span key={verdict}>
            <span className="bar">
              <span className={LOOKS[verdict]} />
            </span>
            {verdict}
          </span>
        ))}
        {agents.length > LISTED_AGENTS && <span>and {counted(agents.length - LISTED_AGENTS, 'quieter agent')}</span>}
      </footer>
    </>
  );
}
