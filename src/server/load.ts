import { CustodyError } from '../model/errors.js';

/** Counts a request's bytes as they arrive, and throws once there is no room for them. */
export type Weigh = (bytes: number) => void;

/** Bounds the work in flight. What does not fit is refused at once, and never queued. */
export class InFlightLimit {
  readonly #most: { readonly requests: number; readonly inFlightBytes: number };
  #requests = 0;
  #bytes = 0;

  constructor(most: { readonly requests: number; readonly inFlightBytes: number }) {
    this.#most = most;
  }

  async carry<T>(work: (weigh: Weigh) => Promise<T>): Promise<T> {
    if (this.#requests >= this.#most.requests) throw overloaded('requests');
    let own = 0;
    this.#requests++;
    try {
      return await work((bytes) => {
        if (this.#bytes + bytes > this.#most.inFlightBytes) throw overloaded('bytes');
        own += bytes;
        this.#bytes += bytes;
      });
    } finally {
      this.#requests--;
      this.#bytes -= own;
    }
  }
}

function overloaded(what: string): CustodyError {
  return new CustodyError('overloaded', `The server has too many ${what} in flight. Try again shortly.`);
}
