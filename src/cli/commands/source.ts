import type { Command } from 'commander';
import { reviseSource } from '../../operations/memory.js';
import { ask } from '../access/transport.js';
import { showName } from '../draw/step.js';
import { printTable } from '../draw/table.js';
import { optionsOf } from '../options.js';
import { answer, brief, counted } from '../output.js';
import { type Acting, asOption } from '../shared/acting.js';
import { showTime } from '../time.js';

export function define(program: Command): void {
  const source = program
    .command('source')
    .description('withdraw the facts that came from a document, and list the decisions that used them');
  const revise = source
    .command('revise')
    .description('record that a document has a new version, and withdraw the facts from any other')
    .argument('<document>', "the document's name, as facts give it in their source")
    .argument('<version>', 'its new version')
    .addOption(asOption());
  revise.action((document: string, version: string) => record(revise, document, version));
  const remove = source
    .command('delete')
    .description('record that a document was deleted, and withdraw its facts')
    .argument('<document>', "the document's name, as facts give it in their source")
    .addOption(asOption());
  remove.action((document: string) => record(remove, document, null));
}

async function record(command: Command, document: string, version: string | null): Promise<void> {
  const options = optionsOf<Acting>(command);
  const revised = await ask(options, 'write', reviseSource, { document, version, as: options.as });
  const { facts, decisions } = revised;
  const words = `Withdrew ${counted(facts.length, 'fact')}, used by ${counted(decisions.length, 'decision')}.`;
  answer(options, revised, words);
  if (options.json) return;
  await printTable(
    ['DECISION', 'TIME', 'RUN', 'AGENT', 'TYPE'],
    decisions.map(({ id, time, run, agent, type }) => [
      id,
      showTime(time),
      run ?? '',
      showName(agent, 'agent'),
      brief(type, 60),
    ]),
  );
}
