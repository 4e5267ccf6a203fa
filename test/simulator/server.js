// One process that hosts the gate. A crash loses all that it held in memory.
import { auditor } from './contract.js';
import { TENANT } from './disk.js';
import { CustodyError, eraseEntries, indexes, Ledger, perform, scrub, WaitingActions } from './product.js';
import { sleep } from './time.js';

export class Server {
  #world;
  #life;
  #skewMs = 0;

  constructor(world) {
    this.#world = world;
  }

  async start() {
    const { dice, disk } = this.#world;
    const life = {
      isOver: false,
      end: () => {
        if (life.isOver) return;
        life.isOver = true;
        void sleep(dice.between(10, 150)).then(() => this.start());
      },
    };
    const options = { tenant: TENANT, data: disk.data, indexes, access: 'create', clock: () => this.#clock() };
    try {
      const ledger = await Ledger.open(disk.seenBy(life), options);
      life.host = { ledger, auditor, waiting: new WaitingActions(ledger) };
      this.#life = life;
      void this.#keepUp(life);
    } catch (error) {
      this.#world.expect(error);
      life.end();
    }
  }

  /** Gives `{output}` or `{error}`, or nothing if the server is down or goes down meanwhile. */
  async answer(operation, input, credential) {
    const life = this.#life;
    if (life.isOver) return undefined;
    const answer = await perform(life.host, operation, input, credential).then(
      (output) => ({ output }),
      (error) => ({ error }),
    );
    if (answer.error && (!(answer.error instanceof CustodyError) || answer.error.code === 'tampered')) {
      this.#world.history.surprises.push(answer.error);
    }
    return life.isOver ? undefined : answer;
  }

  /** Gives whether the server said that they are gone. */
  async erase(seqs) {
    const life = this.#life;
    if (life.isOver) return false;
    const { ledger } = life.host;
    const isScrubbed = await eraseEntries(ledger, seqs)
      .then(() => scrub(ledger))
      .catch(this.#world.expect);
    return isScrubbed && !life.isOver;
  }

  #clock() {
    const { dice, strikes } = this.#world;
    if (strikes('clock jump')) this.#skewMs = dice.pick([0, dice.between(-1500, 1500)]);
    return Date.now() + this.#skewMs;
  }

  async #keepUp(life) {
    const { dice, history, expect } = this.#world;
    const { ledger, waiting } = life.host;
    for (;;) {
      await sleep(dice.between(300, 900));
      if (life.isOver || this.#world.isOver) return;
      await waiting.sweep().catch(expect);
      await ledger.checkpoint().then((note) => history.checkpoints.push(note), expect);
    }
  }
}
