import type { Command } from 'commander';
import type { z } from 'zod';
import { CustodyError } from '../../model/errors.js';
import type { Transport } from '../../operations/operation.js';
import type { revoke } from '../../operations/orders.js';
import { withTransport } from '../access/transport.js';
import { showName, showOutcome } from '../draw/step.js';
import { printTable } from '../draw/table.js';
import { type GlobalOptions, optionsOf } from '../options.js';
import { brief, counted, print, printJson, safe } from '../output.js';
import { showTime } from '../time.js';
import { type Acting, asOption, reasonOption } from './acting.js';

type Order = Acting & { readonly grant?: string; readonly agent?: string; readonly run?: string };
type Given = z.output<typeof revoke.output>;

interface Ordering<Own> {
  readonly name: string;
  readonly description: string;
  /** `options` holds those that the command added. */
  readonly give: (transport: Transport, order: Order, options: Own) => Promise<Given>;
  /** What to tell a person, of `subject` such as "the agent clerk". */
  readonly words: (subject: string, given: Given) => string;
}

/** A command that gives an order, for which the record keeps who and why. */
export function orderCommand(parent: Command, name: string, description: string): Command {
  return parent.command(name).description(description).addOption(reasonOption()).addOption(asOption());
}

/** What `revoke` and `suspend` share. */
export function defineOrder<Own>(program: Command, { name, description, give, words }: Ordering<Own>): Command {
  const command = orderCommand(program, name, description)
    .argument('[grant]', "the grant's id")
    .option('--agent <name>', `${name} this agent, under all its grants`)
    .option('--run <id>', `${name} this run`);
  return command.action(async (grant: string | undefined) => {
    const options = optionsOf<Order & Own>(command);
    const { agent, run, reason, as } = options;
    if ([grant, agent, run].filter((named) => named !== undefined).length !== 1) {
      throw new CustodyError('invalid-input', `Name one thing to ${name}: a grant's id, --agent NAME or --run ID.`);
    }
    const given = await withTransport(options, 'write', (transport) =>
      give(transport, { grant, agent, run, reason, as }, options),
    );
    await printOrder(options, given, words(`the ${given.subject.type} ${agent ?? given.subject.id}`, given));
  });
}

function drawQuarantine({ quarantined }: Given): string[] {
  if (!quarantined) return [];
  if (quarantined.length === 0) return ['It has no fact that still stands, so none was quarantined.'];
  return [`Quarantined ${counted(quarantined.length, 'fact')}, which no recall gives out any more.`];
}

export async function printOrder({ json }: GlobalOptions, given: Given, words: string): Promise<void> {
  if (json) return printJson(given);
  print([safe(words), ...drawQuarantine(given)].join('\n'));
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
