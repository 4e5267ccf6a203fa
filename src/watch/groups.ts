import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { type FindingFilter, findingEntries } from './listing.js';

export const GROUPINGS = ['kind', 'agent', 'run'] as const;

export interface FindingGroup {
  /** Null for the findings that name no agent, or no run. */
  readonly name: string | null;
  readonly count: number;
  readonly latest: string;
}

/** It counts every finding that matches, and reads no content. A finding that names two agents is in the group of each. */
export async function groupFindings(
  ledger: Ledger,
  filter: FindingFilter,
  by: (typeof GROUPINGS)[number],
): Promise<{ total: number; groups: FindingGroup[] }> {
  const groups = new Map<string | null, FindingGroup>();
  let total = 0;
  for await (const page of findingEntries(ledger, { ...filter, order: 'newest' })) {
    total += page.length;
    const agents = await ledger.spell(by === 'agent' ? page.flatMap(({ body }) => body.agents) : []);
    const namesOf = ({ run, body }: Entry<'finding'>): (string | null)[] => {
      if (by !== 'agent') return [by === 'kind' ? body.type : (run ?? null)];
      return body.agents.length > 0 ? body.agents.map((agent) => agents.get(agent) ?? null) : [null];
    };
    for (const entry of page) {
      for (const name of new Set(namesOf(entry))) {
        const { count = 0, latest = new Date(entry.time).toISOString() } = groups.get(name) ?? {};
        groups.set(name, { name, count: count + 1, latest });
      }
    }
  }
  return { total, groups: [...groups.values()] };
}
