// One process of `jobs.js`. It says when it is ready, and answers each seed with what was found and what was covered.
import { judge } from './model/index.js';
import { printLedger } from './print.js';
import { storyteller } from './story.js';
import { FAULTS } from './world.js';

const { folder, database, isPrinted } = JSON.parse(process.argv[2]);
const NO_FAULTS = Object.fromEntries(Object.keys(FAULTS).map((fault) => [fault, 0]));

const tell = await storyteller({ folder, database });

process.on('message', async (seed) => {
  const before = process.cpuUsage();
  const history = await tell(seed);
  const findings = judge(history);
  if (isPrinted) printLedger(history);
  const { user, system } = process.cpuUsage(before);
  process.send({ seed, findings, cpuMs: (user + system) / 1000, ...coverageOf(history) });
});
process.send('ready');

function coverageOf({ committed, starts, checkpoints, faults }) {
  const recorded = {};
  for (const { kind, body } of committed.map(({ bytes }) => JSON.parse(bytes))) {
    const name = [kind, body.reason ?? body.status ?? body.state].join(' ').trim();
    recorded[name] = (recorded[name] ?? 0) + 1;
  }
  const root = checkpoints.at(-1)?.split('\n')[2];
  return { entries: committed.length, toolStarts: starts.length, root, faults: { ...NO_FAULTS, ...faults }, recorded };
}
