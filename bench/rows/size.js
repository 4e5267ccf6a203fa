import { bytesPerEntry, recordedLedger, smallLedger } from '../support/ledgers.js';

export async function* measure(bench) {
  const ledgers = { recorded: await recordedLedger(bench), imported: smallLedger(bench) };
  for (const [variant, ledger] of Object.entries(ledgers)) {
    const { onDisk, payloads } = bytesPerEntry(ledger);
    yield { variant, ours: onDisk - payloads, unit: 'bytes/entry', atMost: 900 };
  }
}
