import { LRUCache } from 'lru-cache';
import { objectIn } from '../../ingest/fields.js';
import type { Json, JsonObject } from '../../model/json.js';
import type { ProxiedAgent } from './proxied-agent.js';

/** By name, the tools that have been in a `tools/list`. */
export type ListedTools = Map<unknown, JsonObject>;

export function noteListed(listed: ListedTools, tools: Json | undefined): void {
  if (Array.isArray(tools)) for (const tool of tools.map(objectIn)) listed.set(tool.name, tool);
}

/** What each grant's clients have been shown. A client may keep a list for longer than its connection lasts. */
export class ShownTools {
  readonly #byGrant = new LRUCache<string, ListedTools>({ max: 1000 });

  to({ grant = '' }: ProxiedAgent): ListedTools {
    const listed = this.#byGrant.get(grant) ?? new Map();
    this.#byGrant.set(grant, listed);
    return listed;
  }
}
