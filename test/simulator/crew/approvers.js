// People who answer what is held, rightly and wrongly, and who settle what is unknown.
import { sign } from 'node:crypto';
import { ROLES } from '../contract.js';
import { newKeys } from '../firm.js';
import { signedBytes } from '../model/signatures.js';
import { sleep } from '../time.js';

const PEOPLE = Object.keys(ROLES);

export async function runApprovers(world, firm) {
  const { dice, disk } = world;
  for (let seen = 0; !world.isOver; await sleep(dice.between(20, 200))) {
    for (const { bytes } of disk.committed.slice(seen)) {
      const entry = JSON.parse(bytes);
      if (entry.body.verdict === 'held' && entry.kind === 'action') void answerSome(world, firm, entry);
      if (entry.body.status === 'unknown' && dice.chance(0.6)) void settle(world, firm, entry.parent);
    }
    seen = disk.committed.length;
  }
}

async function answerSome(world, firm, action) {
  const { dice } = world;
  for (let answers = dice.between(1, 4); answers > 0; answers--) {
    const name = dice.pick([...PEOPLE, 'bob', 'carol', 'dave']);
    if (dice.chance(0.15)) await enrolLate(world, firm, name);
    await answer(world, firm, action, name);
    // The role goes between the approval and the admission.
    if (dice.chance(0.08)) void world.ask(firm.admin, 'enrolPerson', { name, roles: [] });
    await sleep(dice.between(0, 150));
  }
}

/** An admin makes a signer for a call that is already held. */
function enrolLate(world, firm, name) {
  if (world.dice.chance(0.5)) return world.ask(firm.admin, 'enrolPerson', { name, roles: ['controller'] });
  firm.people[name] = { ...firm.people[name], ...newKeys() };
  return world.ask(firm.admin, 'enrolPerson', { name, keys: [firm.people[name].key] });
}

function answer(world, firm, action, name) {
  const { dice } = world;
  const { token, privateKey, key } = firm.people[name];
  const answer = dice.chance(0.1) ? 'rejection' : 'approval';
  const signed = dice.chance(0.1) ? { ...action, payloads: { arguments: 'those of another call' } } : action;
  const signature = sign(null, signedBytes(answer, firm.origin, signed), privateKey).toString('base64url');
  const answering = { proposal: action.id, answer, key, signature };
  // An agent that has got hold of an approver's signature.
  if (dice.chance(0.1)) return world.ask(dice.pick(firm.grants).token, 'answerProposal', { ...answering, as: name });
  return world.ask(token, 'answerProposal', answering);
}

async function settle(world, firm, action) {
  const { dice } = world;
  await sleep(dice.between(0, 300));
  const { token } = firm.people[dice.pick(['carol', 'dave'])];
  await world.ask(token, 'settleAction', { action, status: dice.pick(['ok', 'error']) });
}
