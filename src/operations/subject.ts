import { z } from 'zod';
import { wasEverDeclared } from '../authority/in-force.js';
import { requirePerson } from '../authority/people.js';
import { type Subject, TENANT } from '../authority/restrictions.js';
import { undeclared } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { CustodyError } from '../model/errors.js';
import { idOfName } from '../model/names.js';
import { findEntry, findRun } from '../steps/find.js';
import { name, reference } from './fields.js';

/** What an order can apply to. Exactly one is named. */
export const subjects = z.strictObject({
  grant: reference.optional().describe('With all that was delegated beneath it.'),
  run: reference.optional(),
  agent: name.optional().describe('Everywhere, with all that it delegated.'),
  person: name.optional(),
  token: reference.optional(),
  all: z.literal(true).optional().describe('The whole tenant.'),
});

export async function subjectOf(
  ledger: Ledger,
  { grant, run, agent, person, token, all }: z.output<typeof subjects>,
): Promise<Subject> {
  if ([grant, run, agent, person, token, all].filter((named) => named !== undefined).length !== 1) {
    throw new CustodyError('invalid-input', 'Name exactly one thing for the order to apply to.');
  }
  if (grant !== undefined) return { type: 'grant', id: (await findEntry(ledger, grant, 'grant', ['grant'])).id };
  if (token !== undefined)
    return { type: 'token', id: (await findEntry(ledger, token, 'token', ['token', 'grant'])).id };
  if (run !== undefined) return { type: 'run', id: await findRun(ledger, run) };
  if (person !== undefined) return { type: 'person', id: await requirePerson(ledger, person) };
  return agent === undefined ? TENANT : { type: 'agent', id: await agentNamed(ledger, agent) };
}

/** An unknown name is an error. Otherwise revoking a misspelt agent would report success and stop nothing. */
async function agentNamed(ledger: Ledger, agent: string): Promise<string> {
  if (await wasEverDeclared(ledger, agent)) return agent;
  const opaque = undeclared(agent, ledger.digest);
  if (await ledger.get(idOfName(opaque))) return opaque;
  throw new CustodyError('not-found', `The contract declares no agent named "${agent}", and none has been recorded.`);
}
