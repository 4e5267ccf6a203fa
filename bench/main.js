// npm run bench -- [ROW...] [--quick] [--json]
//
// Each file in `rows/` is one row. Its `measure(bench)` yields measurements, as `support/report.js` describes them.
import { readdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Bench } from './support/bench.js';
import { inWords, judge } from './support/report.js';

const files = readdirSync(new URL('rows/', import.meta.url)).filter((file) => file.endsWith('.js'));
const rows = files.map((file) => file.slice(0, -'.js'.length));

function refuse(reason) {
  console.error(`${reason}\nUsage: npm run bench -- [${rows.join('|')}]... [--quick] [--json]`);
  process.exit(2);
}

function readArguments() {
  try {
    return parseArgs({ allowPositionals: true, options: { quick: { type: 'boolean' }, json: { type: 'boolean' } } });
  } catch (error) {
    return refuse(error.message);
  }
}

const { values, positionals } = readArguments();
for (const name of positionals) if (!rows.includes(name)) refuse(`There is no row named "${name}".`);

const bench = new Bench(values.quick);
// A full run leaves gigabytes and a server behind unless the exit handler runs.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));
process.once('exit', () => bench.cleanUp());

if (values.quick) console.error('Quick scale: these figures do not count against the targets.');
for (const name of positionals.length > 0 ? positionals : rows) {
  const { measure } = await import(`./rows/${name}.js`);
  for await (const measurement of measure(bench)) {
    const result = judge(name, measurement);
    console.log(values.json ? JSON.stringify(result) : inWords(result));
  }
}
