import { z } from 'zod';
import { businessKey, digest, id, name, signature, time } from './fields.js';

/** `signIn` is the `token` entry of the company sign-in under which it was given, if it was. */
const signed = z.strictObject({ key: digest, signature, signIn: id.optional() });

/** What happens to a proposal. The parent of each is the action, or the proposed contract, that it is about. */
export const gateKinds = {
  /** The gate ran these checks, and all passed. */
  confirmation: z.strictObject({ checks: z.array(name).min(1) }),
  approval: signed,
  rejection: signed,
  /** These roles are called on, for a proposal that nobody answered or a decision that its agent does not own. */
  escalation: z.strictObject({ roles: z.array(name) }),
  /** The executor's exclusive claim. Its `causes` are the approvals that it used up. */
  admission: z.strictObject({
    /** Past this, a missing outcome reads `unknown`. */
    deadline: time,
    /** Only the first release wrote `accounts`. */
    charges: z
      .array(z.strictObject({ budget: name, amount: z.number().nonnegative(), accounts: z.array(id).optional() }))
      .optional(),
  }),
  /** The business keys of calls that were recorded without them. It has no parent. */
  'business-keys': z.strictObject({
    calls: z.array(z.strictObject({ action: id, key: businessKey })),
    /** Every call before this contract has now been keyed by these, its rules. */
    complete: z.strictObject({ contract: id, rules: z.array(id) }).optional(),
  }),
};
