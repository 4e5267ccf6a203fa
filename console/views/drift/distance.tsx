import { TrendingUp } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DistanceTrend } from '../../../src/watch/distance.js';
import { Facts } from '../../ui/parts.js';
import { Empty } from '../../ui/states.js';
import { counted, shortAgent } from '../../ui/text.js';

const PLOT = { left: 56, right: 440, top: 14, bottom: 174 };
const LABELLED_DEPTHS = 6;

export function Distance({ measure, hops, slope, healthy }: DistanceTrend): ReactNode {
  if (hops.length === 0) return <Empty icon={TrendingUp} title="No hop in this run has a recorded task" />;
  const perHop = (value: number): string => `${value < 0 ? '−' : '+'}${Math.abs(value).toFixed(2)}`;
  return (
    <div className="body stack">
      <Chart {...{ measure, hops, slope, healthy }} />
      <Facts
        of={{
          'This run': slope === null ? 'A slope needs hops at two depths' : `${perHop(slope)} a hop`,
          'Healthy runs':
            slope !== null &&
            (healthy
              ? `${perHop(healthy.median)} a hop, from ${perHop(healthy.least)} to ${perHop(healthy.most)} over ${counted(healthy.runs, 'run')} (shaded)`
              : 'None to compare with yet'),
          Measure: measure === 'lexical' ? 'Shared words, not meaning' : 'Embeddings',
        }}
      />
    </div>
  );
}

/** Only the healthy runs' slopes are known, so their band starts from this run's first hops. */
function Chart({ hops, healthy }: DistanceTrend): ReactNode {
  const depths = [...new Set(hops.map(({ depth }) => depth))].sort((a, b) => a - b);
  const [first = 0, last = 0] = [depths[0], depths.at(-1)];
  const at = (depth: number): DistanceTrend['hops'] => hops.filter((hop) => hop.depth === depth);
  const mean = (depth: number): number => at(depth).reduce((sum, { distance }) => sum + distance, 0) / at(depth).length;
  const x = (depth: number): number =>
    PLOT.left + (PLOT.right - PLOT.left) * (last > first ? (depth - first) / (last - first) : 0.5);
  const y = (distance: number): number => PLOT.bottom - (PLOT.bottom - PLOT.top) * Math.max(0, Math.min(1, distance));
  const along = (slope: number): string[] =>
    depths.map((depth) => `${x(depth)},${y(mean(first) + slope * (depth - first))}`);
  const label = `Distance by hop: ${depths.map((depth) => mean(depth).toFixed(2)).join(', ')}`;
  return (
    <svg className="chart" viewBox="0 0 480 204" role="img" aria-label={label}>
      {[0, 0.5, 1].map((distance) => (
        <g key={distance}>
          <line x1={PLOT.left - 24} x2={PLOT.right + 30} y1={y(distance)} y2={y(distance)} />
          <text x={PLOT.left - 32} y={y(distance) + 4} textAnchor="end">
            {distance}
          </text>
        </g>
      ))}
      {healthy && <polygon points={[...along(healthy.least), ...along(healthy.most).reverse()].join(' ')} />}
      <polyline points={depths.map((depth) => `${x(depth)},${y(mean(depth))}`).join(' ')} />
      {hops.map(({ id, depth, distance, agent }) => (
        <circle key={id} cx={x(depth)} cy={y(distance)} r={4}>
          <title>{`${agent}: ${distance.toFixed(2)}`}</title>
        </circle>
      ))}
      {depths
        .filter((_, place) => place % Math.ceil(depths.length / LABELLED_DEPTHS) === 0)
        .map((depth) => (
          <text key={depth} x={x(depth)} y={196} textAnchor="middle">
            {at(depth).length === 1 ? shortAgent(at(depth)[0]?.agent ?? 'unknown').slice(0, 12) : `hop ${depth}`}
          </text>
        ))}
    </svg>
  );
}
