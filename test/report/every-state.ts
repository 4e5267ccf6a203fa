import { onTestFinished } from 'vitest';
import { enrolPerson } from '../../src/operations/people.js';
import { counting, governed, hold } from '../support/governed.js';

const CONTRACT = `
agents:
  clerk: { tools: [read, pay] }
tools:
  read: { effect: read }
  pay: { effect: write, risk: 0.9, approvers: [controller], signatures: 2 }
approvals: { expireAfter: 1h }
`;

/** Payments that need two signatures, one in each state. Each is named for its payee. */
export async function paymentsInEveryState(location) {
  const gate = await governed(location, { contract: CONTRACT });
  await gate.enrol('erin', 'controller');
  const over = new AbortController();
  onTestFinished(() => over.abort());
  const ids: Record<string, string> = {};
  async function pay(payee, answer, more = {}) {
    await gate.custody.run({ person: 'alice', agent: 'clerk', trigger: { content: `Pay ${payee}.` } }, async (run) => {
      await run.tool('read', counting({ payee, due: '2027-01-15' }))({ invoice: 7 });
      const held = await hold(run.tool('pay', counting()), { payee, total: 1440, ...more }, { signal: over.signal });
      ids[payee] = held.id;
      await answer(held);
    });
  }
  const signedBy = async (id, ...people) => {
    for (const person of people) await gate.approve(id, person);
  };
  await pay('expired', ({ id }) => signedBy(id, 'carol'));
  gate.advance(2 * 3_600_000);
  await pay('paid', ({ id, ended }) => signedBy(id, 'carol', 'dave').then(() => ended), {
    cover: `Dear Sir,\n${'We write about the goods. '.repeat(200)}\nYours, Bob`,
    lines: Array.from({ length: 24 }, (_, at) => ({ item: `Part ${at + 1}`, price: 60 })),
    recipient: { account: 'GB33-4471-0092', bank: { code: 'BUKBGB22' } },
  });
  await pay('rejected', async ({ id, ended }) => {
    await signedBy(id, 'carol');
    await gate.reject(id, 'dave', 'Unknown payee.');
    await ended;
  });
  await pay('resigned', async ({ id, ended }) => {
    await signedBy(id, 'erin');
    await gate.call(enrolPerson, { name: 'erin', roles: [] });
    await signedBy(id, 'carol', 'dave');
    await ended;
  });
  await pay('half', ({ id }) => signedBy(id, 'carol'));
  await pay('waiting', () => {});
  return { gate, ids };
}
