import type { DistanceTrend } from '../../watch/distance.js';
import type { Drift } from '../../watch/drift.js';
import type { Trends } from '../../watch/trends.js';
import { brief, counted, paint, print, safe } from '../output.js';
import { showTime } from '../time.js';
import { printTable } from './table.js';

type Cell = string | number;

const percent = (share: number): string => `${Math.round(share * 100)}%`;

async function section(title: string, headings: readonly string[], rows: readonly (readonly Cell[])[]): Promise<void> {
  if (rows.length === 0) return;
  print(paint('bold', title));
  await printTable(
    headings,
    rows.map((cells) => cells.map((cell) => safe(String(cell)))),
  );
  print();
}

export async function printDrift({
  constraints,
  hops,
  holders,
  corrections,
  reads,
  polls,
  cost,
}: Drift): Promise<void> {
  await section(
    'Constraints',
    ['ID', 'TEXT'],
    constraints.map(({ id, text }) => [id, brief(text, 100)]),
  );
  await section(
    'Constraints by hop',
    ['HOP', 'TO', 'VERSION', 'SURVIVAL', 'CARRIED'],
    hops.map(({ id, agent, version, survival, carried }) => [
      id,
      agent,
      version,
      survival === null ? '?' : percent(survival),
      carried?.join(', ') ?? '(untagged)',
    ]),
  );
  await section(
    'Corrections',
    ['VERSION', 'CHANGED', 'FAN-OUT', 'GREATEST STALENESS'],
    corrections.map(({ version, changed, fanOut, greatestStalenessMs }) => [
      version,
      changed.join(', '),
      fanOut,
      `${greatestStalenessMs / 1000} s`,
    ]),
  );
  await section(
    'Who holds what',
    ['AGENT', 'VERSION', 'ACKNOWLEDGED', 'REFRESHED', ''],
    holders.map(({ agent, version, acknowledged, refreshed, stale }) => [
      agent,
      version,
      acknowledged ?? '-',
      showTime(refreshed),
      stale ? 'stale' : '',
    ]),
  );
  await section(
    'Divergent reads',
    ['KEY', 'AGENT', 'VERSION', 'VALUE'],
    reads
      .filter(({ divergent }) => divergent)
      .map(({ key, agent, version, value }) => [key, agent, version, value === null ? '(erased)' : `no. ${value}`]),
  );
  await section(
    'Belief polls',
    ['POLL', 'AGENT', 'OUTCOME'],
    polls.map(({ poll, agent, outcome }) => [poll, agent, outcome]),
  );
  const shown = (amount: number): number => Number(amount.toPrecision(6));
  if (cost.total > 0)
    print(`The run cost ${shown(cost.total)}, of which polls and extraction cost ${shown(cost.custody)}.\n`);
}

export async function printDistance({ measure, hops, slope, healthy }: DistanceTrend): Promise<void> {
  await section(
    `Distance from origin (${measure === 'lexical' ? 'lexical: it compares words, not meaning' : 'by embeddings'})`,
    ['HOP', 'TO', 'DEPTH', 'DISTANCE'],
    hops.map(({ id, agent, depth, distance }) => [id, agent ?? '?', depth, distance.toFixed(2)]),
  );
  if (slope === null)
    return print('Distance from origin has no slope: that needs a request, and tasks passed on at two depths.');
  const against = healthy
    ? `In ${counted(healthy.runs, 'healthy run')} it is from ${healthy.least.toFixed(2)} to ${healthy.most.toFixed(2)}, with a median of ${healthy.median.toFixed(2)}.`
    : 'There is no healthy run to compare it with.';
  print(`The slope is ${slope.toFixed(2)} a hop. ${against}`);
}

export async function printTrends({ staleWrites, disagreement }: Trends): Promise<void> {
  await section(
    'Stale writes',
    ['HOUR', 'WRITES', 'STALE', 'RATE'],
    staleWrites.map(({ hour, writes, stale, rate }) => [showTime(hour), writes, stale, percent(rate)]),
  );
  await section(
    'Pairwise disagreement',
    ['HOUR', 'AGENTS', 'QUESTIONS', 'DIFFERED', 'RATE'],
    disagreement.map(({ hour, agents, questions, differed, rate }) => [
      showTime(hour),
      agents.join(', '),
      questions,
      differed,
      percent(rate),
    ]),
  );
  if (staleWrites.length + disagreement.length > 0) return;
  print('In that period, shared state was not written, and no two agents answered one question.');
}
