import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { formatVerifierKey, parseVerifierKey } from '../../src/proof/note.js';
import { serveWitness } from '../../src/server/witness.js';
import { Sqlite } from '../../src/sqlite/addon.js';
import { useWitnesses } from '../../src/watch/ledger-findings.js';
import { listFindings } from '../../src/watch/listing.js';
import { addressesOf } from '../../src/witness/address.js';
import { WitnessMemory } from '../../src/witness/memory.js';
import { Witness } from '../../src/witness/witness.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite, type Location } from '../support/stores.js';

/** A real witness on loopback, which follows the ledgers with these keys. */
export async function startWitness(keys: string[], { name = 'one.example', data = scratch(), port = 0 } = {}) {
  const memory = WitnessMemory.open(data, { create: true, name });
  const follow = (key) => new Witness(memory).follow(parseVerifierKey(key));
  keys.forEach(follow);
  const warnings: string[] = [];
  const listener = await serveWitness(memory, { host: '127.0.0.1', port }, (message) => warnings.push(message));
  let closing;
  const stop = () => {
    closing ??= listener.close().then(() => memory.close());
    return closing;
  };
  onTestFinished(stop);
  return { name, data, url: listener.url, key: formatVerifierKey(memory.key), memory, follow, warnings, stop };
}

/** Has the ledger submit to these witnesses, in place of any before. */
export function seat(ledger, ...witnesses) {
  const warnings: string[] = [];
  const panel = useWitnesses(ledger, addressesOf(witnesses), (message) => warnings.push(message));
  onTestFinished(() => panel.close());
  return { submit: () => panel.submit(), warnings };
}

/** A copy of a SQLite ledger with its keys. */
export async function backupOf({ data }: Location) {
  const copy = await freshSqlite();
  cpSync(join(data, 'keys'), join(copy.data, 'keys'), { recursive: true });
  const database = new Sqlite(join(data, 'custody.sqlite'));
  await database.backup(join(copy.data, 'custody.sqlite')).finally(() => database.close());
  return copy;
}

export async function findingsIn(ledger) {
  const findings = [];
  for await (const finding of listFindings(ledger, {})) findings.push(finding);
  return findings;
}

export const sizeOf = (checkpoint) => Number(checkpoint.split('\n')[1]);

export const patiently = { timeout: 60_000, interval: 50 };
