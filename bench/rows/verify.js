import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { largeLedger } from '../support/ledgers.js';
import { CUSTODY, measuredCommand, node, perSecond, sideBySide } from '../support/timing.js';

const BARE_READER = fileURLToPath(new URL('../support/bare-reader.js', import.meta.url));

export async function* measure(bench) {
  const { data } = largeLedger(bench);
  const bundle = bench.folder();
  const { entries } = JSON.parse(node(CUSTODY, 'export', '--out', bundle, '--data', data, '--json'));
  const key = node(CUSTODY, 'key', '--data', data).trim();
  let peakMb = 0;

  function verify() {
    peakMb = Math.max(peakMb, measuredCommand('verify', bundle, '--key', key).peakMb);
  }

  const read = () => node(BARE_READER, join(bundle, 'entries.jsonl'), join(bundle, 'payloads.jsonl'));
  const rates = await sideBySide(
    3,
    () => perSecond(entries, verify),
    () => perSecond(entries, read),
  );
  yield { ...rates, unit: 'entries/s', atLeast: 0.5, cap: { value: peakMb, below: 200, unit: 'MB' } };
}
