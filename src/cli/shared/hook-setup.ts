import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { HostName } from '../../adapters/hooks/hook.js';
import { hookSettings, SETTINGS_FILES } from '../../adapters/hooks/settings.js';
import { hookContract } from '../../adapters/hooks/starter.js';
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
  const written = await writeContract(host, contractOf(options) ?? DEFAULT_FILES.yaml, data);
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
    written.length > 0
      ? `Wrote ${written.join(' and ')}.`
      : `The contract was left as it is. It must declare the agent ${host}, its sub-agents and their tools.`,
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

/** Gives the files that it wrote. */
async function writeContract(host: HostName, contract: string, data: string): Promise<string[]> {
  if (existsSync(contract)) return [];
  const files = newContractFiles(contract);
  await writeContractFiles(files, hookContract(host, [resolve(contract), data]));
  return [files.contract, files.policies];
}
