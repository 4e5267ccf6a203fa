import { z } from 'zod';
import { enrol, type Member, memberOf, members } from '../authority/enrolment.js';
import * as people from '../authority/people.js';
import type { View } from '../ledger/view.js';
import { CustodyError } from '../model/errors.js';
import { digest } from '../model/kinds/fields.js';
import { actingPerson, actorOf, as } from './acting.js';
import { declaredName, id, name } from './fields.js';
import { operation, readers } from './operation.js';

const person = z
  .object({
    id,
    name: z.string(),
    aliases: z.array(z.string()),
    roles: z.array(z.string()).readonly(),
    keys: z.array(z.string()).readonly(),
    disabled: z.boolean(),
  })
  .meta({ id: 'Person' });

async function describe(view: View, { id, ids, roles, keys, isDisabled }: Member): Promise<z.output<typeof person>> {
  const names: string[] = [];
  for (const each of ids) names.push(await people.nameOf(view, each));
  const [name = '', ...aliases] = names;
  return { id, name, aliases, roles, keys, disabled: isDisabled };
}

export const enrolPerson = operation({
  method: 'POST',
  path: '/v1/people',
  summary: 'Add a person, change their roles or keys, or enable them again',
  roles: ['admin'],
  input: z.strictObject({
    name,
    roles: z.array(declaredName).readonly().optional().describe('In place of their present roles.'),
    keys: z
      .array(digest)
      .readonly()
      .optional()
      .describe('Ed25519 public keys in base64url, in place of their present ones.'),
    as,
  }),
  output: person,
  handle: ({ as, ...enrolling }, call) =>
    call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, as));
      return describe(transaction, await enrol(transaction, enrolling, actor));
    }),
});

export const linkPeople = operation({
  method: 'POST',
  path: '/v1/people/links',
  summary: "Record that several names are one human's. They go by the first",
  roles: ['admin'],
  input: z.strictObject({ names: z.array(name).min(2).max(100).readonly(), as }),
  output: person,
  handle: ({ names, as }, call) =>
    call.transact(async (transaction, caller) => {
      const human = await people.linkPeople(transaction, names, actorOf(await actingPerson(transaction, caller, as)));
      return describe(transaction, await memberOf(transaction, human.id));
    }),
});

export const listPeople = operation({
  method: 'GET',
  path: '/v1/people',
  summary: 'The enrolled people',
  roles: ['viewer', 'admin'],
  input: z.strictObject({}),
  output: z.object({ people: z.array(person) }),
  handle: async (_, { ledger }) => ({
    people: await Promise.all((await members(ledger)).map((member) => describe(ledger, member))),
  }),
});

export const getPerson = operation({
  method: 'GET',
  path: '/v1/person',
  summary: "One person: the token's own, or any for a viewer or an admin",
  roles: readers,
  input: z.strictObject({ name: name.optional() }),
  output: person,
  async handle({ name }, call) {
    const { ledger } = call;
    const caller = await call.caller();
    const isOwn = name === undefined || caller.role === 'approver';
    const id = isOwn ? await actingPerson(ledger, caller, name) : await people.requirePerson(ledger, name);
    if (id === undefined)
      throw new CustodyError('invalid-input', 'Name the person: this credential has none of its own.');
    return describe(ledger, await memberOf(ledger, id));
  },
});
