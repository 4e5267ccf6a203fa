import { z } from 'zod';
import { OUTCOMES } from '../model/action.js';
import { name, reference } from './fields.js';

const moment = z.iso.datetime({ offset: true, error: 'expected a time such as 2027-02-01T09:30:00Z' }).optional();

export const stepFilter = z.strictObject({
  person: name.optional().describe('Under any of their linked names.'),
  agent: name.optional(),
  tool: name.optional(),
  outcome: z.enum(OUTCOMES).optional(),
  run: reference.optional(),
  since: moment,
  until: moment.describe('Included, as `since` is.'),
});

export function filterOf<Asked extends z.output<typeof stepFilter>>({
  since,
  until,
  ...rest
}: Asked): Omit<Asked, 'since' | 'until'> & { since?: number; until?: number } {
  return {
    ...rest,
    since: since === undefined ? undefined : Date.parse(since),
    // Steps are shown to the millisecond and kept to the microsecond.
    until: until === undefined ? undefined : Date.parse(until) + 0.999,
  };
}
