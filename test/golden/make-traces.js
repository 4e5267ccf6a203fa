// Wrote `format-1-traces` with the first release, which misread most of the traces in that folder:
// node make-traces.js RELEASE/dist FOLDER
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const [dist, folder] = process.argv.slice(2);
const data = join(folder, 'data');
execFileSync(process.execPath, [join(dist, 'cli/main.js'), 'import', join(folder, 'traces.jsonl'), '--data', data], {
  env: {},
  stdio: 'inherit',
});
const store = join(data, 'custody.sqlite');
writeFileSync(join(folder, 'custody.sqlite.gz'), gzipSync(readFileSync(store)));
rmSync(store);
