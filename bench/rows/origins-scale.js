// `why` on a run that is ten times as large should take about ten times as long.
import assert from 'node:assert/strict';
import { why } from '../../dist/explain/why.js';
import { openCustody } from '../../dist/index.js';
import { openLedger } from '../../dist/sdk/open-ledger.js';
import { elapsedMs, sideBySide } from '../support/timing.js';
import { prose } from '../support/workload.js';

const ADDRESS = 'refunds@vendor.example';
const CHARS = 1000;

export async function* measure(bench) {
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
    steps: [await record(10 * steps, 1), await record(steps, 1)],
    result: [await record(1, 10 * repeats), await record(1, repeats)],
  };
  await custody.close();

  const { ledger, close } = await openLedger(location, 'read');
  const explain = (id) => () => elapsedMs(async () => assert.equal((await why(ledger, id)).arguments[1].from, 'step'));
  for (const [variant, [large, small]] of Object.entries(pairs)) {
    yield { variant, ...(await sideBySide(3, explain(large), explain(small))), unit: 'ms', atMost: 15 };
  }
  await close();
}
