import { z } from 'zod';
import { contractInForce, sourceOf } from '../authority/in-force.js';
import { compileNewContract } from '../contract/compile.js';
import * as changes from '../gate/contract-changes.js';
import { CustodyError } from '../model/errors.js';
import { describeEntries } from '../steps/describe.js';
import { step } from '../steps/step.js';
import { actingPerson, actorOf, as } from './acting.js';
import { id, name } from './fields.js';
import { operation, readers } from './operation.js';

const text = z.string().refine((value) => value.isWellFormed(), 'has a lone surrogate');

export const applyContract = operation({
  method: 'POST',
  path: '/v1/contract',
  summary: 'Put a contract in force, or propose it to a second signer',
  roles: ['admin'],
  input: z.strictObject({
    yaml: text,
    policies: text.optional(),
    as,
    author: name.optional().describe('Who made the change, where no enrolled person did.'),
    firstUse: z.boolean().optional().describe('Record it only if the ledger has no contract.'),
    dryRun: z.boolean().optional().describe('Record nothing, and answer `differs` if there is a change.'),
  }),
  output: z.object({
    status: z.enum(['applied', 'unchanged', 'proposed', 'differs']),
    id: id.optional(),
    diff: z.string(),
    denies: z.array(step).describe('The waiting actions that the change denies, or would.'),
  }),
  async handle({ yaml, policies, as, author, firstUse, dryRun }, call) {
    await call.caller();
    const source = { yaml, policies };
    const contract = compileNewContract(source);
    const applied = await call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, as));
      return changes.applyContract(transaction, {
        source,
        contract,
        actor,
        author,
        madeWith: caller.issuer,
        firstUse,
        dryRun,
      });
    });
    return { ...applied, denies: await describeEntries(call.ledger, applied.denies) };
  },
});

export const getContract = operation({
  method: 'GET',
  path: '/v1/contract',
  summary: 'The contract in force',
  roles: readers,
  input: z.strictObject({}),
  output: z.object({ id, time: z.iso.datetime(), yaml: z.string(), policies: z.string().optional() }),
  async handle(_, { ledger }) {
    const { entry } = (await contractInForce(ledger)) ?? {};
    if (!entry) throw new CustodyError('not-found', 'This ledger has no contract.');
    return { id: entry.id, time: new Date(entry.time).toISOString(), ...(await sourceOf(ledger, entry)) };
  },
});
