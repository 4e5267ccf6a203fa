// An admin who changes authority under the crews' feet.
import { AGENTS, CONTRACTS, ROLES } from '../contract.js';
import { newKeys } from '../firm.js';
import { sleep } from '../time.js';

const PEOPLE = Object.keys(ROLES);

export async function runAdmin(world, firm) {
  const { dice } = world;
  const ask = (name, input) => world.ask(firm.admin, name, input);
  const subject = () =>
    dice.pick([
      { grant: dice.pick(firm.grants).id },
      { grant: dice.pick(firm.grants).id },
      { run: dice.pick(firm.runs) ?? 'none' },
      { agent: dice.pick(AGENTS) },
    ]);
  const forAWhile = async (order, named, undo = () => ask('resume', { ...named, as: 'erin', reason: 'Checked.' })) => {
    await ask(order, named);
    await sleep(dice.between(20, 400));
    await undo();
  };
  const changes = [
    () => ask('revoke', subject()),
    () => ask(dice.pick(['revoke', 'rotateToken']), { token: dice.pick(firm.grants).id }),
    () => forAWhile('revoke', subject()),
    () => forAWhile('suspend', subject()),
    () => forAWhile('suspend', { all: true }),
    (name) => forAWhile('revoke', { person: name }, () => ask('enrolPerson', { name })),
    (name) => ask('enrolPerson', { name, roles: dice.some(['controller', 'cfo'], 0.3) }),
    (name) => {
      const removeKeys = dice.chance(0.5) ? [firm.people[name].key] : [];
      firm.people[name] = { ...firm.people[name], ...newKeys() };
      return ask('enrolPerson', { name, keys: [firm.people[name].key], removeKeys });
    },
    (name) => ask('linkPeople', { names: [name, dice.pick(PEOPLE)] }),
    () => ask('applyContract', dice.pick(CONTRACTS)),
  ];
  const habits = dice.some(changes, 0.4);
  for (let turn = dice.between(1, 6); turn > 0 && habits.length > 0; turn--) {
    await sleep(dice.between(20, 400));
    void dice.pick(habits)(dice.pick(PEOPLE));
  }
}
