import type { Command } from 'commander';
import type { Transport } from '../../operations/operation.js';
import { getWorkflow, listWorkflows } from '../../operations/workflows.js';
import { drawWorkflow, showState } from '../draw-plan.js';
import { showName } from '../draw-step.js';
import { type GlobalOptions, groups, optionsOf, positiveInteger } from '../options.js';
import { answer, print, printJson, safe } from '../output.js';
import { printTable } from '../table.js';
import { showTime } from '../time.js';
import { withTransport } from '../transport.js';

interface Filter {
  readonly workflow?: string;
  readonly unfinished?: boolean;
  readonly limit: number;
}

export function define(program: Command): void {
  const command = program
    .command('plans')
    .description("list the runs that follow a plan, or show one run's plans and steps")
    .helpGroup(groups.record)
    .argument('[id]', "a run's or a plan's")
    .option('--workflow <name>', 'of this workflow')
    .option('--unfinished', 'that have not ended')
    .option('--limit <count>', 'only the latest so many', positiveInteger, 100);
  command.action((run: string | undefined) => {
    const options = optionsOf<Filter>(command);
    return withTransport(options, { access: 'read' }, async (transport) => {
      if (run === undefined) return list(transport, options);
      const record = await transport.call(getWorkflow, { run });
      answer(options, record, drawWorkflow(record).join('\n'));
    });
  });
}

async function list(
  transport: Transport,
  { json, workflow, unfinished, limit }: GlobalOptions & Filter,
): Promise<void> {
  const { runs } = await transport.call(listWorkflows, {
    workflow,
    limit,
    only: unfinished ? 'unfinished' : undefined,
  });
  runs.reverse();
  if (json) return runs.forEach(printJson);
  const rows = runs.map(({ run, time, person, workflow, state, waitingFor }) => [
    ...[run, showTime(time), showName(person, 'person'), safe(workflow), showState(state)],
    [...new Set(waitingFor.map(({ type }) => type))].join(', '),
  ]);
  if ((await printTable(['RUN', 'TIME', 'PERSON', 'WORKFLOW', 'STATE', 'WAITS FOR'], rows)) === 0)
    print('No runs match.');
}
