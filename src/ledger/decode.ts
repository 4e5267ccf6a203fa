import type { Entry, Payloads } from '../model/entry.js';
import { DamageError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import { commitment } from '../proof/commitment.js';
import { checksumOf, type EntryRow, type PayloadRow, type Tables } from '../store/tables.js';

const text = new TextDecoder();

export function tampered(what: string): DamageError {
  return new DamageError(what);
}

export function decodeEntry({ seq, id, checksum, bytes }: EntryRow): Entry {
  try {
    const entry: Entry = JSON.parse(bytes);
    if (entry.seq === seq && entry.id === id && (checksum === undefined || checksum === checksumOf(bytes)))
      return entry;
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
  const bySeq = new Map(entries.filter(holds).map((entry) => [entry.seq, entry]));
  const found = new Map<number, Payloads>();
  if (bySeq.size === 0) return found;
  for (const row of await tables.payloadsAt([...bySeq.keys()], names)) {
    found.set(row.seq, Object.assign(found.get(row.seq) ?? {}, { [row.name]: decodePayload(bySeq.get(row.seq), row) }));
  }
  return found;
}

export function decodePayload(entry: Entry | undefined, row: PayloadRow): Json {
  requireCommitted(entry, row);
  return JSON.parse(text.decode(row.bytes));
}

export function requireCommitted(entry: Entry | undefined, { seq, name, salt, bytes }: PayloadRow): void {
  if (commitment(salt, bytes) === entry?.payloads?.[name]) return;
  // A row that does not open stands for any payload that was asked for, even one that the entry never had.
  const what = entry?.payloads?.[name] === undefined ? 'The content' : `The payload "${name}"`;
  const step = entry?.run ?? entry?.parent;
  throw tampered(`${what} of entry ${seq} is not what was recorded${step ? `, in the run of ${step}` : ''}`);
}
