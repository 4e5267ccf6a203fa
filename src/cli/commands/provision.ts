import type { Command } from 'commander';
import { requireTenantName } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import type { Provisioned } from '../../store/roles.js';
import { optionsOf } from '../options.js';
import { answer } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('provision')
    .description("set up or upgrade PostgreSQL's schema, with roles that cannot change entries; run it as the owner")
    .option('--service-role <name>', 'the role for servers and committers, which reads and appends', 'custody_service')
    .option('--erasure-role <name>', 'the role that may also remove content and rebuild the index', 'custody_erasure')
    .option('--all-tenants', 'let the roles use every ledger, and not only that of --tenant');
  command.action(async () => {
    const options = optionsOf<{ serviceRole: string; erasureRole: string; allTenants?: boolean }>(command);
    const { database, serviceRole: service, erasureRole: erasure } = options;
    if (!database) {
      throw new CustodyError(
        'invalid-input',
        "Give --database, with the URL of the database's owner. SQLite has no roles.",
      );
    }
    // CUSTODY_TENANT may be set for other commands, and must not take tenants from the roles of a running server.
    const named = command.getOptionValueSourceWithGlobals('tenant') === 'cli' ? options.tenant : undefined;
    if (named !== undefined && options.allTenants) {
      throw new CustodyError('invalid-input', 'Give --tenant or --all-tenants, and not both.');
    }
    requireTenantName(options.tenant);
    const { ALL_TENANTS, provision } = await import('../../store/roles.js');
    const [{ storeHooks }, { indexes }] = await Promise.all([
      import('../../ledger/store-hooks.js'),
      import('../../operations/open-ledger.js'),
    ]);
    const roles = { service, erasure, tenant: options.allTenants ? ALL_TENANTS : named, defaultTenant: options.tenant };
    const provisioned = await provision(database, roles, storeHooks(options.data, indexes));
    answer(options, provisioned, inWords(provisioned, provisioned.tenant === ALL_TENANTS));
  });
}

function inWords(
  { owner, schema, version, service, erasure, tenant, created }: Provisioned,
  isShared: boolean,
): string {
  const width = Math.max(owner.length, service.length, erasure.length);
  return [
    `The schema "${schema}" is at version ${version}.`,
    `  ${owner.padEnd(width)}  changes the schema. Keep it off the servers.`,
    `  ${service.padEnd(width)}  reads and appends. Give it to servers and committers.`,
    `  ${erasure.padEnd(width)}  also removes payloads and rebuilds the index.`,
    isShared
      ? 'Both roles can use every tenant. To keep them to one, run this again with --tenant.'
      : `Both roles can use only the tenant "${tenant}". For a server of several tenants, run this again with --all-tenants.`,
    ...created.map((role) => `${role} is new, and has no password. To set one, in psql: \\password "${role}"`),
  ].join('\n');
}
