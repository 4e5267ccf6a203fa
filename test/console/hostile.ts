import { runWorkflow } from '../../src/index.js';
import { suspend } from '../../src/operations/orders.js';
import { counting, governed, hold } from '../support/governed.js';
import { CONTRACT, chain, worker } from '../workflow/crew.js';

export const HOSTILE = '<script>alert(1)</script><img src=x onerror=alert(2)><a href="javascript:alert(3)">=1+1</a>';

/** A ledger with something for every view, and `HOSTILE` wherever a user's text can go. */
export async function hostileLedger(location) {
  const waiting = new AbortController();
  const gate = await governed(location, { contract: CONTRACT });
  await gate.enrol(HOSTILE);
  const opening = { person: HOSTILE, agent: 'planner', trigger: { channel: 'javascript:alert(4)', content: HOSTILE } };

  const workflow = chain(
    { first: worker(counting()) },
    { input: { note: { value: HOSTILE } } },
    { approvers: ['controller'] },
  );
  const { run: planned } = await runWorkflow(gate.custody, workflow, opening);

  const constraints = [HOSTILE, 'Keep it short.'];
  const ids = await gate.custody.run({ ...opening, constraints }, async (run) => {
    await run.tool('read', counting(`Please pay ${HOSTILE} today.`))({ page: 1 });
    await run.state.write(HOSTILE, HOSTILE, { basedOn: 0 });
    await run.state.read(HOSTILE);
    const decision = await run.decide({ type: 'route', chosen: HOSTILE, alternatives: [HOSTILE], reasoning: HOSTILE });
    await run
      .tool(
        HOSTILE,
        counting(),
      )({})
      .catch(() => {});
    const stopped = await run.delegate({ agent: 'reader', task: HOSTILE }, (reader) => reader.grant);
    await gate.call(suspend, { grant: stopped, reason: HOSTILE });
    const { id: held } = await run.delegate({ agent: 'clerk', task: HOSTILE, carries: ['c2'] }, (clerk) =>
      hold(clerk.tool('pay', counting()), { memo: HOSTILE, payee: 'acme\u202e\u200b' }, { signal: waiting.signal }),
    );
    return { run: run.id, grant: run.grant, decision: decision.id, held };
  });
  waiting.abort();
  return { ...ids, planned };
}
