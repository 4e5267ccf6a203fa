import { z } from 'zod';
import { count, digest, id, name, signature } from './fields.js';

/** The ledger's own bookkeeping. */
export const ledgerKinds = {
  /** Entry 0. `key` is a C2SP verifier key; `digestKey` is the SHA-256 of the secret digest key. */
  genesis: z.strictObject({ origin: z.string(), key: z.string(), digestKey: digest }),
  /** `key` signs from here on. The key before it signed that, with the `root` of all the earlier entries. */
  'key-rotation': z.strictObject({ key: z.string(), root: digest, signature }),
  /** Holds an undeclared name in its payload `name`. */
  name: z.strictObject({}),
  /** Every payload of the entries at these earlier positions was removed. */
  erasure: z.strictObject({ entries: z.array(count) }),
  /** The entries from `first` to `last` came back from an archive, without their payloads. */
  loss: z.strictObject({ first: count, last: count }),
  /** A source gave other content, kept in the payload `record`, for the entry that is this one's parent. */
  conflict: z.strictObject({}),
  /** A reader that follows the ledger has dealt with every entry before `position`. */
  cursor: z.strictObject({ reader: name, position: count }),
  /** A writer's clock went `from` one reading `to` another. From here ledger time runs `aheadMs` ahead of that clock. */
  'clock-jump': z.strictObject({ from: count, to: count, aheadMs: count }),
  /** Introduces a person, whose id is the entry's id and whose name is the payload `name`. */
  person: z.strictObject({
    /** It is indexed by its folded name. Without this, by its exact one. */
    folded: z.literal(true).optional(),
  }),
  /** These people are one human, known by the name of the first. */
  'person-link': z.strictObject({ people: z.array(id).min(2) }),
};
