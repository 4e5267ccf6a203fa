import { onTestFinished } from 'vitest';
import { SYSTEM } from '../../src/model/entry.js';
import { CustodyError } from '../../src/model/errors.js';
import { counting, governed, hold } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';
import { button, consoleOf } from './browser.js';

const CONTRACT = `
agents:
  clerk: { tools: [read, write, pay, wire, refund] }
  helper: { tools: [read, write] }
tools:
  read: { effect: read }
  write: { effect: write, risk: 0.1 }
  pay: { effect: write, risk: 0.9, approvers: [controller] }
  wire: { effect: write, risk: 0.9, approvers: [controller], signatures: 2 }
  refund: { effect: write, risk: 0.1, blastRadius: external }
`;

/** A governed ledger, with ways to put into it what the console's views list. */
export async function crew() {
  const location = await freshSqlite();
  const gate = await governed(location, { contract: CONTRACT });
  const over = new AbortController();
  onTestFinished(() => over.abort());
  const asked = (work, person = 'alice') =>
    gate.custody.run({ person, agent: 'clerk', trigger: { content: 'go' } }, work);
  const paid = counting('receipt');
  return {
    ...{ location, gate, asked, paid },
    held: (payee, { tool = 'pay', person = 'alice' } = {}): Promise<any> =>
      asked((run) => hold(run.tool(tool, paid), { payee }, { signal: over.signal }), person),
    /** A call whose outcome is unknown. */
    lost: (run, tool = 'refund') =>
      run
        .tool(tool, () => Promise.reject(new CustodyError('unknown-outcome', 'The line went dead.')))({})
        .catch(() => {}),
    found: (messages: string[], type = 'stale-write', agents = ['clerk']) =>
      gate.ledger.transact((transaction) => {
        const fields = {
          kind: 'finding',
          basis: 'observed',
          actor: SYSTEM,
          body: { type, agents, response: 'notify' },
        };
        return messages.map((message) => transaction.append({ ...fields, payloads: { message } }).id);
      }),
  };
}

/** The same, with its console. */
export async function office(serving?) {
  const made = await crew();
  const { server, open } = await consoleOf(made.location, serving);
  const as = async (role, person, path, options = {}) => open(await server.token(role, person), path, options);
  /** An admin's page at Approvals, with this browser's key enrolled. */
  async function approving(person, options = {}) {
    const page = await as('admin', person, '/approvals', options);
    await button(page, "Enrol this browser's key").click();
    await button(page, "Enrol this browser's key").waitFor({ state: 'detached' });
    return page;
  }
  return { ...made, server, open, as, approving };
}

export const card = (page, text) => page.locator('main section.card').filter({ hasText: text });

/** The addresses to which the page writes from now on. */
export function writesOf(page): string[] {
  const writes = [];
  page.on('request', (request) => request.method() === 'POST' && writes.push(new URL(request.url()).pathname));
  return writes;
}
