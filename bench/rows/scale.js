// Ten times the size should take about ten times as long, or no longer where the job is the same.
import assert from 'node:assert/strict';
import { openCustody } from '../../dist/index.js';
import { why } from '../../dist/investigate/why.js';
import { openLedger } from '../../dist/operations/open-ledger.js';
import { admissionMs, beneath, contractOf, toolsOf, writeContract } from '../support/admissions.js';
import { largeLedger, smallLedger } from '../support/ledgers.js';
import { elapsedMs, sideBySide } from '../support/timing.js';
import { prose } from '../support/workload.js';

const ADDRESS = 'refunds@vendor.example';
const CHARS = 1000;
const LINEAR = 15;

export async function* measure(bench) {
  yield* explaining(bench);
  yield* delegating(bench);
  yield* importing(bench);
}

async function* explaining(bench) {
  const location = await bench.location();
  const custody = await openCustody(location);
  const record = (steps, repeats) =>
    custody.run({ person: 'ann', agent: 'support', trigger: { content: 'Refund it' } }, async (run) => {
      const read = run.tool('read', ({ at }) => `${prose(at, CHARS).repeat(repeats)} ${at === 0 ? ADDRESS : ''}`);
      await Promise.all(Array.from({ length: steps }, (_, at) => read({ at })));
      return run.tool('send_note', (_, { id }) => id)({ to: ADDRESS, body: prose(1, 200) });
    });
  const [steps, repeats] = [bench.scaled(500), bench.scaled(1000)];
  const pairs = {
    'why, by steps': [await record(10 * steps, 1), await record(steps, 1)],
    'why, by result': [await record(1, 10 * repeats), await record(1, repeats)],
  };
  await custody.close();

  const { ledger, close } = await openLedger(location, 'read');
  const explain = (id) => () => elapsedMs(async () => assert.equal((await why(ledger, id)).arguments[1].from, 'step'));
  for (const [variant, [large, small]] of Object.entries(pairs)) {
    yield { variant, ...(await sideBySide(3, explain(large), explain(small))), unit: 'ms', atMost: LINEAR };
  }
  await close();
}

/** An admission checks every grant above it. */
async function* delegating(bench) {
  const contract = writeContract(bench.folder(), contractOf(toolsOf(), { delegation: { maxDepth: 80 } }));
  const custody = await openCustody({ ...(await bench.location()), contract });
  const times = await beneath(custody, 80, (deep) =>
    beneath(custody, 8, (shallow) =>
      sideBySide(bench.scaled(1001), ...[deep, shallow].map((agent) => (round) => admissionMs(agent, round))),
    ),
  );
  await custody.close();
  yield { variant: 'admit, by depth', ...times, unit: 'ms', atMost: 10 };
}

async function* importing(bench) {
  const [ours, baseline] = [largeLedger(bench).made, smallLedger(bench).made];
  yield { variant: 'import time', ours: ours.ms, baseline: baseline.ms, unit: 'ms', atMost: LINEAR };
  yield { variant: 'import memory', ours: ours.peakMb, baseline: baseline.peakMb, unit: 'MB', atMost: 2 };
}
