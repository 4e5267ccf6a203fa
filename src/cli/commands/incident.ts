import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { DEFAULT_CONTRACT } from '../../client/embedded.js';
import { compileContract } from '../../contract/compile.js';
import { readContractFile } from '../../contract/read-file.js';
import { incidentOf } from '../../investigate/incident/incident.js';
import type { Incident } from '../../investigate/incident/report.js';
import { backtestIncident, getIncident } from '../../operations/forensics.js';
import { drawIncident } from '../draw-incident.js';
import { type GlobalOptions, groups, optionsOf, withLedger } from '../options.js';
import { answer } from '../output.js';
import { PATIENT_MS, withTransport } from '../transport.js';

export function define(program: Command): void {
  const command = program
    .command('incident')
    .description('reconstruct a harmful call: its cause, agents and data, and where --contract would have stopped it')
    .helpGroup(groups.record)
    .argument('<id>', "the action: Custody's id, a unique prefix of it, or the source's span or call id");
  command.action(async (id: string) => {
    const options = optionsOf(command);
    // A viewer may not send a server a contract, so there one must be asked for.
    const path = options.contract ?? (!options.server && existsSync(DEFAULT_CONTRACT) ? DEFAULT_CONTRACT : undefined);
    const incident = await reconstruct(options, id, path);
    answer(options, incident, drawIncident(incident, path).join('\n'));
  });
}

async function reconstruct(options: GlobalOptions, id: string, path: string | undefined): Promise<Incident> {
  const source = path === undefined ? undefined : await readContractFile(path);
  if (source && !options.server)
    return withLedger(options, 'read', (ledger) => incidentOf(ledger, id, compileContract(source)));
  return withTransport(options, { access: 'read', timeoutMs: PATIENT_MS }, (transport) =>
    source ? transport.call(backtestIncident, { id, ...source }) : transport.call(getIncident, { id }),
  );
}
