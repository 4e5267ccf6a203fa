import { z } from 'zod';
import { DENIALS } from '../reasons.js';
import { digest, id, name, signature, time } from './fields.js';

export const TOKEN_ROLES = ['agent', 'ingest', 'viewer', 'approver', 'committer', 'admin'] as const;

/** What a revocation or suspension applies to. A `tenant` has no id. */
const subject = z.strictObject({
  type: z.enum(['tenant', 'person', 'agent', 'run', 'grant', 'token']),
  id: name.optional(),
});

/** The `token` entry with which this was made, and whose revocation ends it. */
const madeWith = id.optional();

/** Who may do what. All of it can be rebuilt from the bodies alone. */
export const authorityKinds = {
  /** Takes effect. Its id is the contract's version. `proposal`, `key` and `signature` come from a second signer. */
  contract: z.strictObject({
    digest,
    proposal: id.optional(),
    signer: id.optional(),
    key: digest.optional(),
    signature: signature.optional(),
  }),
  /** A change to the contract `base` that waits for a second signer. */
  'contract-proposal': z.strictObject({ digest, base: id, madeWith }),
  /** The person's roles and Ed25519 public keys, in place of any earlier ones. */
  enrolment: z.strictObject({
    person: id,
    roles: z.array(name),
    keys: z.array(digest),
    /** The roles that their groups gave when they last signed in. */
    groupRoles: z.array(name).optional(),
    /** The `token` entry of the sign-in that made this change. */
    signIn: id.optional(),
  }),
  /** It is bound to its entry's run, if it has one. The entry's `grant` is the grant above it. */
  grant: z.strictObject({
    person: id,
    agent: name,
    tools: z.array(name),
    expires: time,
    dataClasses: z.array(name).optional(),
    /** Allowances below the contract's own, by budget. */
    budgets: z.array(z.strictObject({ budget: name, max: z.number().nonnegative() })).optional(),
    /** Only the first release wrote it: where the spending of a grant for one run was counted. */
    account: id.optional(),
    /** The SHA-256 of its first token. */
    token: digest,
    madeWith,
  }),
  /** Any token but a grant's first. */
  token: z.strictObject({
    role: z.enum(TOKEN_ROLES),
    person: id.optional(),
    grant: id.optional(),
    expires: time.optional(),
    /** Set on a token that came from a company sign-in, and only on one: the roles that the person's groups gave. */
    groupRoles: z.array(name).optional(),
    token: digest,
    madeWith,
  }),
  /** Of an agent's later token, `grant` is the grant that it was for. */
  revocation: z.strictObject({ subject, grant: id.optional() }),
  /** Its `causes` name the action that brought it on, if one did. */
  suspension: z.strictObject({ subject }),
  resumption: z.strictObject({ subject }),
  /** The gate refused something other than an action. */
  refusal: z.strictObject({
    request: z.enum(['run', 'delegation', 'handoff', 'decision']),
    reason: z.enum(DENIALS),
    contract: id.optional(),
  }),
};
