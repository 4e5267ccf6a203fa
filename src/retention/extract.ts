import { shownName } from '../authority/people.js';
import type { Ledger } from '../ledger/ledger.js';
import { eventTime } from '../model/entry.js';
import { Lineages } from '../steps/lineage.js';
import { keysIn, runOf, withPayloadsAt } from './reading.js';
import type { SearchResult } from './search.js';

/** What a search found, as JSON Lines that can be read without the ledger. */
export async function* extract(ledger: Ledger, { entries }: SearchResult): AsyncGenerator<string> {
  for await (const { entry, payloads } of withPayloadsAt(ledger, [...entries.keys()])) {
    const { id, seq, kind, basis, actor } = entry;
    const agent = actor?.type === 'agent' ? actor.id : undefined;
    const tool = entry.kind === 'action' ? entry.body.tool : undefined;
    const names = await ledger.spell([agent, tool].filter((name) => name !== undefined));
    const keys = await ledger.payloads(await ledger.getAll(keysIn(entry)));
    const line = {
      ...{ id, kind, basis, time: new Date(eventTime(entry)).toISOString(), found: entries.get(seq) },
      run: await runOf(new Lineages(ledger), entry),
      by: actor?.type === 'person' ? await shownName(ledger, actor.id) : undefined,
      agent: agent && names.get(agent),
      tool: tool && names.get(tool),
      keys: keys.size > 0 ? [...keys.values()].map(({ key }) => key) : undefined,
      content: payloads,
    };
    yield `${JSON.stringify(line)}\n`;
  }
}
