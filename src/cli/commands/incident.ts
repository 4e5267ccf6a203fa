import type { Command } from 'commander';
import { readContractFile } from '../../contract/read-file.js';
import { backtestIncident, getIncident } from '../../operations/forensics.js';
import { ask, LONG_READ } from '../access/transport.js';
import { drawIncident } from '../draw/incident.js';
import { contractOf, optionsOf } from '../options.js';
import { answer } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('incident')
    .description('say what went wrong: the findings, the likely culprit, and where --contract would have stopped it')
    .argument('<id>', "a run, a call or a finding: Custody's id, a unique prefix, or the source's id");
  command.action(async (id: string) => {
    const options = optionsOf(command);
    // A viewer may not send a server a contract, so there one must be asked for.
    const path = options.server ? options.contract : contractOf(options);
    const incident =
      path === undefined
        ? await ask(options, LONG_READ, getIncident, { id })
        : await ask(options, LONG_READ, backtestIncident, { id, ...(await readContractFile(path)) });
    answer(options, incident, drawIncident(incident, path).join('\n'));
  });
}
