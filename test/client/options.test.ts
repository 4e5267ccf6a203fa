import { expect, it } from 'vitest';
import { counting, governed } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';

it('refuses a mistyped option of any call, names it, and records and runs nothing', async () => {
  const gate = await governed(await freshSqlite());
  const { custody } = gate;
  const code = counting();
  const typo: any = { idempotencykey: 'a' };
  await gate.run(async (run) => {
    const size = await gate.ledger.size();
    const calls = [
      () => run.propose('wire', {}, typo),
      () => run.reply('Done.', typo),
      () => run.decide(typo),
      () => run.delegate({ agent: 'helper', ...typo }, code),
      () => run.handoff({ agent: 'helper', ...typo }),
      () => run.state.write('key', 1, { basedOn: 0, ...typo }),
      () => run.state.claim('key', code, typo),
      () => run.memory.recall('subject', typo),
      () => run.memory.remember({ subject: 'subject', content: 1, ...typo }),
      async () => run.objectives.onPoll(code, typo),
      () => custody.join({ headers: {}, ...typo }, code),
      () => custody.outcomeOf(run.id, typo),
      () => custody.findings(typo),
    ];
    for (const call of calls) {
      await expect(call(), String(call)).rejects.toMatchObject({
        code: 'invalid-input',
        message: expect.stringContaining('idempotencykey'),
      });
    }
    await expect(run.tool('read', code)({}, { Rejoin: true })).rejects.toThrow(/no option "Rejoin".*"rejoin"/);
    expect([code.calls, await gate.ledger.size()]).toEqual([[], size]);
    expect(await Promise.all([1, 2].map(run.tool('read', code)))).toEqual(['done', 'done']);
    const fromFramework = { toolCallId: 'call_1', messages: [], abortSignal: undefined };
    expect(await run.tool('read', code)({}, fromFramework)).toBe('done');
  });
});
