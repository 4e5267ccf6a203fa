// Someone who erases a person's content while their agents are still at work.
import { sleep } from '../time.js';

const TRIES = 3;

export async function runEraser(world, firm) {
  const { dice, disk, servers, history } = world;
  await sleep(dice.between(100, 1200));
  const run = dice.pick(firm.runs);
  // Beside one run, it names entries at random: people, the contract, and some with nothing to erase.
  const seqs = disk.committed.filter(({ bytes }) => bytes.includes(run) || dice.chance(0.05)).map(({ seq }) => seq);
  for (let tries = 0; tries < TRIES && !world.isOver; tries++) {
    if (await dice.pick(servers).erase(seqs)) return void history.erasures.push({ seqs, files: disk.files() });
    await sleep(dice.between(20, 200));
  }
}
