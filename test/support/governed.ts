import { onTestFinished } from 'vitest';
import { createPersonKey } from '../../src/authority/key-ring.js';
import { Client } from '../../src/client/custody.js';
import { embed } from '../../src/client/embedded.js';
import { why } from '../../src/investigate/why.js';
import { applyContract } from '../../src/operations/contract.js';
import { enrolPerson } from '../../src/operations/people.js';
import { grant } from '../../src/operations/runs.js';
import { signAndAnswer } from './signing.js';
import { keysOf, type Location } from './stores.js';

export const CONTRACT = `
agents:
  clerk: { tools: [read, write, pay, wire] }
  helper: { tools: [read, write, pay] }
  reader: { tools: [read] }
tools:
  read: { effect: read }
  write: { effect: write, risk: 0.1 }
  pay: { effect: write, risk: 0.9, approvers: [controller] }
  wire: { effect: write, risk: 0.9, approvers: [controller], executor: committer }
`;

/**
 * An embedded Custody under a contract, with a clock that the test can move. `alice` sets runs off, and `carol` and
 * `dave` are controllers. A second call on one location is another process, or a restart: pass `contract: null`.
 */
export async function governed(location: Location, { contract = CONTRACT, policies, auditor, tenant }: any = {}) {
  let offset = 0;
  const transport = await embed({ ...location, auditor, tenant }, 'create', () => Date.now() + offset);
  onTestFinished(() => transport.close());
  const warnings: string[] = [];
  const enrol = (name, ...roles) =>
    transport.call(enrolPerson, { name, roles, keys: [createPersonKey(keysOf(location))] });
  const apply = (yaml, more = {}) => transport.call(applyContract, { yaml, ...more });
  if (contract !== null) {
    await apply(contract, { policies });
    await Promise.all([enrol('alice'), enrol('carol', 'controller'), enrol('dave', 'controller')]);
  }
  const custody = new Client(transport, { onWarning: (message) => warnings.push(message) });
  const answering =
    (answer) =>
    (proposal, as = 'carol', reason?) =>
      signAndAnswer(transport, keysOf(location), { proposal, answer, as, reason });
  return {
    custody,
    transport,
    ledger: transport.host.ledger,
    warnings,
    enrol,
    apply,
    call: transport.call,
    approve: answering('approval'),
    reject: answering('rejection'),
    grant: (agent = 'clerk', terms = {}): Promise<any> => transport.call(grant, { agent, person: 'alice', ...terms }),
    /** As alice's clerk, or under a standing grant's token. */
    run: (work, token?) =>
      custody.run({ ...(token ? { token } : { person: 'alice', agent: 'clerk' }), trigger: { content: 'go' } }, work),
    step: async (id) => (await why(transport.host.ledger, id)).chain.at(-1),
    advance(ms) {
      offset += ms;
    },
  };
}

/** A tool that keeps the arguments of each real execution. */
export function counting(result: unknown = 'done') {
  const calls: unknown[] = [];
  const tool = (args) => {
    calls.push(args);
    return result;
  };
  return Object.assign(tool, { calls });
}

/** Starts a call that will be held. Gives its id, and its end: `{ result }` or `{ error }`. */
export function hold(tool, args, options = {}): Promise<{ id: string; ended: Promise<any> }> {
  return new Promise((resolve, reject) => {
    const ended = tool(args, { ...options, onPending: ({ id }) => resolve({ id, ended }) }).then(
      (result) => ({ result }),
      (error) => ({ error }),
    );
    ended.then(({ error }) => reject(error ?? new Error('It ran without being held.')));
  });
}
