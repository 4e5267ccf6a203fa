import { dirname } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { createPersonKey, heldKey, type KeyRing, keyRingFor } from '../../authority/key-ring.js';
import { localAuthor } from '../../authority/local-author.js';
import { foldName } from '../../authority/spellings.js';
import type { Transport } from '../../operations/operation.js';
import { revoke } from '../../operations/orders.js';
import { enrolPerson, getPerson, linkPeople, listPeople } from '../../operations/people.js';
import { ask, withTransport } from '../access/transport.js';
import { showName } from '../draw/step.js';
import { printList } from '../draw/table.js';
import { names, optionsOf } from '../options.js';
import { answer, brief, paint, safe } from '../output.js';
import { type Acting, asOption, reasonOption } from '../shared/acting.js';
import { printOrder } from '../shared/ordering.js';

/** A bare key may start with a dash, and would then be read as an option. */
const KEY_PREFIX = 'ed25519:';

export function define(program: Command): void {
  const person = program.command('person').description('manage people, their roles and keys');
  for (const defineOne of [defineAdd, defineKey, defineLink, defineDisable, defineList]) defineOne(person);
}

function defineAdd(person: Command): void {
  const command = person
    .command('add')
    .description('add a person, change their roles or keys, or enable them again')
    .argument('<name>', "the person's name")
    .option('--role <role>', 'their roles, in place of the present ones; repeat it, or use commas', names)
    .option('--key <public>', 'add the signing key that `custody person key` printed for them', publicKeys)
    .option('--remove-key <public>', 'remove a signing key, as `custody person list` shows it', publicKeys)
    .addOption(asOption());
  command.action(async (name: string) => {
    const options = optionsOf<Acting & { role?: string[]; key?: string[]; removeKey?: string[] }>(command);
    const { role: roles, key, removeKey: removeKeys, as, server, data } = options;
    const ring = keyRingFor(data);
    const added = await withTransport(options, 'create', async (transport) => {
      const isMadeHere = !key && !removeKeys && !server && (await mayKeepKey(transport, ring, name, roles));
      const keys = isMadeHere ? [createPersonKey(ring)] : key;
      return transport.call(enrolPerson, { name, roles, keys, removeKeys, as, author: localAuthor() });
    });
    const elsewhere =
      added.keys.length > 0
        ? 'They sign with a key that is kept elsewhere.'
        : 'To approve, they must run `custody person key` in their own account, and you must enrol what it prints with --key.';
    const held = heldKey(ring, added.keys);
    const signing = held ? `Their signing key is in ${dirname(held.path)}.` : elsewhere;
    answer(options, added, safe(`${added.name} is enrolled, with ${rolesIn(added.roles)}. ${signing}`));
  });
}

/**
 * A first key is made in this account, so that one person can try approvals out alone. It is never made for someone
 * who has a key of their own, or for a second person with a role, since this account could then sign for both.
 */
async function mayKeepKey(transport: Transport, ring: KeyRing, name: string, roles?: string[]): Promise<boolean> {
  const { people } = await transport.call(listPeople, {});
  const known = people.find((person) => [person.name, ...person.aliases].map(foldName).includes(foldName(name)));
  if (known?.keys.length) return false;
  if ((roles ?? known?.roles ?? []).length === 0) return true;
  return !people.some((other) => other.roles.length > 0 && !other.disabled && heldKey(ring, other.keys));
}

function publicKeys(typed: string, earlier?: string[]): string[] {
  const keys = names(typed.replaceAll(KEY_PREFIX, ''), earlier);
  if (keys.length > 0 && keys.every((key) => /^[\w-]{43}$/.test(key))) return keys;
  throw new InvalidArgumentError('Give the whole line that `custody person key` printed.');
}

function rolesIn(roles: readonly string[]): string {
  return roles.length === 0 ? 'no role' : `the role${roles.length === 1 ? '' : 's'} ${roles.join(', ')}`;
}

function defineKey(person: Command): void {
  const command = person
    .command('key')
    .description('make a signing key in your own key folder, and print its public half for an admin to enrol');
  command.action(() => {
    const options = optionsOf(command);
    const key = createPersonKey(keyRingFor(options.data));
    answer(options, { key }, KEY_PREFIX + key);
  });
}

function defineLink(person: Command): void {
  const command = person
    .command('link')
    .description('record that several names belong to one person, in past runs too')
    .argument('<name>', 'the name to show')
    .argument('<other...>', 'their phone number, email address, user id and so on')
    .addOption(asOption());
  command.action(async (name: string, others: string[]) => {
    const options = optionsOf<Acting>(command);
    const linked = await ask(options, 'write', linkPeople, { names: [name, ...others], as: options.as });
    answer(options, linked, safe(`${linked.name} is also ${linked.aliases.join(', ')}.`));
  });
}

function defineDisable(person: Command): void {
  const command = person
    .command('disable')
    .description("void a person's grants, tokens and unused approvals")
    .argument('<name>', "the person's name")
    .addOption(reasonOption())
    .addOption(asOption());
  command.action((name: string) => {
    const options = optionsOf<Acting>(command);
    return withTransport(options, 'write', async (transport) => {
      // Asked first, since an admin who disables themselves has no token afterwards.
      const known = await transport.call(getPerson, { name });
      const given = await transport.call(revoke, { person: name, reason: options.reason, as: options.as });
      const disabled = { ...given, ...known, disabled: true };
      await printOrder(
        options,
        disabled,
        `Disabled ${known.name}. Their grants, tokens and unused approvals are void.`,
      );
    });
  });
}

function defineList(person: Command): void {
  const command = person.command('list').description('list the enrolled people');
  command.action(async () => {
    const options = optionsOf(command);
    const { people } = await ask(options, 'read', listPeople, {});
    await printList(options, people, {
      headings: ['PERSON', 'ROLES', 'STATE', 'ALSO KNOWN AS', 'KEYS'],
      cells: ({ name, roles, groupRoles = [], enrolled, disabled, aliases }) => {
        const state = disabled ? paint('red', 'disabled') : 'active';
        return [
          showName(name, 'person'),
          safe([...roles, ...groupRoles.map((role) => `${role} (by group)`)].join(', ')),
          state,
          brief(aliases.join(', '), 64),
          safe(enrolled.map(({ key, by }) => `${KEY_PREFIX}${key}${by === null ? '' : ` by ${by}`}`).join(', ')),
        ];
      },
      none: 'Nobody is enrolled. Run `custody person add NAME`.',
    });
  });
}
