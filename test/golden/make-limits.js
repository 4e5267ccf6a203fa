// Makes a small store of spent budgets, used business keys and issued tokens with the build of the first release:
// `node test/golden/make-limits.js RELEASE/dist`. Never make it again. Its keys and tokens are for these tests alone.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

const dist = resolve(process.argv[2]);
const folder = fileURLToPath(new URL('format-1-limits', import.meta.url));
const custody = (...args) =>
  JSON.parse(execFileSync(process.execPath, [join(dist, 'cli/main.js'), '--data', 'data', '--json', ...args], { env: {} }));
// The windows and grants must outlast the day on which this is run.
const LONG = '30000d';

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
process.chdir(folder);
writeFileSync(
  'custody.yaml',
  `agents:
  clerk: { tools: [read, pay] }
tools:
  read: { effect: read }
  pay: { effect: write, risk: 0.1, approvers: [controller], businessKey: [vendor, invoice] }
budgets:
  total: { tools: [pay], sum: cents, max: 50000, per: ${LONG} }
  by-vendor: { tools: [pay], sum: cents, max: 30000, per: ${LONG}, by: vendor }
`,
);
custody('apply');
for (const name of ['alice', 'bob']) custody('person', 'add', name);
custody('person', 'add', 'carol', '--role', 'controller');
const grant = (...args) => custody('grant', 'clerk', ...args, '--expires', LONG);
const alice = grant('--for', 'alice');
const issued = {
  alice,
  copy: grant('--from', alice.token),
  bob: grant('--for', 'bob', '--budget', 'total=20000'),
  viewer: custody('token', '--role', 'viewer'),
};
const second = custody('token', 'rotate', grant('--for', 'alice').id);
issued.copyOfRevoked = grant('--from', second.token);
issued.third = custody('token', 'rotate', second.id);

const { openCustody } = await import(join(dist, 'index.js'));
const library = await openCustody({ data: 'data' });
const pay = ({ token }, args) =>
  library.run({ token, trigger: { content: 'Pay it' } }, (run) => run.tool('pay', () => run.id)(args));
issued.endedRun = await pay(alice, { vendor: 'Acme', invoice: 'INV-007', cents: 29000 });
await pay(issued.bob, { vendor: 'Brill', invoice: 5, cents: 19900 });
const erased = await pay(alice, { vendor: 'Corax', invoice: 'C-1', cents: 100 });
await library.close();
custody('erase', '--run', erased, '--yes');

writeFileSync('issued.json', `${JSON.stringify(issued, null, 2)}\n`);
writeFileSync('custody.sqlite.gz', gzipSync(readFileSync('data/custody.sqlite')));
for (const suffix of ['', '-wal', '-shm']) rmSync(`data/custody.sqlite${suffix}`, { force: true });
rmSync('data/keys/people', { recursive: true });
