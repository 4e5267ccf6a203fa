// Stored content is encrypted, so a test that looks for it, or damages it, goes through the ledger's keys.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { storeHooks } from '../../src/ledger/store-hooks.js';
import { ContentCipher } from '../../src/store/cipher.js';
import { openPayloads, sealPayloads } from '../../src/store/sealed-payloads.js';
import { keyOf } from '../../src/store/sqlite-sql.js';
import { checksumOf } from '../../src/store/tables.js';
import { postgresPrograms } from './postgres-server.js';
import { type Location, sql } from './stores.js';

async function ciphersOf(location: Location) {
  const { contentKeyOf } = storeHooks(location.data, []);
  const firsts = await sql(location, 'SELECT tenant, bytes FROM entries WHERE seq = 0');
  return new Map(firsts.map(({ tenant, bytes }) => [tenant, new ContentCipher(contentKeyOf(bytes))]));
}

/** Each row of the table `payloads`, with the payloads that it holds. */
async function openedRows(location: Location) {
  const ciphers = await ciphersOf(location);
  const rows = await sql(location, 'SELECT tenant, seq, part, names, sealed FROM payloads ORDER BY tenant, seq, part');
  return rows.map((stored) => {
    const [row, cipher] = [{ ...stored, seq: Number(stored.seq) }, ciphers.get(stored.tenant)];
    return { ...row, cipher, payloads: openPayloads(cipher, row) };
  });
}

/** Every stored payload, decrypted, as `{seq, name, salt, bytes}`. */
export async function storedPayloads(location: Location) {
  return (await openedRows(location)).flatMap(({ payloads }) => payloads);
}

/** As someone with the keys could: `change` gives the payload that is to be stored, or nothing to drop it. */
export async function rewritePayloads(location: Location, change) {
  for (const { tenant, seq, part, cipher, payloads } of await openedRows(location)) {
    const changed = payloads.map(change);
    if (changed.every((payload, at) => payload === payloads[at])) continue;
    const [row] = sealPayloads(cipher, changed.filter(Boolean));
    if (row && row.part !== part) throw new Error('The changed payload belongs in another row.');
    const where = `WHERE tenant = ${tenant} AND seq = ${seq} AND part = ${part}`;
    if (row) await sql(location, `UPDATE payloads SET names = ?, sealed = ? ${where}`, row.names, row.sealed);
    else await sql(location, `DELETE FROM payloads ${where}`);
  }
}

export const dropPayloads = (location: Location, isDropped) =>
  rewritePayloads(location, (payload) => (isDropped(payload) ? undefined : payload));

/** Adds a row to `entries` behind Custody's back. */
export function plantEntry(location: Location, { tenant = 1, seq, id, bytes }) {
  const [columns, place] = location.database ? ['tenant, seq', '?, ?'] : ['key', keyOf('?', '?')];
  const statement = `INSERT INTO entries (${columns}, id, checksum, bytes) VALUES (${place}, ?, ?, ?)`;
  return sql(location, statement, tenant, seq, id, checksumOf(bytes), bytes);
}

/**
 * The bytes of the data folder's files, and a dump of the database. Another process reads the files, since closing one
 * here would drop this process's SQLite locks.
 */
function bytesOf({ data, database }: Location) {
  const big = { maxBuffer: 2 ** 30 };
  const files = execFileSync('find', [data, '-type', 'f', '-exec', 'cat', '{}', '+'], big);
  if (!database) return [files];
  const url = new URL(database);
  const schema = url.searchParams.get('options')?.split('=')[1] ?? 'public';
  url.search = '';
  return [files, execFileSync(join(postgresPrograms(), 'pg_dump'), ['--schema', schema, url.href], big)];
}

// A dump spells bytes in hex.
const shows = (stores, text) =>
  stores.some((bytes) => bytes.includes(text) || bytes.includes(Buffer.from(text).toString('hex')));

/** Those of the texts that someone without the keys can read in the data folder or in a dump of the database. */
export function inClear(location: Location, texts: string[]) {
  const stores = bytesOf(location);
  return texts.filter((text) => shows(stores, text));
}

/** For each data folder, the texts that were ever found there, and the sealed rows that held them. */
const sightings = new Map<string, Map<string, Set<string>>>();

/**
 * Those of the texts that someone with the keys could recover: from clear text, from a row, or from what a deleted row
 * left in the files. Such remains are known by the rows that an earlier call saw, so ask before erasing as well as after.
 */
export async function tracesOf(location: Location, texts: string[]) {
  const seen = sightings.get(location.data) ?? new Map<string, Set<string>>();
  sightings.set(location.data, seen);
  const [rows, stores] = [await openedRows(location), bytesOf(location)];
  const found = new Set(texts.filter((text) => shows(stores, text)));
  for (const text of texts) {
    const holders = rows.filter(({ payloads }) => payloads.some(({ bytes }) => Buffer.from(bytes).includes(text)));
    if (holders.length > 0) found.add(text);
    if (!found.has(text) && !seen.has(text)) throw new Error(`"${text}" was never seen, so its absence shows nothing.`);
    const marks = holders.flatMap(({ sealed }) => [sealed.subarray(0, MARK_BYTES), sealed.subarray(-MARK_BYTES)]);
    seen.set(text, new Set([...(seen.get(text) ?? []), ...marks.map((mark) => mark.toString('hex'))]));
  }
  const left = marksIn(
    stores[0],
    texts.filter((text) => !found.has(text)).flatMap((text) => [...seen.get(text)]),
  );
  return texts.filter((text) => found.has(text) || [...seen.get(text)].some((mark) => left.has(mark)));
}

/** A row is known by its first and last bytes, which are random. */
const MARK_BYTES = 12;

/** One pass over the bytes, however many marks there are. */
function marksIn(bytes: Buffer, marks: string[]) {
  const [starts, wanted, found] = [new Uint8Array(2 ** 24), new Set(marks), new Set<string>()];
  for (const mark of marks) starts[Number.parseInt(mark.slice(0, 6), 16)] = 1;
  for (let at = 0; marks.length > 0 && at + MARK_BYTES <= bytes.length; at++) {
    if (!starts[(bytes[at] << 16) | (bytes[at + 1] << 8) | bytes[at + 2]]) continue;
    const mark = bytes.toString('hex', at, at + MARK_BYTES);
    if (wanted.has(mark)) found.add(mark);
  }
  return found;
}

/** Changes an entry as a forger would, who puts its checksum right too. The guards must have been dropped. */
export async function rewriteEntry(location: Location, seq: number, bytes: string) {
  await sql(location, 'UPDATE entries SET bytes = ?, checksum = ? WHERE seq = ?', bytes, checksumOf(bytes), seq);
}
