import type { Command } from 'commander';
import type { z } from 'zod';
import { CustodyError } from '../model/errors.js';
import type { Transport } from '../sdk/operation.js';
import type { revoke } from '../sdk/operations/orders.js';
import { type Acting, asOption, reasonOption, withActing } from './acting.js';
import { showName, showOutcome } from './draw-step.js';
import { type GlobalOptions, groups, optionsOf } from './options.js';
import { brief, counted, print, printJson, safe } from './output.js';
import { printTable } from './table.js';
import { showTime } from './time.js';

type Order = Acting & { readonly grant?: string; readonly agent?: string; readonly run?: string };
type Given = z.output<typeof revoke.output>;

interface Ordering {
  readonly name: string;
  readonly description: string;
  readonly give: (transport: Transport, order: Order) => Promise<Given>;
  /** What to tell a person, of `subject` such as "the agent clerk". */
  readonly words: (subject: string, given: Given) => string;
}

/** A command that gives an order, for which the record keeps who and why. */
export function orderCommand(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .helpGroup(groups.govern)
    .addOption(reasonOption())
    .addOption(asOption());
}

/** What `revoke` and `suspend` share. */
export function defineOrder(program: Command, { name, description, give, words }: Ordering): void {
  const command = orderCommand(program, name, description)
    .argument('[grant]', "the grant's id")
    .option('--agent <name>', 'this agent, in every grant')
    .option('--run <id>', 'this run');
  command.action(async (grant: string | undefined) => {
    const options = optionsOf<Order>(command);
    const { agent, run, reason, as } = options;
    if ([grant, agent, run].filter((named) => named !== undefined).length !== 1) {
      throw new CustodyError('invalid-input', `Name one thing to ${name}: a grant's id, --agent NAME or --run ID.`);
    }
    const given = await withActing(options, 'write', (transport) => give(transport, { grant, agent, run, reason, as }));
    await printOrder(options, given, words(`the ${given.subject.type} ${agent ?? given.subject.id}`, given));
  });
}

export async function printOrder({ json }: GlobalOptions, given: Given, words: string): Promise<void> {
  if (json) return printJson(given);
  print(safe(words));
  const { dispatched } = given;
  if (dispatched.length === 0) return;
  print(`\nAlready dispatched, and beyond recall: ${counted(dispatched.length, 'action')}.`);
  await printTable(
    ['ACTION', 'TIME', 'AGENT', 'TOOL', 'OUTCOME', 'ARGUMENTS'],
    dispatched.map((step) => [
      step.id,
      showTime(step.admitted ?? step.time),
      showName(step.agent, 'agent'),
      showName(step.tool, 'tool'),
      showOutcome(step.outcome),
      brief(step.arguments ?? '', 48),
    ]),
  );
}
