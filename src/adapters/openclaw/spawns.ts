import { LRUCache } from 'lru-cache';
import { objectIn, textIn } from '../../ingest/openclaw/fields.js';
import type { JsonObject } from '../../model/json.js';
import type { PluginFolder, Spawn } from './plugin-folder.js';

type Recent = Spawn & { readonly task?: string };

/** Which call started which sub-agent. */
export class Spawns {
  readonly #folder: PluginFolder;
  readonly #underWay = new Set<Promise<void>>();
  readonly #recent = new LRUCache<string, Recent>({ max: 1000 });

  constructor(folder: PluginFolder) {
    this.#folder = folder;
  }

  /** For an admitted `sessions_spawn`. What it gives must be called with the details of the result, or with none. */
  begin(spawn: Spawn, params: unknown): (details: JsonObject) => void {
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#underWay.add(ended);
    return (details) => {
      const [child, runId] = [textIn(details.childSessionKey), textIn(details.runId)];
      if (child) this.#recent.set(child, { ...spawn, task: textIn(objectIn(params).task) });
      this.#underWay.delete(ended);
      end();
      for (const name of [child, runId]) if (child && name) this.#folder.keepSpawn(name, spawn);
    };
  }

  /**
   * A child may start before the call that spawned it has returned its key, and not every child's key marks it as one.
   * So no session is taken for a person's while a spawn is under way.
   */
  async of(sessionKey: string): Promise<Recent | undefined> {
    const earlier = [...this.#underWay];
    for (;;) {
      const spawn = this.#recent.get(sessionKey) ?? this.#folder.spawnOf(sessionKey);
      if (spawn) return spawn;
      const waiting = earlier.filter((ended) => this.#underWay.has(ended));
      if (waiting.length === 0) return undefined;
      await Promise.race(waiting);
    }
  }

  /** The id of a turn that reports on sub-agents holds the ids of their runs. Of several, this gives the last. */
  reportedIn(runId: string): Spawn | undefined {
    return runId
      .split(/[:,]/)
      .flatMap((part) => this.#folder.spawnOf(part) ?? [])
      .at(-1);
  }
}
