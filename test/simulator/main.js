// npm run simulate [-- --seeds 10000 --from 1 --json], or -- --seed N to see one story's ledger.
import { parseArgs } from 'node:util';
import { judge } from './model/index.js';
import { Past } from './model/past.js';
import { tell } from './story.js';

const { values: options } = parseArgs({
  options: {
    seeds: { type: 'string', default: '10000' },
    from: { type: 'string', default: '1' },
    seed: { type: 'string' },
    until: { type: 'string' },
    json: { type: 'boolean' },
  },
});
const [from, seeds] = (options.seed ? [options.seed, 1] : [options.from, options.seeds]).map(Number);
if (!Number.isInteger(from) || !Number.isInteger(seeds) || seeds < 1) {
  console.error('--seed, --from and --seeds take whole numbers, and there must be a seed to run.');
  process.exit(2);
}

const summary = { seeds: 0, entries: 0, toolStarts: 0, faults: {}, recorded: {}, lastRoot: '', failures: [] };
const add = (counts, name, count = 1) => Object.assign(counts, { [name]: (counts[name] ?? 0) + count });

for (let seed = from; seed < from + seeds; seed++) {
  const history = await tell(seed).catch((error) => ({ error }));
  const findings = history.error ? [{ guarantee: 'no surprise', finding: history.error.stack }] : judge(history);
  summary.seeds++;
  if (!history.error) count(history);
  if (options.seed && !options.json && !history.error) printLedger(history);
  for (const { guarantee, finding } of findings) {
    summary.failures.push({ seed, guarantee, finding });
    if (!options.json) console.log(`Seed ${seed} breaks "${guarantee}": ${finding}`);
  }
  if (findings.some(({ guarantee }) => guarantee === options.until)) break;
  if (summary.seeds % 1000 === 0) console.error(`${summary.seeds} seeds`);
}
if (options.json) console.log(JSON.stringify(summary));
else printSummary();
process.exitCode = summary.failures.length > 0 ? 1 : 0;

function count({ committed, starts, faults, checkpoints }) {
  summary.entries += committed.length;
  summary.toolStarts += starts.length;
  summary.lastRoot = checkpoints.at(-1).split('\n')[2];
  for (const [fault, times] of Object.entries(faults)) add(summary.faults, fault, times);
  for (const { kind, body } of committed.map(({ bytes }) => JSON.parse(bytes))) {
    add(summary.recorded, [kind, body.reason ?? body.status ?? body.state].join(' ').trim());
  }
}

function printLedger({ committed, starts }) {
  const past = Past.of(committed);
  const brief = (value) =>
    JSON.stringify(value).replaceAll(/"(\w{24})"/g, (text, id) => (past.get(id) ? `#${past.get(id).seq}` : text));
  for (const { seq, time, kind, parent, grant, body, content } of past.entries) {
    console.log(seq, `${time - past.entries[0].time}ms`, kind, brief({ parent, grant, ...body, ...content.arguments }));
    for (const start of starts) if (start.size === seq + 1) console.log('  a tool starts', brief(start));
  }
}

function printSummary() {
  const { seeds, entries, toolStarts, faults, recorded, failures } = summary;
  const list = (counts) =>
    Object.entries(counts)
      .sort()
      .map(([name, count]) => `  ${String(count).padStart(8)}  ${name}`)
      .join('\n');
  const { user, system } = process.cpuUsage();
  console.log(`\nFaults\n${list(faults)}\n\nRecorded\n${list(recorded)}\n`);
  console.log(
    `${seeds} seeds, ${entries} entries, ${toolStarts} tool starts, ${Math.round((user + system) / 1000 / seeds)} ms of CPU a seed.`,
  );
  const [first] = failures;
  console.log(
    first
      ? `${failures.length} findings. See the first with: npm run simulate -- --seed ${first.seed}`
      : 'Every guarantee held.',
  );
}
