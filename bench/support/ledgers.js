import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openCustody } from '../../dist/index.js';
import { Sqlite } from '../../dist/sqlite/addon.js';
import { CUSTODY, measuredCommand, node, perSecond } from './timing.js';
import { ENTRIES_PER_TRACE, PAYLOAD_BYTES, personOf, prose, writeTraces } from './workload.js';

export const CALLERS = 64;

/** How many entries or spans a round of a row that writes has. */
export const writesOf = (bench) => bench.scaled(100_000, 20_000);

/** Has 64 callers record about `count` decisions, each waiting until its last is durable. Gives decisions a second. */
export async function recordDecisions(location, count) {
  const each = Math.ceil(count / CALLERS);
  const custody = await openCustody(location);
  const call = (_, caller) =>
    custody.run({ person: personOf(caller), agent: 'support', trigger: { content: 'Refund it' } }, async (run) => {
      for (let at = 0; at < each; at++) {
        const text = (part) => prose(3 * (caller * each + at) + part, PAYLOAD_BYTES / 3);
        await run.decide({ type: 'refund', model: 'model-1', prompt: text(0), chosen: text(1), reasoning: text(2) });
      }
    });
  const rate = await perSecond(each * CALLERS, () => Promise.all(Array.from({ length: CALLERS }, call)));
  await custody.close();
  return rate;
}

/** A SQLite ledger of recorded decisions, made once for all rows. */
export function recordedLedger(bench) {
  return bench.shared('recorded', async () => {
    const location = await bench.location();
    await recordDecisions(location, writesOf(bench));
    return location;
  });
}

/**
 * The two SQLite ledgers of imported traces that all rows share. One is ten times the other, and by default the
 * smaller is just large enough for each person to have a whole page of actions.
 */
export const largeLedger = (bench) => importedLedger(bench, bench.scaled(1_000_000, 225_000));
export const smallLedger = (bench) => importedLedger(bench, bench.scaled(100_000, 22_500));

/** Opens a ledger, after importing the OTLP `request` of each of these traces. */
export function openWithTraces(data, traces) {
  if (traces.length > 0) {
    const file = join(data, 'traces.jsonl');
    writeFileSync(file, traces.map(({ request }) => JSON.stringify(request)).join('\n'));
    node(CUSTODY, 'import', file, '--data', data);
  }
  return openCustody({ data });
}

/** `made` has the time and memory that the import took. */
function importedLedger(bench, entries) {
  return bench.shared(`imported ${entries}`, () => {
    const [data, file] = [bench.folder(), join(bench.folder(), 'traces.jsonl')];
    const traces = Math.ceil(entries / ENTRIES_PER_TRACE);
    console.error(`Making a ledger of ${traces * ENTRIES_PER_TRACE} entries.`);
    writeTraces(file, traces);
    const made = measuredCommand('import', file, '--data', data);
    rmSync(file);
    return { data, traces, made };
  });
}

/** The bytes of a closed SQLite ledger, for each entry. */
export function bytesPerEntry({ data }) {
  const file = join(data, 'custody.sqlite');
  const database = new Sqlite(file);
  const one = (sql) => database.prepare(sql).pluck().get();
  const count = one('SELECT count(*) FROM entries');
  const entry = one('SELECT sum(length(bytes)) FROM entries') / count;
  // Content alone. Each row also holds a nonce and a tag (28 bytes), and each payload its salt (32).
  // Every payload but the last has a length too, counted here at its longest (2).
  const names = "1 + length(names) - length(replace(names, ',', ''))";
  const payloads = one(`SELECT sum(length(sealed) - 26 - 34 * (${names})) FROM payloads`) / count;
  database.close();
  return { entry, payloads, onDisk: statSync(file).size / count };
}

/** The size of one recorded decision with its payloads, which a baseline's records must match. */
export async function recordBytes(bench) {
  const { entry, payloads } = bytesPerEntry(await recordedLedger(bench));
  return Math.round(entry + payloads);
}
