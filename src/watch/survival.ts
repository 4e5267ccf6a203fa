import type { Holdings } from '../memory/holdings.js';
import type { Entry } from '../model/entry.js';

/** The share of the constraints that a hop carried. For an untagged handoff it is not known. */
export function survivalAt({ body }: Entry<'briefing'>, { versions }: Holdings): number | null {
  const all = versions.get(body.objectives)?.body.constraints.length;
  if (body.tagging === 'untagged') return null;
  return all ? body.constraints.length / all : 1;
}
