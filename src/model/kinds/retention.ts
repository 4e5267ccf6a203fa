import { z } from 'zod';
import { PERIOD_PATTERN } from '../period.js';
import { count, id, name, time } from './fields.js';

const period = z.string().regex(PERIOD_PATTERN);

/** How long content is kept, who asked for it to go, and who saw it. `docs/format.md` lists each kind's payloads. */
export const retentionKinds = {
  /** A class of record, in place of any earlier one of its name. With no period, the class is removed. */
  'retention-class': z.strictObject({
    name,
    minimum: period.optional(),
    maximum: period.optional(),
    /** The event from which both are counted. Absent: each entry's own `time`. */
    from: name.optional(),
    /** Each list that is present narrows it: to runs with such a tool or agent, and to entries of such a kind. */
    tools: z.array(name).optional(),
    agents: z.array(name).optional(),
    kinds: z.array(name).optional(),
  }),
  /** The event happened to these runs at `time`. */
  'retention-event': z.strictObject({ event: name, time, runs: z.array(id) }),
  /** Nothing that it covers is erased. A hold `on` subjects names them in its payload. */
  'legal-hold': z.strictObject({ on: z.enum(['tenant', 'person', 'run', 'subjects']), id: id.optional() }),
  /** Ends the hold that is its parent. */
  'hold-release': z.strictObject({}),

  /** It is the parent of its lists, erasures, deferrals and end. What was searched for is counted, and never kept. */
  'erasure-request': z.strictObject({ person: id.optional(), run: id.optional(), subjects: count, entries: count }),
  /** Some of the positions that the request found. */
  'erasure-list': z.strictObject({ entries: z.array(count) }),
  /** What the request must leave for now, in place of any earlier deferral. An entry may have several reasons. */
  'erasure-deferral': z.strictObject({
    entries: count,
    reasons: z.array(
      z.strictObject({
        entries: count,
        hold: id.optional(),
        class: name.optional(),
        /** When the last of these entries leaves the class's minimum, or else the event that has yet to start it. */
        until: time.optional(),
        awaits: name.optional(),
      }),
    ),
  }),
  /** All that the request found is erased, and the store's files are cleared of it. */
  'erasure-end': z.strictObject({}),

  /** Content was shown or handed over, through the command or operation `via`. */
  disclosure: z.strictObject({
    form: z.enum(['view', 'export']),
    via: name,
    token: id.optional(),
    /** What it was about, if that was one run or one person. */
    run: id.optional(),
    person: id.optional(),
  }),
};
