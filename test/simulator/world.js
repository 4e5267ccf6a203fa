// All that one seed's story shares: its dice, its faults, its machines, and the history that the model is given.
import { diceFor } from './dice.js';
import { Disk } from './disk.js';
import { seedEntropy } from './entropy.js';
import { forgetCalls, transportOf } from './network.js';
import { Client, CustodyError, LOCAL, operations, randomBytes, thisProcess } from './product.js';
import { Server } from './server.js';
import { inSimulatedTime, never } from './time.js';

/** The highest chance of each fault, at each point where it could strike. */
export const FAULTS = {
  'crash before a commit': 0.03,
  'crash after a commit': 0.03,
  'crash of a client': 0.05,
  'crash in a tool': 0.3,
  'failed write': 0.08,
  'unconfirmed commit': 0.08,
  'failed query': 0.01,
  'slow query': 0.05,
  'slow disk': 0.02,
  'slow tool': 0.3,
  'slow network': 0.08,
  'lost request': 0.06,
  'lost reply': 0.12,
  'duplicate request': 0.25,
  'clock jump': 0.03,
};

export class World {
  history = { answers: [], starts: [], checkpoints: [], erasures: [], surprises: [], faults: {} };
  isStormy = false;
  isOver = false;
  #rates;
  #processes = [];

  /** Does `work` in a new world, whose store is at `place`, as `Disk.open` takes it. */
  static visit(seed, place, work) {
    return inSimulatedTime(async () => {
      const world = await World.#open(seed, place);
      try {
        for (const server of world.servers) await server.start();
        return await work(world);
      } finally {
        await world.#close();
      }
    });
  }

  static async #open(seed, place) {
    // This uses up the random bytes that the product drew under the last seed.
    randomBytes(64 * 1024);
    seedEntropy(seed);
    forgetCalls();
    Object.assign(thisProcess, { machine: 'simulated', pid: 1, started: 0 });

    const world = Object.assign(new World(), { dice: diceFor(seed) });
    const { dice } = world;
    // Each seed has only some of the faults, since all at once would let little get far enough to go wrong.
    world.#rates = new Map(
      dice.some(Object.entries(FAULTS), 0.4).map(([name, most]) => [name, most * dice.fraction()]),
    );
    world.disk = await Disk.open(world, place);
    world.servers = Array.from({ length: dice.between(1, 3) }, () => new Server(world));
    return world;
  }

  strikes = (fault) => {
    const rate = this.isStormy && this.#rates.get(fault);
    if (!rate || !this.dice.chance(rate)) return false;
    this.history.faults[fault] = (this.history.faults[fault] ?? 0) + 1;
    return true;
  };

  /** Custody's own refusals are part of the story. Any other error is a finding. */
  expect = (error) => {
    const isRefusal = error instanceof CustodyError && error.code !== 'tampered';
    if (!isRefusal && !error.isScripted) this.history.surprises.push(error);
  };

  /** Asks without the network, as one who holds the data folder. It is for the calm before and after the story. */
  async locally(name, input) {
    const { output, error } = await this.servers[0].answer(operations[name], input, LOCAL);
    if (error) throw error;
    return output;
  }

  /** Asks over the network. It gives nothing if the answer was a refusal, or never came. */
  ask(token, name, input) {
    if (this.isOver) return never();
    return transportOf(this, {}, token).call(operations[name], input).catch(this.expect);
  }

  /** Runs `work` in a process that may crash. It resolves with whether the work got to its end. */
  spawn(token, work) {
    if (this.isOver) return never();
    return new Promise((resolve) => {
      const process = {
        isOver: false,
        end() {
          process.isOver = true;
          resolve(false);
        },
      };
      const custody = new Client(transportOf(this, process, token), { token, onWarning: () => {} });
      this.#processes.push(process);
      work(custody, process).then(
        () => resolve(true),
        (error) => {
          this.expect(error);
          resolve(false);
        },
      );
    });
  }

  /** Every client crashes at once, so most stories leave something unfinished. */
  endStory() {
    this.isOver = true;
    this.isStormy = false;
    for (const process of this.#processes) process.end();
  }

  async #close() {
    await this.disk.close();
    await this.disk.remove();
  }
}
