import type { Polling } from '../client/belief-poll.js';
import { Client, type Custody } from '../client/custody.js';
import type { ContractSource } from '../contract/contract.js';
import { CustodyError } from '../model/errors.js';
import { applyContract, getContract } from '../operations/contract.js';
import type { Transport } from '../operations/operation.js';
import { complain } from './output.js';
import type { Stage } from './stage.js';
import { withTransport } from './transport.js';

/** By this first line, one demo knows that it may replace another's contract. */
const MARK = '# Put in force by `custody demo`.\n';

/**
 * Puts a demo's contract in force, as `custody apply` would, so that all the demos can share one ledger.
 * Agents act through `custody`, and `people` is how the command line would reach the same ledger.
 */
export function underContract<T>(
  stage: Stage,
  { yaml, policies }: ContractSource,
  work: (custody: Custody, people: Transport) => Promise<T>,
  polling: Polling = {},
): Promise<T> {
  return withTransport(stage.options, { access: 'create' }, async (people) => {
    await refuseRealContract(people);
    await people.call(applyContract, { yaml: MARK + yaml, policies, author: 'custody demo' });
    return work(new Client(people, { ...polling, onWarning: (text) => complain('warning', text) }), people);
  });
}

/** A demo's rules, and the approvers that it enrols, must never reach a ledger that governs real agents. */
async function refuseRealContract(people: Transport): Promise<void> {
  const { yaml } = await people.call(getContract, {}).catch((error: unknown) => {
    if (error instanceof CustodyError && error.code === 'not-found') return { yaml: MARK };
    throw error;
  });
  if (yaml.startsWith(MARK)) return;
  throw new CustodyError(
    'invalid-input',
    'That ledger has a contract of its own. Give the demo an empty --data folder.',
  );
}
