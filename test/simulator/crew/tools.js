// The calls that agents make, and the tools that carry them out.
import { tools as CONTRACT_TOOLS, REFUND_CAP } from '../contract.js';
import { never, sleep } from '../time.js';

/** `call` tells one call from every other. The rest says what the gate should make of it, so that the model knows. */
export function argumentsFor({ dice }, tool, call, person) {
  return {
    call,
    about: secretOf(person),
    cents: dice.between(10, REFUND_CAP + 15),
    ...(tool === 'post' && { check: dice.pick(['passes', 'passes', 'passes', 'fails', 'throws', 'hangs']) }),
  };
}

/** Personal data, which is in every run of that person's and nowhere else. */
export const secretOf = (person) => `the diary of ${person}`;

/** A tool's code. It notes that it started, how long the ledger was then, and whether it had its effect. */
export function codeOf(world, process, tool, { canDoubt = false } = {}) {
  const { dice, strikes, history, disk } = world;
  const pass = async (ms) => {
    await sleep(ms);
    if (strikes('crash in a tool')) process.end();
    if (process.isOver) await never();
  };
  return async (args, { id }) => {
    if (process.isOver) await never();
    const start = { tool, args: { ...args }, key: id, size: disk.committed.length, hadEffect: false };
    history.starts.push(start);
    await pass(strikes('slow tool') ? dice.between(200, 500) : dice.between(1, 20));
    if (dice.chance(0.08)) throw scripted('The tool failed, and did nothing.', 'no-effect');
    start.hadEffect = true;
    await pass(1);
    if (canDoubt && dice.chance(0.15)) throw scripted('The bank did not answer.', 'unknown-outcome');
    if (CONTRACT_TOOLS[tool].blastRadius && dice.chance(0.15)) throw scripted('The connection dropped.');
    return { done: args.call, about: args.about };
  };
}

const scripted = (message, code) => Object.assign(new Error(message), { code, isScripted: true });
