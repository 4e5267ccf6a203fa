import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import type { z } from 'zod';
import { localAuthor } from '../../authority/local-author.js';
import { compileContract } from '../../contract/compile.js';
import type { Contract } from '../../contract/contract.js';
import { readContractFile } from '../../contract/read-file.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { applyContract } from '../../operations/contract.js';
import { shown } from '../../steps/shown.js';
import { withTransport } from '../access/transport.js';
import { drawDiff } from '../draw/proposal.js';
import { showName } from '../draw/step.js';
import { contractOf, optionsOf } from '../options.js';
import { answer, brief, complain, counted, print, safe } from '../output.js';
import { type Acting, asOption } from '../shared/acting.js';
import { asksFirst, type Careful, confirm, withCare } from '../shared/confirming.js';

export function define(program: Command): void {
  const command = program
    .command('apply')
    .description('put the contract file in force, and show what changed')
    .addOption(asOption())
    .option('--check', 'only look for mistakes in the contract file; no ledger is needed');
  withCare(command).action(async () => {
    const options = optionsOf<Acting & Careful & { check?: boolean }>(command);
    const { as } = options;
    const path = contractOf(options) ?? DEFAULT_FILES.yaml;
    const source = await readContractFile(path);
    const barred = unpermittedTools(compileContract(source));
    for (const tool of barred) complain('warning', `No permit can match "${tool}", so its every call is denied.`);
    const beside = join(dirname(path), DEFAULT_FILES.policies);
    const isUnused = source.policies === undefined && existsSync(beside);
    if (isUnused) {
      complain('warning', `${beside} is not in force. Add "policies: ${DEFAULT_FILES.policies}" to ${path}.`);
    }
    const verdict = `${path} has no ${barred.length > 0 || isUnused ? 'other ' : ''}mistakes.`;
    if (options.check) return answer(options, { status: 'valid' }, safe(verdict));

    const author = as === undefined ? localAuthor() : undefined;
    const applied = await withTransport(options, options.dryRun ? 'write' : 'create', async (transport) => {
      const change = { ...source, as, author };
      const preview = await transport.call(applyContract, { ...change, dryRun: true });
      if (!options.json) for (const line of drawChange(preview)) print(line);
      if (options.dryRun) return preview;
      if (preview.denies.length > 0 && asksFirst(options)) await confirm('Change the contract, and deny them?');
      const done = await transport.call(applyContract, change);
      const since = done.denies.filter(({ id }) => !preview.denies.some((listed) => listed.id === id));
      if (!options.json) for (const line of drawDenied(since, 'more action')) print(line);
      return done;
    });
    answer(options, applied, safe(whatFollows(path, applied)));
  });
}

/** Tools that an agent holds in vain. That may be meant, for a time, so it does not stop the change. */
function unpermittedTools({ agents, policies }: Contract): string[] {
  return [...new Set([...agents.values()].flatMap(({ tools }) => tools))].filter((tool) => !policies.canPermit(tool));
}

type Applied = z.output<typeof applyContract.output>;

function drawChange({ diff, denies }: Applied): string[] {
  return [...(diff === '' ? [] : [...drawDiff(diff), '']), ...drawDenied(denies, 'waiting action')];
}

function drawDenied(denies: Applied['denies'], noun: string): string[] {
  if (denies.length === 0) return [];
  const lines = denies.map((step) => {
    const asker = `${showName(step.agent, 'agent')} for ${showName(step.person, 'person')}`;
    const signed = counted(step.approvals?.length ?? 0, 'signature');
    return `  ${step.id}  ${showName(step.tool, 'tool')} ${brief(shown(step, 'arguments') ?? '', 48)}  ${asker}, with ${signed}`;
  });
  return [`This change denies ${counted(denies.length, noun)}, which must then be proposed again:`, ...lines, ''];
}

function whatFollows(path: string, { status, id }: Applied): string {
  if (status === 'differs') return 'Nothing was changed.';
  if (status === 'proposed') {
    return `Proposed, and not yet in force. A second signer must run \`custody approve ${id} --as PERSON\`.`;
  }
  return `${path} is ${status === 'applied' ? 'now' : 'already'} in force, as the contract ${id}.`;
}
