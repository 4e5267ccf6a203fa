import { type Command, InvalidArgumentError } from 'commander';
import { newId } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { parseJson } from '../../model/json-text.js';
import { disputeField } from '../../operations/blame.js';
import { ask } from '../access/transport.js';
import { optionsOf } from '../options.js';
import { answer, brief, safe } from '../output.js';
import { type Acting, asOption, reasonOption } from '../shared/acting.js';

export function define(program: Command): void {
  const command = program
    .command('dispute')
    .description('mark one field of an output as wrong, for blame to start from')
    .argument(
      '<id>',
      "a reply, handoff, decision or tool call, the delegation that led to an output, or a workflow's run",
    )
    .requiredOption('--field <path>', 'the field that is wrong, such as lines.0.amount, or . for the whole value')
    .option('--value <json>', 'the right value as JSON, if you know it', json)
    .addOption(asOption())
    .addOption(reasonOption());
  command.action(async (step: string) => {
    const options = optionsOf<Acting & { field: string; value?: { given: Json } }>(command);
    const { field, value, reason, as } = options;
    const recorded = await ask(options, 'write', disputeField, {
      id: newId(),
      step,
      field,
      value: value?.given,
      reason,
      as,
    });
    const shown = (one: unknown): string => brief(JSON.stringify(one), 60);
    const should = value ? `should have been ${shown(value.given)}` : 'is wrong';
    const words = `Recorded that ${safe(recorded.field)}, ${shown(recorded.wrong)}, ${should}.`;
    answer(options, recorded, `${words}\nFind the cause with \`custody blame ${recorded.run}\`.`);
  });
}

/** Boxed, since Commander turns a parsed `null` into an empty text. */
function json(text: string): { given: Json } {
  try {
    return { given: parseJson(text) };
  } catch {
    throw new InvalidArgumentError(`Give JSON. Text goes in double quotes, as in '"12.50"'.`);
  }
}
