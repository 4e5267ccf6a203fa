import { z } from 'zod';
import { RESPONSES } from '../findings.js';
import { id, name } from './fields.js';

/** Conclusions about other entries: findings, marks and polls. `docs/format.md` lists each kind's payloads. */
export const watchKinds = {
  /** Its `causes` are its evidence. `agents` are those that it is about. */
  finding: z.strictObject({ type: name, agents: z.array(name), response: z.enum(RESPONSES) }),
  /** A person has seen the finding that is its parent. */
  acknowledgement: z.strictObject({}),
  /** A person or a check judged the decision or reply that is its parent, which `agent` made. */
  mark: z.strictObject({ agent: name, correct: z.boolean(), check: name.optional() }),
  /** The places in the run that are asked to restate the objectives, and those that the run's cap left out. */
  poll: z.strictObject({ objectives: id, asked: z.array(id), capped: z.array(id) }),
  /** How the restatement by `agent`, at the place `holder`, compares. Its parent is the poll. */
  belief: z.strictObject({
    holder: id,
    agent: name,
    objectives: id,
    /** Absent: the belief is unknown. */
    comparison: z.strictObject({ asserts: z.array(name), contradicts: z.array(name), omits: z.array(name) }).optional(),
  }),
};
