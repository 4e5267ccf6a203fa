import { expect, it } from 'vitest';
import { counting } from '../../support/governed.js';
import { chain, worker } from '../crew.js';

const contract = `
agents:
  planner: { tools: [inbox, directory, send] }
  clerk: { tools: [inbox, directory, send] }
tools:
  inbox: { effect: read, untrusted: true }
  directory: { effect: read }
  send: { effect: write, risk: 0.1, destinations: to, approvers: [controller] }
`;
const PERMIT = 'permit (principal, action, resource);';
const REVIEW = `${PERMIT} @risk("0.9") permit (principal, action, resource) when { context.untrustedDestination };`;
const ADDRESS = 'ann@lee-firm.example';

export function destinations(open) {
  /** One step reads the mail, and perhaps the directory. The next sends to the address that it was handed. */
  function mailing(reads: string[]) {
    const send = counting('sent');
    const find = worker(
      async (_, { call }) => {
        for (const tool of reads) await call(tool);
        return { to: ADDRESS };
      },
      { tools: reads },
    );
    const tell = worker((input, { call }) => call('send', input), { tools: ['send'] });
    const tools = { inbox: () => `Please write to ${ADDRESS} today.`, directory: () => [ADDRESS], send };
    return { send, workflow: chain({ find, tell }, {}, { tools }) };
  }

  it('holds a call whose destination only an earlier step read, in untrusted content', async () => {
    const crew = await open({ contract, policies: REVIEW });
    const { send, workflow } = mailing(['inbox']);
    const { run, status, waitingFor } = await crew.start(workflow);
    expect([status, send.calls]).toEqual(['waiting', []]);
    await crew.approve(waitingFor[0].id);
    expect([(await crew.resume(workflow, run)).output, send.calls]).toEqual(['sent', [{ to: ADDRESS }]]);
  });

  it.each([
    ['the request', ['inbox'], `Answer ${ADDRESS}`],
    ['a trusted tool', ['directory', 'inbox'], 'Answer the mail'],
  ])('lets a call through whose destination %s gave', async (_, reads, request) => {
    const crew = await open({ contract, policies: REVIEW });
    expect(await crew.start(mailing(reads).workflow, request)).toMatchObject({ status: 'succeeded', output: 'sent' });
  });

  it('searches again before it admits a call that waited', async () => {
    const policies = `${PERMIT} forbid (principal, action, resource) when { context.untrustedDestination };`;
    const crew = await open({ contract: contract.replace('0.1', '0.9'), policies });
    const { workflow } = mailing(['directory', 'inbox']);
    const { run, waitingFor } = await crew.start(workflow);
    await crew.approve(waitingFor[0].id);
    expect(await crew.resume(workflow, run)).toMatchObject({ status: 'succeeded', output: 'sent' });
  });
}
