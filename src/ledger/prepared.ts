// A commitment does not depend on its entry's position, so a large payload can be made ready on another thread. It then
// travels as bytes, since to build its value again would cost the ordering thread as much as parsing did.
import type { Payloads } from '../model/entry.js';
import type { Json } from '../model/json.js';

/** One payload, redacted and in its canonical form. */
export interface Committed {
  readonly salt: Uint8Array;
  readonly bytes: Uint8Array;
  readonly commitment: string;
}

/** Stands in a request for content that `recordable` would otherwise have to copy and redact. */
export class Prepared {
  readonly committed: Committed;

  constructor(committed: Committed) {
    this.committed = committed;
  }
}

const prepared = new WeakMap<Payloads, Map<string, Committed>>();

/** To all other code it is a payload like any other, which is parsed if it is ever read. */
export function addPrepared(payloads: Payloads, name: string, { committed }: Prepared): void {
  let value: Json | undefined;
  const get = (): Json => (value ??= JSON.parse(new TextDecoder().decode(committed.bytes)) as Json);
  Object.defineProperty(payloads, name, { enumerable: true, get });
  prepared.set(payloads, (prepared.get(payloads) ?? new Map()).set(name, committed));
}

export function preparedIn(payloads: Payloads): ReadonlyMap<string, Committed> | undefined {
  return prepared.get(payloads);
}

/** As a spread, which would parse each prepared payload. */
export function withMore(payloads: Payloads | undefined, more: Payloads): Payloads {
  const committed = payloads && prepared.get(payloads);
  if (!committed) return Object.assign({}, payloads, more);
  const all = Object.assign(Object.defineProperties({}, Object.getOwnPropertyDescriptors(payloads)), more);
  prepared.set(all, committed);
  return all;
}
