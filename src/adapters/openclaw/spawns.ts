import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { objectIn, parseOrNothing, textIn } from '../../ingest/fields.js';
import { FirstHandIds, PLUGIN_FOLDER, SECRET_FILE } from '../../ingest/openclaw/first-hand.js';
import { writeSecretFile } from '../../ledger/secret-file.js';
import type { Id } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import type { GrantRoute } from './grants.js';

/** A sub-agent, by the grant under which it was spawned and the call that did it. */
export interface Spawn {
  readonly from: GrantRoute;
  readonly action: Id;
  /** Known only to the process that saw the call. */
  readonly task?: string;
}

const SPAWN_LIFE_MS = 30 * 24 * 3_600_000;

/** The plugin's ids come from a secret in OpenClaw's state folder, which an import of the transcripts reads too. */
export function idsIn(stateFolder: string): FirstHandIds {
  const secret = join(stateFolder, PLUGIN_FOLDER, SECRET_FILE);
  if (!existsSync(secret)) writeSecretFile(secret, randomBytes(32).toString('base64url'));
  return new FirstHandIds(readFileSync(secret, 'utf8'));
}

/** Which call started which sub-agent. It is kept in files, with no token and no content, to outlast the gateway. */
export class Spawns {
  readonly #folder: string;
  readonly #ids: FirstHandIds;
  readonly #underWay = new Set<Promise<void>>();
  readonly #recent = new LRUCache<string, Spawn>({ max: 1000 });

  constructor(stateFolder: string, ids: FirstHandIds) {
    this.#folder = join(stateFolder, PLUGIN_FOLDER, 'spawns');
    this.#ids = ids;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.#folder)) {
      const file = join(this.#folder, name);
      if (Date.now() - statSync(file).mtimeMs > SPAWN_LIFE_MS) rmSync(file);
    }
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
      for (const name of [child, runId]) {
        if (child && name) writeFileSync(this.#fileOf(name), JSON.stringify(spawn), { mode: 0o600, flush: true });
      }
    };
  }

  /**
   * A child may start before the call that spawned it has returned its key, and not every child's key marks it as one.
   * So no session is taken for a person's while a spawn is under way.
   */
  async of(sessionKey: string): Promise<Spawn | undefined> {
    const earlier = [...this.#underWay];
    for (;;) {
      const spawn = this.#recent.get(sessionKey) ?? this.#stored(sessionKey);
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
      .flatMap((part) => this.#stored(part) ?? [])
      .at(-1);
  }

  #stored(name: string): Spawn | undefined {
    const file = this.#fileOf(name);
    return existsSync(file) ? (parseOrNothing(readFileSync(file, 'utf8')) as Spawn | undefined) : undefined;
  }

  /** `name` is the sub-agent's session key, or the id of its run. */
  #fileOf(name: string): string {
    return join(this.#folder, `${this.#ids.delegation(name)}.json`);
  }
}
