import { expect, onTestFinished } from 'vitest';
import { createPersonKey } from '../../src/authority/key-ring.js';
import { listPeople } from '../../src/operations/people.js';
import { readSignInSettings } from '../../src/server/sign-in/settings.js';
import { counting, governed, hold } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { signAndAnswer } from '../support/signing.js';
import { freshSqlite, keysOf } from '../support/stores.js';
import { company, logInAt, SECRET } from './company.js';

const CONTRACT = `
agents:
  clerk: { tools: [pay, wire, sell] }
tools:
  pay: { effect: write, risk: 0.9, approvers: [controller] }
  wire: { effect: write, risk: 0.9, approvers: [controller], signatures: 2 }
  sell: { effect: write, risk: 0.9, approvers: [director] }
`;

/** A governed ledger, with a way to hold its calls. */
export async function payments(location) {
  const gate = await governed(location, { contract: CONTRACT });
  const over = new AbortController();
  onTestFinished(() => over.abort());
  const paid = counting();
  return {
    ...{ location, gate, paid },
    held: (tool = 'pay', person = 'alice'): Promise<any> =>
      gate.custody.run({ person, agent: 'clerk', trigger: { content: 'go' } }, (run) =>
        hold(run.tool(tool, paid), { payee: 'Acme' }, { signal: over.signal }),
      ),
    person: async (name) => (await gate.call(listPeople, {})).people.find((person) => person.name === name),
  };
}

/** The same, with a server whose people sign in at a provider. */
export async function firm(options: any = {}) {
  const made = await payments(await freshSqlite());
  const provider = await company(options);
  const secret = options.isPublic ? undefined : (options.secret ?? SECRET);
  const server = await serveHere(made.location, { signIn: await readSignInSettings(provider.file, secret) });
  provider.register(server.url);
  const start = async (body = {}) => (await server.request(undefined, '/v1/sign-in/start', body)).body;
  const finish = (body) => server.request(undefined, '/v1/sign-in/finish', body);
  /** `edit` changes the address of the provider's page. */
  async function begin(account?, edit = (_: URLSearchParams) => {}, body = {}) {
    const { page, ticket } = await start(body);
    const url = new URL(page);
    edit(url.searchParams);
    return { ticket, answer: (await logInAt(url.href, account)).search };
  }
  const newKey = () => createPersonKey(keysOf(made.location));
  const signIn = async (account, keys: object = { newKey: newKey() }) => finish({ ...(await begin(account)), ...keys });
  return {
    ...{ ...made, provider, server, start, begin, finish, signIn, newKey },
    tokenOf: async (account): Promise<string> => (await signIn(account)).body.token,
    approve: (token, proposal) =>
      signAndAnswer(server.transport(token), keysOf(made.location), { proposal, answer: 'approval' }),
  };
}

export const refusal = (status, words) => ({ status, body: { error: { message: expect.stringContaining(words) } } });
