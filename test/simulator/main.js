// npm run simulate [-- --seeds 10000 --from 1 --json], or -- --seed N to see one story's ledger.
import { parseArgs } from 'node:util';
import { judge } from './model/index.js';
import { printLedger, printSummary } from './print.js';
import { tell } from './story.js';
import { FAULTS } from './world.js';

const { values: options } = parseArgs({
  options: {
    seeds: { type: 'string', default: '10000' },
    from: { type: 'string', default: '1' },
    seed: { type: 'string' },
    // Stops at the first seed that breaks this guarantee.
    until: { type: 'string' },
    json: { type: 'boolean' },
  },
});
const [from, seeds] = (options.seed ? [options.seed, 1] : [options.from, options.seeds]).map(Number);
if (![from, seeds].every((number) => Number.isSafeInteger(number) && number > 0)) {
  console.error('--seed, --from and --seeds take whole numbers, from 1.');
  process.exit(2);
}

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));

const faults = Object.fromEntries(Object.keys(FAULTS).map((fault) => [fault, 0]));
/** `roots` has each seed's last Merkle root, which covers every byte of its ledger. */
const summary = { seeds: 0, entries: 0, toolStarts: 0, faults, recorded: {}, roots: [], failures: [] };

for (let seed = from; seed < from + seeds; seed++) {
  const history = await tell(seed);
  const findings = judge(history);
  count(history);
  if (options.seed && !options.json) printLedger(history);
  for (const { guarantee, finding } of findings) {
    summary.failures.push({ seed, guarantee, finding });
    if (!options.json) console.log(`Seed ${seed} breaks "${guarantee}": ${finding}`);
  }
  if (findings.some(({ guarantee }) => guarantee === options.until)) break;
  if (summary.seeds % 1000 === 0) console.error(`${summary.seeds} seeds`);
}
if (options.json) console.log(JSON.stringify(summary));
else printSummary(summary);
process.exitCode = summary.failures.length > 0 ? 1 : 0;

function count(history) {
  summary.seeds++;
  summary.entries += history.committed.length;
  summary.toolStarts += history.starts.length;
  summary.roots.push(history.checkpoints.at(-1)?.split('\n')[2]);
  for (const [fault, times] of Object.entries(history.faults)) faults[fault] += times;
  for (const { kind, body } of history.committed.map(({ bytes }) => JSON.parse(bytes))) {
    const name = [kind, body.reason ?? body.status ?? body.state].join(' ').trim();
    summary.recorded[name] = (summary.recorded[name] ?? 0) + 1;
  }
}
