import type { Command } from 'commander';
import { DEFAULT_CONTRACT } from '../../client/embedded.js';
import { localAuthor } from '../../client/local-author.js';
import { readContractFile } from '../../contract/read-file.js';
import { applyContract } from '../../operations/contract.js';
import { type Acting, ask, asOption } from '../access/transport.js';
import { drawDiff } from '../draw/proposal.js';
import { optionsOf } from '../options.js';
import { answer, safe } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('apply')
    .description('put the contract file in force, and show what changed')
    .addOption(asOption())
    .option('--check', 'only look for mistakes in the file; no ledger is needed');
  command.action(async () => {
    const options = optionsOf<Acting & { check?: boolean }>(command);
    const { contract: path = DEFAULT_CONTRACT, as } = options;
    const source = await readContractFile(path);
    if (options.check) return answer(options, { status: 'valid' }, safe(`${path} has no mistakes.`));

    const author = as === undefined ? localAuthor() : undefined;
    const applied = await ask(options, 'create', applyContract, { ...source, as, author });
    const difference = applied.diff === '' ? [] : [...drawDiff(applied.diff), ''];
    answer(options, applied, [...difference, safe(whatFollows(path, applied))].join('\n'));
  });
}

function whatFollows(path: string, { status, id }: { status: string; id: string }): string {
  if (status === 'proposed') {
    return `Proposed, and not yet in force. A second signer must run \`custody approve ${id} --as PERSON\`.`;
  }
  return `${path} is ${status === 'applied' ? 'now' : 'already'} in force, as the contract ${id}.`;
}
