import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { Archiver } from '../../src/archive/archiver.js';
import { custody, lines } from '../support/cli.js';

export async function archive(ledger, { bucket }) {
  await ledger.checkpoint();
  return new Archiver(ledger, bucket).copy();
}

export async function verifyAgainst(location, { env }, ...args: string[]) {
  const { status, stdout, stderr } = await custody({ ...location, env }, 'verify', '--json', ...args);
  return { status, stderr, ...lines(stdout)[0] };
}

/** The entries in every version of every object, in the order of their keys. */
export async function archivedEntries(place, tenant?: string) {
  return (await place.texts(tenant)).flatMap((text) => text.split('\n').slice(1, -1));
}

export function withKeysOf(from, to) {
  cpSync(join(from.data, 'keys'), join(to.data, 'keys'), { recursive: true });
  return to;
}
