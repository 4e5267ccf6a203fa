import type { Command } from 'commander';
import type { z } from 'zod';
import { WHAT_TO_RUN } from '../../model/errors.js';
import { listApprovals } from '../../operations/approvals.js';
import { getStatus } from '../../operations/status.js';
import { LONG_READ, withTransport } from '../access/transport.js';
import { showName } from '../draw/step.js';
import { printTable } from '../draw/table.js';
import { optionsOf } from '../options.js';
import { brief, counted, paint, percent, print, printJson, safe } from '../output.js';
import { isoMoment, parseMoment, showTime } from '../time.js';

type Status = z.output<typeof getStatus.output> & {
  readonly waiting: { actions: number; plans: number; changes: number };
};

export function define(program: Command): void {
  const command = program
    .command('status')
    .description('show the contract in force, what needs a person, and the share of actions that went to one')
    .option('--since <time>', 'count actions from this time on, such as 2027-02-01 or 2h (default: 30d)', (text) =>
      parseMoment(text, 'start'),
    );
  command.action(async () => {
    const options = optionsOf<{ since?: number }>(command);
    const since = isoMoment(options.since);
    const status = await withTransport(options, LONG_READ, async (transport) => {
      const { actions, plans, changes } = await transport.call(listApprovals, {});
      const waiting = { actions: actions.length, plans: plans.length, changes: changes.length };
      return { ...(await transport.call(getStatus, { since })), waiting };
    });
    if (options.json) return printJson(status);
    print(`${drawState(status).join('\n')}\n`);
    await printVerdicts(status);
  });
}

function drawState({ contract, damage, stopped, waiting, suspensions, unknown }: Status): string[] {
  const mode = contract?.mode === 'observe' ? paint('yellow', 'only observing') : paint('green', 'enforcing');
  const gate = contract ? `${mode} the contract ${contract.id}, since ${showTime(contract.time)}` : undefined;
  const waits = [
    waiting.actions > 0 && counted(waiting.actions, 'action'),
    waiting.plans > 0 && counted(waiting.plans, 'plan'),
    waiting.changes > 0 && counted(waiting.changes, 'proposed contract'),
  ].filter(Boolean);
  const suspended = suspensions.latest.map(
    (order) => `${order.subject.type} ${brief(order.subject.id, 64)} ${drawOrder(order)}`,
  );
  const unsettled = unknown.latest.map(({ id, tool, time }) => `${id} ${showName(tool, 'tool')} at ${showTime(time)}`);
  const fields: [string, string[]][] = [
    ['gate', [gate ?? 'no contract is in force, so actions are only recorded']],
    [
      'damaged',
      damage ? [`${paint(['bold', 'red'], 'yes')}, so nothing is admitted. ${safe(damage)}`, WHAT_TO_RUN] : [],
    ],
    ['stopped', [stopped ? `${paint(['bold', 'red'], 'yes')}, ${drawOrder(stopped)}` : 'no']],
    ['waiting', [waits.length > 0 ? `${waits.join(' and ')}: see \`custody approvals\`` : 'nothing']],
    ['suspended', withRest(suspended, suspensions.count)],
    ['unknown', withRest(unsettled, unknown.count)],
  ];
  return fields.flatMap(([label, lines]) => lines.map((line, at) => paint('dim', (at ? '' : label).padEnd(11)) + line));
}

function drawOrder({ time, by, cause, reason }: NonNullable<Status['stopped']>): string {
  const who = by === undefined ? '' : ` by ${showName(by, 'person')}`;
  return `at ${showTime(time)}${who}${cause ? `, for the action ${cause}` : ''}${reason ? `: ${brief(reason, 80)}` : ''}`;
}

function withRest(lines: string[], count: number): string[] {
  if (count === 0) return ['nothing'];
  return count > lines.length ? [...lines, `and ${count - lines.length} more`] : lines;
}

async function printVerdicts({ since, verdicts, tools }: Status): Promise<void> {
  const { allowed, held, denied, reviewShare } = verdicts;
  if (reviewShare === null) return print(`The gate has judged no action since ${showTime(since)}.`);
  await printTable(
    ['TOOL', 'ALLOWED', 'HELD', 'DENIED', 'TO A PERSON'],
    tools.map((row) => [
      showName(row.tool ?? '(undeclared)', 'tool'),
      ...[row.allowed, row.held, row.denied].map(String),
      percent(row.reviewShare),
    ]),
  );
  const judged = counted(allowed + held + denied, 'action');
  const share = paint('bold', percent(reviewShare));
  print(`\n${share} went to a person: ${held} of ${judged} since ${showTime(since)}. Teams aim for about 8 to 12%.`);
}
