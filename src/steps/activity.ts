import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
import { Lineages } from './lineage.js';
import { withoutReplaced } from './versions.js';

/** How often one agent called one tool, by the gate's verdict. */
export interface ToolUse {
  readonly agent: string | null;
  readonly tool: string | null;
  allowed: number;
  held: number;
  denied: number;
  ungated: number;
}

export interface Activity {
  readonly actions: number;
  /** The time of the earliest of them. */
  readonly since?: string;
  readonly uses: readonly ToolUse[];
}

const COUNTED_ACTIONS = 1000;

/** The latest actions, counted. It costs the same in a ledger of any size, so it can be asked for often. */
export async function latestActivity(ledger: Ledger): Promise<Activity> {
  const page = await ledger.firstPage(ofKind('action'), { order: 'newest', pageSize: COUNTED_ACTIONS });
  const actions = await withoutReplaced(ledger, page as Entry<'action'>[]);
  const agents = (await new Lineages(ledger).of(actions)).map(({ agent }) => agent ?? '');
  const names = await ledger.spell([...agents.filter(Boolean), ...actions.map(({ body }) => body.tool)]);
  const uses = new Map<string, ToolUse>();
  for (const [at, { body }] of actions.entries()) {
    const who = { agent: names.get(agents[at] as string) ?? null, tool: names.get(body.tool) ?? null };
    const use = uses.get(JSON.stringify(who)) ?? { ...who, allowed: 0, held: 0, denied: 0, ungated: 0 };
    uses.set(JSON.stringify(who), use);
    use[body.verdict ?? 'ungated']++;
  }
  return {
    actions: actions.length,
    since:
      actions.length > 0 ? new Date(Math.min(...actions.map((action) => eventTime(action)))).toISOString() : undefined,
    uses: [...uses.values()],
  };
}
