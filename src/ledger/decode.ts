import type { Entry, Payloads } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import { commitment } from '../proof/commitment.js';
import type { EntryRow, Tables } from '../store/tables.js';

export function tampered(what: string): CustodyError {
  return new CustodyError('tampered', `${what}. Run \`custody verify\` to see the damage.`);
}

export function decodeEntry({ seq, id, bytes }: EntryRow): Entry {
  try {
    const entry: Entry = JSON.parse(bytes);
    if (entry.seq === seq && entry.id === id) return entry;
  } catch {
    // Reported below, as any other row that is not what was written.
  }
  throw tampered(`Entry ${seq} is damaged`);
}

/** The surviving payloads of each entry, by its position. Each is checked against the entry's commitment. */
export async function readPayloads(
  tables: Tables,
  entries: readonly Entry[],
  names?: readonly string[],
): Promise<Map<number, Payloads>> {
  const holds = ({ payloads }: Entry): boolean => !!payloads && (!names || names.some((name) => name in payloads));
  const commitments = new Map(entries.filter(holds).map((entry) => [entry.seq, entry.payloads]));
  const found = new Map<number, Record<string, Json>>();
  if (commitments.size === 0) return found;
  for (const { seq, name, salt, bytes } of await tables.payloadsAt([...commitments.keys()], names)) {
    if (commitment(salt, bytes) !== commitments.get(seq)?.[name]) {
      throw tampered(`The payload "${name}" of entry ${seq} is not what was recorded`);
    }
    found.set(seq, { ...found.get(seq), [name]: JSON.parse(new TextDecoder().decode(bytes)) });
  }
  return found;
}
