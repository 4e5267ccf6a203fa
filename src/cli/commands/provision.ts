import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import type { Provisioned } from '../../store/roles.js';
import { optionsOf } from '../options.js';
import { answer } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('provision')
    .description("set up or upgrade PostgreSQL's schema, with roles that cannot change entries; run it as the owner")
    .option('--service-role <name>', 'reads and appends, for servers and committers', 'custody_service')
    .option('--erasure-role <name>', 'may also remove payloads and rebuild the index', 'custody_erasure');
  command.action(async () => {
    const options = optionsOf<{ serviceRole: string; erasureRole: string }>(command);
    const { database, serviceRole: service, erasureRole: erasure } = options;
    if (!database) {
      throw new CustodyError(
        'invalid-input',
        "Give --database, with the URL of the database's owner. SQLite has no roles.",
      );
    }
    const { provision } = await import('../../store/roles.js');
    const [{ storeHooks }, { indexes }] = await Promise.all([
      import('../../ledger/store-hooks.js'),
      import('../../operations/open-ledger.js'),
    ]);
    const provisioned = await provision(database, { service, erasure }, storeHooks(options.data, indexes));
    answer(options, provisioned, inWords(provisioned));
  });
}

function inWords({ owner, schema, version, service, erasure, created }: Provisioned): string {
  const width = Math.max(owner.length, service.length, erasure.length);
  return [
    `The schema "${schema}" is at version ${version}.`,
    `  ${owner.padEnd(width)}  changes the schema. Keep it off the servers.`,
    `  ${service.padEnd(width)}  reads and appends. Give it to servers and committers.`,
    `  ${erasure.padEnd(width)}  also removes payloads and rebuilds the index.`,
    ...created.map((role) => `${role} is new, and has no password. To set one, in psql: \\password "${role}"`),
  ].join('\n');
}
