import { z } from 'zod';
import { OUTCOMES } from '../model/action.js';
import { moment, name, reference } from './fields.js';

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
