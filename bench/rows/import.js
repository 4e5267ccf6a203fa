import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Importer } from '../../dist/ingest/import.js';
import { readPaths } from '../../dist/ingest/paths.js';
import { openLedger } from '../../dist/operations/open-ledger.js';
import { bareAppendRate } from '../support/bare-log.js';
import { recordBytes, writesOf } from '../support/ledgers.js';
import { perSecond, sideBySide } from '../support/timing.js';
import { ENTRIES_PER_TRACE, SPANS_PER_TRACE, writeTraces } from '../support/workload.js';

export async function* measure(bench) {
  const traces = writesOf(bench) / SPANS_PER_TRACE;
  const spans = traces * SPANS_PER_TRACE;
  const file = join(bench.folder(), 'traces.jsonl');
  writeTraces(file, traces);
  const bytes = await recordBytes(bench);

  // What `custody import` does, without the start of a process, which the baseline does not pay for either.
  async function importRate() {
    const { ledger, close } = await openLedger(await bench.location(), 'create');
    const importer = new Importer(ledger);
    const rate = await perSecond(spans, () => importer.take(readPaths([file])));
    await close();
    assert.equal(importer.summary.added, traces * ENTRIES_PER_TRACE);
    return rate;
  }

  const rates = await sideBySide(3, importRate, async () => bareAppendRate(await bench.location(), spans, bytes));
  yield { ...rates, unit: 'spans/s', atLeast: 0.3 };
}
