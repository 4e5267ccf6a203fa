import { randomBytes } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { json } from './cli.js';
import { type Location, sql } from './stores.js';

/** Two roles that last for one test and do not exist yet, and the location as each of them. */
export function newRoles(owner: Location) {
  const name = `t${randomBytes(6).toString('hex')}`;
  const names = { service: `${name}_service`, erasure: `${name}_erasure` };
  onTestFinished(async () => {
    for (const { rolname } of await sql(owner, 'SELECT rolname FROM pg_roles WHERE rolname LIKE ?', `${name}%`)) {
      await sql(owner, `DROP OWNED BY ${rolname}; DROP ROLE ${rolname}`);
    }
  });
  const as = (username) => ({ ...owner, database: Object.assign(new URL(owner.database), { username }).href });
  const provision = ['provision', '--service-role', names.service, '--erasure-role', names.erasure];
  return { names, provision, as, service: as(names.service), erasure: as(names.erasure) };
}

export async function provisioned(owner: Location, ...flags: string[]) {
  const roles = newRoles(owner);
  await json(owner, ...roles.provision, ...flags);
  return roles;
}
