import type { Command } from 'commander';
import { getWorkflow, listWorkflows } from '../../operations/workflows.js';
import { ask } from '../access/transport.js';
import { drawWorkflow, showState } from '../draw/plan.js';
import { showName } from '../draw/step.js';
import { printList } from '../draw/table.js';
import { optionsOf, positiveInteger } from '../options.js';
import { answer, safe } from '../output.js';
import { showTime } from '../time.js';

export function define(program: Command): void {
  const command = program
    .command('plans')
    .description("list the runs that follow a plan, or show one run's plans and steps")
    .argument('[id]', 'the id of a run or a plan; without it, the runs are listed')
    .option('--workflow <name>', 'only the runs of this workflow')
    .option('--unfinished', 'only the runs that have not ended')
    .option('--limit <count>', 'how many of the latest to list', positiveInteger, 100);
  command.action(async (run: string | undefined) => {
    const options = optionsOf<{ workflow?: string; unfinished?: boolean; limit: number }>(command);
    if (run !== undefined) {
      const record = await ask(options, 'read', getWorkflow, { run });
      return answer(options, record, drawWorkflow(record).join('\n'));
    }
    const { workflow, limit } = options;
    const only = options.unfinished ? 'unfinished' : undefined;
    const { runs } = await ask(options, 'read', listWorkflows, { workflow, limit, only });
    await printList(options, runs.toReversed(), {
      headings: ['RUN', 'TIME', 'PERSON', 'WORKFLOW', 'STATE', 'WAITS FOR'],
      cells: ({ run, time, person, workflow, state, waitingFor }) => {
        const waits = [...new Set(waitingFor.map(({ type }) => type))].join(', ');
        return [run, showTime(time), showName(person, 'person'), safe(workflow), showState(state), waits];
      },
      none: 'No runs match.',
    });
  });
}
