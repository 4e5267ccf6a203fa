import { CustodyError } from '../model/errors.js';
import type { Tenants } from './tenants.js';

// Anyone may ask, so no answer names a tenant or quotes the store.
const NO_ANSWER = "The store does not answer. The server's log says why.";
const NO_ROOM = 'The store cannot be written to. Its disk is full, failing or read-only.';
const DAMAGED = "A ledger is damaged, and admits nothing. The server's log says which, and what to run.";

/** Throws unless the server can admit calls. With `exclude=damage`, one tenant's damage leaves it ready for the rest. */
export async function requireReady(tenants: Tenants, exclude: string | undefined): Promise<void> {
  if (exclude !== undefined && exclude !== 'damage') {
    throw new CustodyError('invalid-input', 'The only check that can be excluded is "damage".');
  }
  const reason = await whyNotReady(tenants, exclude === undefined).catch(() => NO_ANSWER);
  if (reason !== undefined) throw new CustodyError('unavailable', reason);
}

async function whyNotReady(tenants: Tenants, mindsDamage: boolean): Promise<string | undefined> {
  const names = await tenants.names();
  if (!(await tenants.hasRoom())) return NO_ROOM;
  if (!mindsDamage) return undefined;
  const isDamaged = (tenant: string): Promise<boolean> =>
    tenants.host(tenant).then(
      ({ ledger }) => ledger.damageStop.reason !== undefined,
      (error: unknown) => error instanceof CustodyError && error.code === 'tampered',
    );
  return (await Promise.all(names.map(isDamaged))).includes(true) ? DAMAGED : undefined;
}
