import type { CheckpointRow, EntryRow, PayloadRow, Tables } from '../store/tables.js';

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

/** The stored checkpoints of this size or less, latest first. */
export async function* checkpointPages(
  tables: Tables,
  size = Number.MAX_SAFE_INTEGER - 1,
): AsyncGenerator<CheckpointRow[]> {
  for (let below: number | undefined = size + 1; below !== undefined; ) {
    const page: CheckpointRow[] = await tables.checkpointsBelow(below, PAGE_ENTRIES);
    yield page;
    below = page[PAGE_ENTRIES - 1]?.size;
  }
}

/** Each row of a page with its payloads, in batches that hold a few megabytes or else one entry. */
export async function* withPayloads(
  tables: Tables,
  page: readonly EntryRow[],
  names?: readonly string[],
): AsyncGenerator<{ row: EntryRow; payloads: PayloadRow[] }[]> {
  for (const rows of await splitBySize(tables, page)) {
    const bySeq = new Map(rows.map((row) => [row.seq, { row, payloads: [] as PayloadRow[] }]));
    for (const payload of await tables.payloadsAt([...bySeq.keys()], names)) {
      bySeq.get(payload.seq)?.payloads.push(payload);
    }
    yield [...bySeq.values()];
  }
}

async function splitBySize(tables: Tables, page: readonly EntryRow[]): Promise<EntryRow[][]> {
  const stored = await tables.payloadSizesBetween(page[0]?.seq ?? 0, (page.at(-1)?.seq ?? -1) + 1);
  const sizes = new Map(stored.map(({ seq, size }) => [seq, size]));
  const batches: EntryRow[][] = [];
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
