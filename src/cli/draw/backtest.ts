import type { Change, Summary } from '../../investigate/backtest/report.js';
import type { Share } from '../../investigate/review-share.js';
import { brief, counted, paint, percent, print, safe } from '../output.js';
import { showTime } from '../time.js';
import { showName } from './step.js';
import { printTable } from './table.js';

const VERDICT_COLOURS = { allowed: 'green', held: 'yellow', denied: 'red' } as const;

export async function printChanges(changes: AsyncIterable<Change> | Iterable<Change>): Promise<void> {
  async function* rows(): AsyncGenerator<string[]> {
    for await (const { id, time, agent, tool, before, after, arguments: args } of changes) {
      const now = showVerdict(after) + ('suspends' in after && after.suspends ? ', and suspends' : '');
      const call = [brief(agent, 24), showName(tool, 'tool')];
      yield [id, showTime(time), ...call, showVerdict(before), now, brief(args ?? '', 48)];
    }
  }
  if ((await printTable(['ACTION', 'TIME', 'AGENT', 'TOOL', 'THEN', 'NOW', 'ARGUMENTS'], rows())) > 0) print();
}

function showVerdict(judged: Change['before']): string {
  if (!judged?.verdict) return 'ungated';
  const { verdict, reason, rule } = judged;
  const grounds = verdict === 'allowed' ? '' : ` (${safe([reason, rule].filter(Boolean).join(' '))})`;
  return paint(VERDICT_COLOURS[verdict], verdict) + grounds;
}

export function drawSummary({ tested, changed, before, after, untestable, assumptions }: Summary): string[] {
  const caveats = [
    ...Object.entries(untestable).map(([why, count]) => `Not testable, since ${why}: ${counted(count, 'action')}.`),
    ...Object.entries(assumptions).map(([what, count]) => safe(`${what} (${counted(count, 'action')})`)),
  ];
  if (tested === 0) return ['No action could be tested.', ...caveats];
  return [
    paint('bold', `${counted(changed, 'verdict')} would change, of ${counted(tested, 'action')} tested.`),
    `  then  ${drawShare(before)}`,
    `  now   ${drawShare(after)}`,
    ...(caveats.length > 0 ? ['', ...caveats] : []),
  ];
}

function drawShare({ allowed, held, denied, ungated, reviewShare }: Share): string {
  if (reviewShare === null) return `${ungated} ungated`;
  const others = ungated > 0 ? `, and ${ungated} ungated` : '';
  return `${percent(reviewShare)} to a person: ${allowed} allowed, ${held} held, ${denied} denied${others}`;
}
