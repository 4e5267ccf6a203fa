// The firm with which a story starts. On SQLite, its ledger is begun once for each contract, and copied for every seed.
import { CONTRACTS, ROLES, TOOLS } from './contract.js';
import { newKeyPair } from './entropy.js';
import { World } from './world.js';

export function newKeys() {
  const { privateKey, publicKey } = newKeyPair();
  return { privateKey, key: publicKey.export({ format: 'jwk' }).x };
}

/** This also has the product compile every contract, so that a seed runs the same whichever seeds came before it. */
export async function foundFirms(folder) {
  const firms = [];
  for (const contract of CONTRACTS) {
    const firm = await World.visit(`firm ${firms.length}`, { folder }, async (world) => {
      const founded = await found(world, contract);
      world.endStory();
      await world.disk.close();
      return { ...founded, contract, files: world.disk.files() };
    });
    firms.push(firm);
  }
  return firms;
}

export async function found(world, contract) {
  const token = async (role, person) => (await world.locally('issueToken', { role, person })).token;
  const enrol = async ([name, roles]) => {
    const keys = newKeys();
    await world.locally('enrolPerson', { name, roles, keys: [keys.key] });
    return [name, { ...keys, token: await token('approver', name) }];
  };
  await world.locally('applyContract', contract);
  const people = Object.fromEntries(await Promise.all(Object.entries(ROLES).map(enrol)));
  const [admin, committer] = [await token('admin'), await token('committer')];
  await world.locally('getContract', {});
  const { origin } = JSON.parse(world.disk.committed[0].bytes).body;
  return { origin, people, admin, committer };
}

/** One story's own copy of the firm, with standing grants for its crews. */
export async function openForBusiness(world, { people, ...founded }) {
  const { dice } = world;
  const grant = async (tools) => {
    const person = dice.pick(['alice', 'bob']);
    const expiresInMs = dice.pick([60_000, 60_000, dice.between(400, 2000)]);
    return { person, ...(await world.locally('grant', { person, agent: 'lead', tools, expiresInMs })) };
  };
  // Each seed dwells on a few tools, so that its calls meet in the same budgets and queues.
  const favourites = [dice.pick(TOOLS), dice.pick(['pay', 'wire', 'refund']), ...dice.some(TOOLS, 0.2)];
  const standing = await Promise.all([grant(), grant([...new Set(favourites)])]);
  return { ...founded, people: { ...people }, standing, grants: [...standing], runs: [] };
}
