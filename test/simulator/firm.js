// The people, tokens and standing grants with which a story starts.
import { CONTRACTS, ROLES, TOOLS } from './contract.js';
import { newKeyPair } from './entropy.js';

export function newKeys() {
  const { privateKey, publicKey } = newKeyPair();
  return { privateKey, key: publicKey.export({ format: 'jwk' }).x };
}

export async function foundFirm(world) {
  const { dice, disk } = world;
  const token = async (role, person) => (await world.locally('issueToken', { role, person })).token;
  const enrol = async ([name, roles]) => {
    const keys = newKeys();
    await world.locally('enrolPerson', { name, roles, keys: [keys.key] });
    return [name, { ...keys, token: await token('approver', name) }];
  };
  const grant = async ([agent, tools]) => {
    const person = dice.pick(['alice', 'bob']);
    const expiresInMs = dice.pick([60_000, 60_000, dice.between(400, 2000)]);
    return { person, ...(await world.locally('grant', { person, agent, tools, expiresInMs })) };
  };

  await world.locally('applyContract', dice.pick(CONTRACTS));
  const people = Object.fromEntries(await Promise.all(Object.entries(ROLES).map(enrol)));
  // Each seed dwells on a few tools, so that its calls meet in the same budgets and queues.
  const favourites = [dice.pick(TOOLS), dice.pick(['pay', 'wire', 'refund']), ...dice.some(TOOLS, 0.2)];
  const [admin, committer, ...standing] = await Promise.all([
    token('admin'),
    token('committer'),
    grant(['lead']),
    grant(['lead', [...new Set(favourites)]]),
  ]);
  const { origin } = JSON.parse(disk.committed[0].bytes).body;
  return { origin, people, admin, committer, standing, grants: [...standing], runs: [] };
}
