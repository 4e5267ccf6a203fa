import type { SignedCheckpoint } from '../proof/checkpoint.js';
import type { EntryRow, PayloadRow, Tables } from '../store/tables.js';

export const PAGE_ENTRIES = 512;
const PAGE_PAYLOAD_BYTES = 8 * 1024 * 1024;

export async function storedSize(tables: Tables): Promise<number> {
  return ((await tables.lastEntry())?.seq ?? -1) + 1;
}

/** The rows from `start` up to, and without, `end`. It stops early at a gap as wide as a page. */
export async function* entryPages(tables: Tables, start: number, end: number): AsyncGenerator<EntryRow[]> {
  for (let at = start; at < end; at += PAGE_ENTRIES) {
    const rows = await tables.entriesBetween(at, Math.min(at + PAGE_ENTRIES, end));
    if (rows.length === 0) return;
    yield rows;
  }
}

/** Rising positions, in groups that each span at most a page, since sizing a group's payloads reads all between its ends. */
export function* neighbourhoods(seqs: readonly number[]): Generator<number[]> {
  for (let start = 0, end = 0; start < seqs.length; start = end) {
    while ((seqs[end] as number) < (seqs[start] as number) + PAGE_ENTRIES) end++;
    yield seqs.slice(start, end);
  }
}

/** The stored checkpoints of this size or less, latest first. */
export async function* checkpointPages(
  reader: { checkpoints(limit: number, size?: number): Promise<SignedCheckpoint[]> },
  size?: number,
): AsyncGenerator<SignedCheckpoint[]> {
  for (let atMost = size; ; ) {
    const page = await reader.checkpoints(PAGE_ENTRIES, atMost);
    yield page;
    const last = page[PAGE_ENTRIES - 1];
    if (!last) return;
    atMost = last.size - 1;
  }
}

/** Each row of a page with its payloads, in batches that hold a few megabytes or else one entry. */
export async function* withPayloads<Row extends { seq: number }>(
  tables: Tables,
  page: readonly Row[],
  names?: readonly string[],
): AsyncGenerator<{ row: Row; payloads: PayloadRow[] }[]> {
  for (const rows of await splitBySize(tables, page)) {
    const bySeq = new Map(rows.map((row) => [row.seq, { row, payloads: [] as PayloadRow[] }]));
    for (const payload of await tables.payloadsAt([...bySeq.keys()], names)) {
      bySeq.get(payload.seq)?.payloads.push(payload);
    }
    yield [...bySeq.values()];
  }
}

/** The rows of a page, in batches whose payloads come to a few megabytes, or else belong to one entry. */
export async function splitBySize<Row extends { seq: number }>(tables: Tables, page: readonly Row[]): Promise<Row[][]> {
  const stored = await tables.payloadSizesBetween(page[0]?.seq ?? 0, (page.at(-1)?.seq ?? -1) + 1);
  const sizes = new Map(stored.map(({ seq, size }) => [seq, size]));
  const batches: Row[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const row of page) {
    const size = sizes.get(row.seq) ?? 0;
    if (bytes + size > PAGE_PAYLOAD_BYTES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(row);
    bytes += size;
  }
  return batches;
}
