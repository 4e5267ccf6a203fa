import { REQUEST_BYTES } from '../client/http.js';

const MIB = 1024 * 1024;

/** `docs/server.md` explains them to users. */
export const serverLimits = {
  /** One request's body, before and after decompression. */
  requestBytes: REQUEST_BYTES,
  /** What the tokens of one role may have in flight. `room.ts` shares it out, and one grant gets at most half. */
  requests: 4096,
  /** For small bodies, and as much again for large ones. */
  inFlightBytes: 256 * MIB,
  streams: 512,
  /** How long a request may take to arrive. */
  receiveMs: 60_000,
  /** How long a stream waits for a client that is not reading. */
  stalledMs: 15_000,
  /** How long a shutdown waits for the requests in flight. */
  shutdownMs: 20_000,
};

export type ServerLimits = Readonly<typeof serverLimits>;
