// Wrote `format-1-tenants` with the first release: a store of two tenants, and a backup of it.
// node make-tenants.js RELEASE/dist FOLDER
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const [dist, folder] = process.argv.slice(2);
const data = join(folder, 'data');
const env = { CUSTODY_BACKUP_PASSPHRASE: 'the passphrase of a test' };
const custody = (...args) => execFileSync(process.execPath, [join(dist, 'cli/main.js'), ...args, '--data', data], { env });
const { openCustody } = await import(join(dist, 'index.js'));

for (const tenant of ['north', 'south']) {
  const ledger = await openCustody({ data, tenant });
  for (const person of ['Odile Marchetti', 'Tobias Wrenfield']) {
    await ledger.run({ person, agent: 'clerk', trigger: { content: `The ${tenant} file of ${person}` } }, (run) =>
      run.decide({ type: 'triage', prompt: `A long ${tenant} history. `.repeat(500), chosen: 'refer to cardiology' }),
    );
  }
  await ledger.close();
  custody('erase', '--person', 'Tobias Wrenfield', '--tenant', tenant);
}
custody('backup', '--out', join(folder, 'backup'));
for (const tenant of ['north', 'south']) writeFileSync(join(folder, `${tenant}.txt`), custody('checkpoint', '--tenant', tenant));
const store = join(data, 'custody.sqlite');
writeFileSync(join(folder, 'custody.sqlite.gz'), gzipSync(readFileSync(store)));
for (const name of ['custody.sqlite', '.gitignore']) rmSync(join(data, name), { force: true });
