import { z } from 'zod';
import { CLEARANCES, DENIALS, HOLDS } from '../reasons.js';
import { businessKey, count, digest, id, name, time } from './fields.js';

/** On an imported entry, the person whom the source named there. Everything beneath the entry inherits it. */
const person = id.optional();
/** On an imported entry that is a better reading of an earlier one: the id of the step's first entry. */
const replaces = id.optional();

/** What happens in a run. `docs/format.md` lists each kind's payloads. */
export const stepKinds = {
  /** Opens a run, whose id is the entry's id. `agent` received it. */
  trigger: z.strictObject({
    person,
    agent: name.optional(),
    channel: name.optional(),
    /** Who sent it, where several people reach an agent under one person's grant. */
    sender: id.optional(),
    /** It stands for an imported trace. Its content is that of the trace's root span, which is its child. */
    implied: z.literal(true).optional(),
    trace: z
      .string()
      .regex(/^[0-9a-f]{32}$/)
      .optional(),
    /** Under a standing grant: the SHA-256 of the token that is bound to this run. */
    token: digest.optional(),
    /** The `token` entry with which it was opened, if it was one. */
    madeWith: id.optional(),
  }),
  /** The work that opened the run has returned or thrown. Its authority ends, but for what `continues`. */
  'run-end': z.strictObject({
    status: z.enum(['ok', 'error']),
    /** The trigger, delegations or handoffs whose agents, and all beneath them, may act for this much longer. */
    continues: z.strictObject({ steps: z.array(id), forMs: count }).optional(),
  }),
  /** The actor gave `agent` a task, and `grant` to do it with. */
  delegation: z.strictObject({
    person,
    replaces,
    agent: name.optional(),
    tools: z.array(name).optional(),
    grant: id.optional(),
  }),
  /** The actor passed its output to `agent`, which may carry on under `grant`. */
  handoff: z.strictObject({ person, replaces, agent: name.optional(), grant: id.optional() }),
  decision: z.strictObject({
    person,
    replaces,
    type: name.optional(),
    model: name.optional(),
    promptVersion: name.optional(),
    temperature: z.number().optional(),
    /** A seed that a JSON number cannot hold exactly is spelled in digits. */
    seed: z.union([z.int(), z.string().regex(/^-?\d{1,20}$/)]).optional(),
    confidence: z.number().min(0).max(1).optional(),
    inputTokens: count.optional(),
    outputTokens: count.optional(),
    cost: z.number().nonnegative().optional(),
    /** The versions of shared state, and the facts, that its `causes` gave it. */
    state: z.array(z.strictObject({ key: id, version: count })).optional(),
    facts: z.array(id).optional(),
  }),
  /** A tool call. One that the gate saw is a proposal, with the verdict on it. */
  action: z.strictObject({
    person,
    replaces,
    tool: name,
    contract: id.optional(),
    verdict: z.enum(['allowed', 'held', 'denied']).optional(),
    reason: z.enum([...CLEARANCES, ...HOLDS, ...DENIALS]).optional(),
    rule: name.optional(),
    risk: z.number().min(0).max(1).optional(),
    /** Set if policies chose its signers, in place of the tool's own: so many people, each with one of the roles. */
    needs: z.array(z.strictObject({ roles: z.array(name), count: z.int().positive() })).optional(),
    executor: z.literal('committer').optional(),
    /** Set if it must wait, for a person or for the committer. Unless it is admitted before this, it is denied. */
    expires: time.optional(),
    businessKey: businessKey.optional(),
  }),
  /** How the action that is its parent ended. */
  outcome: z.strictObject({
    status: z.enum(['ok', 'error', 'denied', 'unknown']),
    /** Of an error: its executor says that nothing was changed. */
    noEffect: z.literal(true).optional(),
    reason: z.enum(DENIALS).optional(),
    rule: name.optional(),
  }),
  /** What an agent answered. */
  reply: z.strictObject({ person, replaces }),
  /** Any other work that a trace holds. It is kept because it links its children to their ancestors. */
  span: z.strictObject({
    person,
    replaces,
    /** It is the host's word of this action, which the gate recorded. */
    sameAs: id.optional(),
  }),
};
