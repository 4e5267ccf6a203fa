import { Holdings } from '../../memory/holdings.js';
import { against, agentOf, type BuiltIn, listed, WORK } from '../detector.js';

/** An agent that has finished, or that refreshes before it goes on, does no harm. So this waits for it to work. */
export const staleContext: BuiltIn<Holdings> = {
  kind: 'stale-context',
  on: ['objectives', 'briefing', 'refresh', ...WORK],
  wakesOn: (entry) => entry.kind === 'objectives' && entry.body.version > 1,
  start: () => new Holdings(),
  detect(entry, { memory }) {
    const isWork = entry.actor?.type === 'agent' && (WORK as readonly string[]).includes(entry.kind);
    const held = memory.take(entry).byPlace.get(entry.parent as string);
    if (!isWork || !held?.missed) return [];
    const { missed, objectives, since, place } = held;
    const { version, changed, holders = [] } = missed.body;
    const fanOut = holders.length;
    const stalenessMs = entry.time - missed.time;
    return [
      {
        ...against(entry),
        about: [place, missed.id],
        evidence: [since.id, missed.id, entry.id],
        message: `${agentOf(entry)} went on with version ${objectives.body.version} of the objectives, after version ${version} corrected ${listed(changed ?? [])}.`,
        detail: { correction: missed.id, held: objectives.body.version, version, changed, fanOut, stalenessMs },
      },
    ];
  },
};
