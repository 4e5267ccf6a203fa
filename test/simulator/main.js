// npm run simulate [-- --seeds 10000 --from 1 --jobs 2 --database URL --json], or -- --seed N to see one story's ledger.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { inOrder } from './jobs.js';
import { printSummary } from './print.js';

/** Starting a process costs about as much as a dozen seeds. */
const SEEDS_FOR_A_JOB = 50;

const { values: options } = parseArgs({
  options: {
    seeds: { type: 'string', default: '10000' },
    from: { type: 'string', default: '1' },
    seed: { type: 'string' },
    jobs: { type: 'string' },
    // How many seeds pass between two lines of progress.
    progress: { type: 'string', default: '1000' },
    database: { type: 'string' },
    // Stops at the first seed that breaks this guarantee.
    until: { type: 'string' },
    json: { type: 'boolean' },
  },
});
const [from, seeds] = (options.seed ? [options.seed, 1] : [options.from, options.seeds]).map(Number);
const jobs = Number(options.jobs ?? Math.min(availableParallelism(), Math.ceil(seeds / SEEDS_FOR_A_JOB)));
const progress = Number(options.progress);
if (![from, seeds, jobs, progress].every((number) => Number.isSafeInteger(number) && number > 0)) {
  console.error('--seed, --from, --seeds, --jobs and --progress take whole numbers, from 1.');
  process.exit(2);
}

const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort());

/** It covers `seeds` seeds from `from`, with no gap. `roots` has each one's last Merkle root, which covers its ledger. */
const summary = {
  from,
  seeds: 0,
  entries: 0,
  toolStarts: 0,
  cpuMs: 0,
  faults: {},
  recorded: {},
  roots: [],
  failures: [],
};

const task = { database: options.database, isPrinted: Boolean(options.seed) && !options.json };
for await (const { seed, findings, ...counts } of inOrder({ from, seeds, jobs, task, stopping })) {
  add(counts);
  for (const { guarantee, finding } of findings) {
    summary.failures.push({ seed, guarantee, finding });
    if (!options.json) console.log(`Seed ${seed} breaks "${guarantee}": ${finding}`);
  }
  if (findings.some(({ guarantee }) => guarantee === options.until)) break;
  if (summary.seeds % progress === 0) {
    console.error(`Seeds ${from} to ${seed} are done. Findings: ${summary.failures.length}.`);
  }
}

const left = seeds - summary.seeds;
const wasStopped = stopping.signal.aborted && left > 0;
if (options.json) console.log(JSON.stringify(summary));
else printSummary(summary);
if (wasStopped) console.error(`It was stopped. Go on with: --from ${from + summary.seeds} --seeds ${left}`);
process.exitCode = summary.failures.length > 0 ? 1 : wasStopped ? 130 : 0;

function add({ entries = 0, toolStarts = 0, cpuMs = 0, root, faults = {}, recorded = {} }) {
  summary.seeds++;
  summary.entries += entries;
  summary.toolStarts += toolStarts;
  summary.cpuMs += cpuMs;
  summary.roots.push(root);
  for (const [totals, counts] of [
    [summary.faults, faults],
    [summary.recorded, recorded],
  ]) {
    for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
  }
}
