// How the server shares what it can hold. Nobody is given more while they hold as much as would be left, so one who
// floods gets half, two get a third each, and some always stays free for a newcomer.
import type { Socket } from 'node:net';
import { CustodyError } from '../model/errors.js';
import type { ServerLimits } from './limits.js';

/** A tenant, and within it a standing grant with all that was delegated from it, or else a token. */
export type Holder = readonly [tenant: string, credential: string];

/** For a room that is not shared out, where whoever comes first may fill it. */
export const ANYONE: Holder = ['', ''];

/** A tenant may hold this many times what would be left, so that a few of its grants cannot shut out the rest of it. */
const TENANT_MULTIPLE = 8;

interface Waiter {
  readonly holder: Holder;
  readonly amount: number;
  readonly enter: () => void;
}

/** So many requests, or so many bytes. */
export class Room {
  readonly size: number;
  #free: number;
  readonly #ofTenants = new Map<string, number>();
  readonly #ofCredentials = new Map<string, number>();
  readonly #waiting = new Set<Waiter>();

  constructor(size: number) {
    this.size = size;
    this.#free = size;
  }

  /** False if it does not fit now. */
  tryTake(holder: Holder, amount: number): boolean {
    const left = this.#free - amount;
    const [ofTenant, own] = this.#heldBy(holder);
    if (left < 0 || (holder !== ANYONE && (own > left || ofTenant > TENANT_MULTIPLE * left))) return false;
    this.#add(holder, amount);
    return true;
  }

  /** Waits until it fits. It gives false if the connection closes first. */
  async take(holder: Holder, amount: number, connection: Socket): Promise<boolean> {
    if (connection.destroyed) return false;
    if (this.tryTake(holder, amount)) return true;
    return new Promise((resolve) => {
      const leave = (hasEntered: boolean): void => {
        this.#waiting.delete(waiter);
        connection.off('close', abandon);
        resolve(hasEntered);
      };
      const abandon = (): void => leave(false);
      const waiter = { holder, amount, enter: () => leave(true) };
      this.#waiting.add(waiter);
      connection.on('close', abandon);
    });
  }

  /** Those who hold least are let in first. */
  release(holder: Holder, amount: number): void {
    if (amount === 0) return;
    this.#add(holder, -amount);
    if (this.#waiting.size === 0) return;
    const ranked = [...this.#waiting].map((waiter) => ({ waiter, held: this.#heldBy(waiter.holder) }));
    for (const { waiter } of ranked.sort((a, b) => a.held[0] - b.held[0] || a.held[1] - b.held[1])) {
      if (this.tryTake(waiter.holder, waiter.amount)) waiter.enter();
    }
  }

  #heldBy([tenant, credential]: Holder): [ofTenant: number, own: number] {
    return [this.#ofTenants.get(tenant) ?? 0, this.#ofCredentials.get(credential) ?? 0];
  }

  #add([tenant, credential]: Holder, amount: number): void {
    this.#free -= amount;
    addTo(this.#ofTenants, tenant, amount);
    addTo(this.#ofCredentials, credential, amount);
  }
}

function addTo(held: Map<string, number>, key: string, amount: number): void {
  const sum = (held.get(key) ?? 0) + amount;
  if (sum === 0) held.delete(key);
  else held.set(key, sum);
}

/** The room that one request has for its body. */
export interface BodyRoom {
  /** Counts a small body's bytes as they arrive, and throws once there is no room for them. */
  weigh(bytes: number): void;
  /** Waits for room for a large body, which is meanwhile left unread. */
  reserve(bytes: number, connection: Socket): Promise<void>;
}

/** Bounds the work in flight. Large bodies have a room of their own, so that no small one waits for them. */
export class InFlight {
  readonly #requests: Room;
  readonly #small: Room;
  readonly #large: Room;

  constructor({ requests, inFlightBytes }: Pick<ServerLimits, 'requests' | 'inFlightBytes'>) {
    this.#requests = new Room(requests);
    this.#small = new Room(inFlightBytes);
    this.#large = new Room(inFlightBytes);
  }

  async carry<T>(holder: Holder, work: (room: BodyRoom) => Promise<T>): Promise<T> {
    if (!this.#requests.tryTake(holder, 1)) throw overloaded('requests');
    let [small, large] = [0, 0];
    try {
      return await work({
        weigh: (bytes) => {
          if (!this.#small.tryTake(holder, bytes)) throw overloaded('bytes');
          small += bytes;
        },
        reserve: async (bytes, connection) => {
          const amount = Math.min(bytes, this.#large.size);
          if (!(await this.#large.take(holder, amount, connection))) throw overloaded('bytes');
          large += amount;
        },
      });
    } finally {
      this.#requests.release(holder, 1);
      this.#small.release(holder, small);
      this.#large.release(holder, large);
    }
  }
}

function overloaded(what: string): CustodyError {
  return new CustodyError('overloaded', `The server has too many ${what} in flight. Try again shortly.`);
}
