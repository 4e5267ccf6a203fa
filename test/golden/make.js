// Makes the golden store and bundles: `npm run build && node test/golden/make.js`.
// They stand for what users already have on disk. Once a format is released, never make its folder again.
// The keys in it are for these tests alone.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = at('format-1');
const custody = (...args) =>
  execFileSync(process.execPath, [at('../../dist/cli/main.js'), '--data', 'data', ...args], { cwd: folder, env: {} });

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
custody('import', at('../../samples/openclaw'));
writeFileSync(join(folder, 'key.txt'), custody('key'));
writeFileSync(join(folder, 'kept.txt'), custody('checkpoint'));
// A second run, so that the bundle of the first has gaps.
const span = {
  traceId: 'ab'.repeat(16),
  spanId: 'cd'.repeat(8),
  name: 'nightly',
  startTimeUnixNano: '1772442900000000000',
};
writeFileSync(join(folder, 'trace.json'), JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] }));
custody('import', 'trace.json');
rmSync(join(folder, 'trace.json'));
custody('person', 'link', 'Dana', '+12025550143');
custody('export', '--out', 'bundle');
custody('export', '--out', 'run-bundle', '--run', 'call_pay');

const store = new Sqlite(join(folder, 'data', 'custody.sqlite'));
store.exec('VACUUM');
store.close();
