// npm run bench -- [ROW...] [--quick | --full] [--json]
//
// Each file in `rows/` is one row. Its `measure(bench)` yields measurements, as `support/report.js` describes them.
import { readdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Bench } from './support/bench.js';
import { inWords, judge } from './support/report.js';

const files = readdirSync(new URL('rows/', import.meta.url)).filter((file) => file.endsWith('.js'));
const rows = files.map((file) => file.slice(0, -'.js'.length));
/** These measure accuracy and not speed, so they run only by name or with `--full`. */
const ACCURACY_ROWS = ['blame', 'blame-chat', 'origins'];

function refuse(reason) {
  console.error(`${reason}\nUsage: npm run bench -- [${rows.join('|')}]... [--quick | --full] [--json]`);
  process.exit(2);
}

function readArguments() {
  try {
    const flag = { type: 'boolean' };
    return parseArgs({ allowPositionals: true, options: { quick: flag, full: flag, json: flag } });
  } catch (error) {
    return refuse(error.message);
  }
}

const { values, positionals } = readArguments();
for (const name of positionals) if (!rows.includes(name)) refuse(`There is no row named "${name}".`);
if (values.quick && values.full) refuse('Give --quick or --full, not both.');
const chosen =
  positionals.length > 0 ? positionals : rows.filter((name) => values.full || !ACCURACY_ROWS.includes(name));

const bench = new Bench(values);
// A full run leaves gigabytes and a server behind unless the exit handler runs.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));
process.once('exit', () => bench.cleanUp());

if (values.quick) console.error('Quick scale: these figures do not count against the targets.');
const secondsSince = (ms) => `${Math.round((performance.now() - ms) / 1000)} s`;
for (const name of chosen) {
  const started = performance.now();
  const { measure } = await import(`./rows/${name}.js`);
  for await (const measurement of measure(bench)) {
    const result = judge(name, measurement);
    console.log(values.json ? JSON.stringify(result) : inWords(result));
  }
  console.error(`  ${name} took ${secondsSince(started)}.`);
}
console.error(`The run took ${secondsSince(0)}.`);
