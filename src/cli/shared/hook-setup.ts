import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withHandsOff } from '../../adapters/hooks/existing-contract.js';
import type { HostName } from '../../adapters/hooks/hook.js';
import { hookSettings, SETTINGS_FILES } from '../../adapters/hooks/settings.js';
import { hookContract } from '../../adapters/hooks/starter.js';
import { compileNewContract } from '../../contract/compile.js';
import { handsOffRules } from '../../contract/hands-off.js';
import { policiesPathOf, readContractFile } from '../../contract/read-file.js';
import { DEFAULT_FILES } from '../../contract/source.js';
import { CustodyError } from '../../model/errors.js';
import { DEFAULT_DATA, findData } from '../../operations/project.js';
import { contractOf, type GlobalOptions } from '../options.js';
import { print, printJson, safe, shellWord } from '../output.js';
import { newContractFiles, writeContractFiles } from './contract-files.js';

/** Standard output gets the settings alone, so that a shell can save them. */
export async function setUpHook(host: HostName, options: GlobalOptions): Promise<void> {
  const { server, tenant, json } = options;
  if (options.database && !server) {
    throw new CustodyError('invalid-input', "The agent could read the database's password. Give its hook --server.");
  }
  const data = resolve(options.data === DEFAULT_DATA ? findData() : options.data);
  const report = await writeContract(host, contractOf(options) ?? DEFAULT_FILES.yaml, data);
  // The agent can change its working folder, and the host's PATH may have no `custody`.
  const main = fileURLToPath(new URL('../main.js', import.meta.url));
  const ledger = server ? ['--server', server] : ['--data', data, '--tenant', tenant];
  const settings = hookSettings(host, [process.execPath, main, 'hook', host, ...ledger].map(shellWord).join(' '));
  if (json) return printJson(settings);
  print(JSON.stringify(settings, null, 2));

  const codexSteps = [
    'In Codex, trust the hooks with /hooks: it skips them until then. Codex shows no hook what is typed into a',
    'running command, so put `unified_exec_tty = false` under [features] in its config.toml.',
  ];
  const lines = [
    ...report,
    `Put these settings in ${SETTINGS_FILES[host]}. Then:`,
    '',
    '  custody apply',
    '  custody person add alice',
    `  custody grant ${host} --for alice`,
    ...(server ? ['  custody serve'] : []),
    `  CUSTODY_TOKEN=TOKEN ${host === 'codex' ? 'codex' : 'claude'}`,
    ...(host === 'codex' ? ['', ...codexSteps] : []),
  ];
  process.stderr.write(`${lines.map(safe).join('\n')}\n`);
}

/** Says what it did. */
async function writeContract(host: HostName, contract: string, data: string): Promise<string[]> {
  if (existsSync(contract)) return amendContract(host, contract, data);
  const files = newContractFiles(contract);
  await writeContractFiles(files, hookContract(host, [resolve(contract), data]));
  return [`Wrote ${files.contract} and ${files.policies}.`];
}

async function amendContract(host: HostName, contract: string, data: string): Promise<string[]> {
  const before = await readContractFile(contract);
  const named = policiesPathOf(contract, before.yaml);
  const policies = named ?? join(dirname(contract), DEFAULT_FILES.policies);
  if (named === undefined && existsSync(policies)) {
    const message = `${contract} does not name ${policies}, so nothing was written. Name it under "policies", or move it.`;
    throw new CustodyError('invalid-input', message);
  }
  const after = withHandsOff(before, handsOffRules(host, [resolve(contract), resolve(policies), data]));
  const { agents } = compileNewContract(after, { yaml: contract, policies });
  if (after.yaml !== before.yaml) await writeFile(contract, after.yaml);
  if (after.policies !== before.policies) await writeFile(policies, after.policies ?? '');
  const isAmended = after.yaml !== before.yaml || after.policies !== before.policies;
  return [
    isAmended
      ? `Added to ${contract} and ${policies} what keeps the agent away from Custody's own files and commands. It counts once you apply it.`
      : `${contract} needs no change for the tools that it declares.`,
    agents.has(host)
      ? 'A tool that it does not declare is denied. Run this command again after you add one, so that it is covered too.'
      : `Declare in it the agent ${host}, its sub-agents and their tools, and then run this command again.`,
  ];
}
