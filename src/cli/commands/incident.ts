import type { Command } from 'commander';
import { readContractFile } from '../../contract/read-file.js';
import { messageOf } from '../../model/errors.js';
import { listFindings } from '../../operations/findings.js';
import { backtestIncident, getIncident } from '../../operations/forensics.js';
import { ask, LONG_READ, PATIENT_MS } from '../access/transport.js';
import { drawIncident } from '../draw/incident.js';
import { contractOf, type GlobalOptions, optionsOf } from '../options.js';
import { answer, complain } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('incident')
    .description('say what went wrong: the findings, the likely culprit, and where --contract would have stopped it')
    .argument('<id>', "a run, a call or a finding: Custody's id, a unique prefix, or the source's id");
  command.action(async (id: string) => {
    const options = optionsOf(command);
    // A viewer may not send a server a contract, so there one must be asked for.
    const path = options.server ? options.contract : contractOf(options);
    const contract = path === undefined ? undefined : await readContractFile(path);
    const inquire = () =>
      contract
        ? ask(options, LONG_READ, backtestIncident, { id, ...contract })
        : ask(options, LONG_READ, getIncident, { id });
    let incident = await inquire();
    if ('action' in incident && incident.action.basis === 'imported' && incident.run) {
      const found = await detectIn(options, incident.run);
      if (found > incident.findings.length) incident = await inquire();
    }
    answer(options, incident, drawIncident(incident, path).join('\n'));
  });
}

/** An import runs no detectors, so they may not have read this run. Gives the number of its findings. */
async function detectIn(options: GlobalOptions, run: string): Promise<number> {
  try {
    return (await ask(options, { access: 'write', timeoutMs: PATIENT_MS }, listFindings, { run })).findings.length;
  } catch (error) {
    // Whoever may only read the ledger still gets the rest of the answer.
    complain('warning', `Findings may be missing, since the detectors could not run. ${messageOf(error)}`);
    return 0;
  }
}
