import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Keeps the developer's own ledger and contract from tests and benchmarks. No search goes above a scratch folder. */
export default function isolate() {
  for (const name of Object.keys(process.env)) if (/^CUSTODY_(?!TEST_)/.test(name)) delete process.env[name];
  for (let folder = process.cwd(); dirname(folder) !== folder; folder = dirname(folder)) {
    const contract = ['custody.yaml', 'custody.yml'].map((name) => join(folder, name)).find(existsSync);
    if (contract) throw new Error(`${contract} would govern the scratch ledgers. Move it, or the checkout.`);
  }
}
