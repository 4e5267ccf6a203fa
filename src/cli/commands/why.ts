import type { Command } from 'commander';
import { why } from '../../investigate/why.js';
import type { Explanation } from '../../origins/origin.js';
import { drawExplanation } from '../draw-origins.js';
import { groups, optionsOf, withLedger } from '../options.js';
import { print, printJson } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('why')
    .description('trace a step back to its trigger, and its arguments to their origins')
    .helpGroup(groups.record)
    .argument('<id...>', "Custody's id, a unique prefix of it, or the source's span or call id");
  command.action(async (ids: string[]) => {
    const options = optionsOf(command);
    const show = async (explain: (id: string) => Promise<Explanation>): Promise<void> => {
      for (const [at, id] of ids.entries()) {
        const explanation = await explain(id);
        if (options.json) printJson(explanation);
        else print([...(at > 0 ? [''] : []), ...drawExplanation(explanation)].join('\n'));
      }
    };
    if (options.server) await show((await import('../remote-questions.js')).explainer(options.server));
    else await withLedger(options, 'read', (ledger) => show((id) => why(ledger, id)));
  });
}
