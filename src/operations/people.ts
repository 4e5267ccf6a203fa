import { z } from 'zod';
import { enrol, keyHistoryOf, type Member, memberOf, members } from '../authority/enrolment.js';
import * as people from '../authority/people.js';
import { type Caller, tokenId } from '../authority/tokens.js';
import type { View } from '../ledger/view.js';
import { CustodyError } from '../model/errors.js';
import { digest } from '../model/kinds/fields.js';
import { raiseKeyChange } from '../watch/key-changes.js';
import { actingPerson, actorOf, as } from './acting.js';
import { declaredName, id, name } from './fields.js';
import { operation, readers } from './operation.js';

const person = z
  .object({
    id,
    name: z.string(),
    aliases: z.array(z.string()),
    roles: z.array(z.string()).readonly(),
    groupRoles: z
      .array(z.string())
      .readonly()
      .optional()
      .describe('The roles that their groups gave at their last company sign-in. They count only under one.'),
    keys: z.array(z.string()).readonly(),
    enrolled: z
      .array(z.object({ key: z.string(), time: z.iso.datetime(), by: z.string().nullable() }))
      .describe('For each key: when it was enrolled, and by which person, account, token or sign-in.'),
    disabled: z.boolean(),
  })
  .meta({ id: 'Person' });

async function describe(view: View, member: Member): Promise<z.output<typeof person>> {
  const { id, ids, roles, keys, isDisabled } = member;
  const names: string[] = [];
  for (const each of ids) names.push(await people.nameOf(view, each));
  const [name = '', ...aliases] = names;
  const enrolled = [];
  for (const [key, entry] of await keyHistoryOf(view, member)) {
    if (!keys.includes(key)) continue;
    const { actor, time } = entry;
    const isByPerson = actor?.type === 'person' && !entry.body.signIn;
    const by = isByPerson ? await people.shownName(view, actor.id) : (await view.payloadsOf(entry)).author;
    enrolled.push({ key, time: new Date(time).toISOString(), by: typeof by === 'string' ? by : null });
  }
  const groupRoles = member.groupRoles.length > 0 ? member.groupRoles : undefined;
  return { id, name, aliases, roles, groupRoles, keys, enrolled, disabled: isDisabled };
}

/** A token is named by the ledger, so that its holder cannot put another's name to what they enrol. */
function authorOf({ credential }: Caller, claimed: string | undefined): string | undefined {
  return typeof credential === 'string' ? `token ${tokenId(credential)}` : claimed;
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
      .describe('Ed25519 public keys in base64url, beside their present ones.'),
    removeKeys: z.array(digest).readonly().optional().describe('Keys that are to count no longer.'),
    as,
    author: name.optional().describe('The account that does this, where no token or enrolled person does.'),
  }),
  output: person,
  handle: ({ as, ...enrolling }, call) =>
    call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, as));
      const author = actor.type === 'person' ? undefined : authorOf(caller, enrolling.author);
      const enrolled = await enrol(transaction, { ...enrolling, author }, actor);
      await raiseKeyChange(transaction, enrolled);
      return describe(transaction, enrolled.member);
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
