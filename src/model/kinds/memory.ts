import { z } from 'zod';
import { DENIALS } from '../reasons.js';
import { count, id, name, time } from './fields.js';

const dataClasses = z.array(name).optional();

/** Shared state, memory and objectives. `docs/format.md` lists each kind's payloads. */
export const memoryKinds = {
  /** Gives a random id to a text that may be personal data. `store` names the user's own store that has the record. */
  key: z.strictObject({ of: z.enum(['record', 'subject', 'document']), store: name.optional() }),
  /** The actor was kept from state or memory. */
  'access-refusal': z.strictObject({ reason: z.enum(DENIALS) }),

  /** Its `causes` name the entry that made the version. Version 0 is a record that does not exist. */
  'state-read': z.strictObject({ key: id, version: count }),
  'state-write': z.strictObject({
    key: id,
    basedOn: count,
    /** The version that the record had. The write is stale if this is not `basedOn`. */
    found: count,
    /** The version that it made. Absent if it was refused. */
    version: count.optional(),
    /** The entry that made the version which it found. */
    previous: id.optional(),
    /** The decision or admitted action behind it. */
    behind: id.optional(),
    /** The claim that someone else had on the record. */
    claim: z.strictObject({ id, agent: name }).optional(),
    dataClasses,
    /** In the user's own store: until when it may still be on its way there. */
    deadline: time.optional(),
  }),
  /** Whether the user's own store took the write that is its parent. */
  'state-stored': z.strictObject({ key: id, status: z.enum(['ok', 'error']) }),
  /** The user's own store held a value that no recorded write gave it. With `expected`, another value was known. */
  'state-found': z.strictObject({ key: id, version: count, expected: id.optional(), dataClasses }),
  claim: z.strictObject({ key: id, expires: time }),
  /** Ends the claim that is its parent. */
  release: z.strictObject({ key: id }),

  /** A value in its run's memory. */
  note: z.strictObject({}),
  /** Its `causes` name the facts from which it was derived, whose data classes it has too. */
  fact: z.strictObject({ subject: id, document: id.optional(), version: name.optional(), dataClasses }),
  /** The facts that the actor was given, and how many its data classes kept from it. */
  recall: z.strictObject({ facts: z.array(id), withheld: count }),
  /** A source document now has this version. Without one, it was deleted. */
  revision: z.strictObject({ document: id, version: name.optional() }),
  /** These facts may no longer be used. */
  withdrawal: z.strictObject({ reason: z.enum(['revised', 'deleted', 'quarantined']), facts: z.array(id) }),

  /** A version of a run's constraints. `holders` are the places in the run whose copy it put out of date. */
  objectives: z.strictObject({
    version: count,
    constraints: z.array(name),
    changed: z.array(name).optional(),
    holders: z.array(id).optional(),
  }),
  /** What the delegation or handoff that is its parent passed from the place `from` to `agent`. */
  briefing: z.strictObject({
    from: id,
    agent: name,
    objectives: id,
    constraints: z.array(name),
    /** The sender declared the ids, the library passed a delegate all of them, or a handoff declared none. */
    tagging: z.enum(['declared', 'inherited', 'untagged']),
  }),
  /** The actor fetched this version of the objectives, or said that it works to it. */
  refresh: z.strictObject({ objectives: id, acknowledged: z.literal(true).optional() }),
};
