// A guarded call should cost the same late in a long run as early in a short one.
import assert from 'node:assert/strict';
import { openCustody } from '../../dist/index.js';
import { writeContract } from '../support/admissions.js';
import { elapsedMs, sideBySide } from '../support/timing.js';
import { prose } from '../support/workload.js';

const CONTRACT = {
  agents: { clerk: { tools: ['inbox', 'directory', 'send'] } },
  tools: {
    inbox: { effect: 'read', untrusted: true },
    directory: { effect: 'read' },
    send: { effect: 'write', blastRadius: 'external', risk: 0.1, destinations: ['to'] },
  },
};
const READS = { long: 4000, short: 20 };
const CHARS = 1000;
const ROUNDS = 101;

export async function* measure(bench) {
  const custody = await openCustody({
    ...(await bench.location()),
    contract: writeContract(bench.folder(), { yaml: JSON.stringify(CONTRACT), policies: '' }),
  });
  const colleagues = Array.from({ length: ROUNDS }, (_, at) => `colleague${at}@firm.example`);
  const afterReads = (count, work) =>
    custody.run({ person: 'ann', agent: 'clerk', trigger: { content: 'Answer the mail' } }, async (run) => {
      await run.tool('directory', () => colleagues)({});
      const read = run.tool('inbox', ({ at }) => ({ from: `sender${at}@mail.example`, body: prose(at, CHARS) }));
      for (let at = 0; at < count; at++) await read({ at });
      const send = run.tool('send', () => 'sent');
      // Each round reads once more, and writes to a new address, so that no answer can be used again.
      return work(async (round) => {
        await read({ at: count + round });
        return elapsedMs(async () => assert.equal(await send({ to: colleagues[round], body: 'Done.' }), 'sent'));
      });
    });
  const [first, times] = await afterReads(bench.scaled(READS.long), (long) =>
    afterReads(READS.short, async (short) => {
      await afterReads(READS.short, (warmUp) => warmUp(0));
      return [await sideBySide(1, long, short), await sideBySide(ROUNDS, long, short)];
    }),
  );
  await custody.close();
  yield { variant: 'send, by reads', ...times, unit: 'ms', atMost: 1.5 };
  yield { variant: 'first send, by reads', ...first, unit: 'ms', atMost: 3 };
}
