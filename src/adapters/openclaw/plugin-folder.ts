import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseOrNothing } from '../../ingest/openclaw/fields.js';
import { FirstHandIds, PLUGIN_FOLDER, SECRET_FILE } from '../../ingest/openclaw/first-hand.js';
import { writeSecretFile } from '../../ledger/secret-file.js';
import type { Id } from '../../model/ids.js';
import type { Route } from './places.js';

/** A sub-agent, by the place from which it was spawned and the call that did it. */
export interface Spawn {
  readonly from: Route;
  readonly action: Id;
}

const SPAWN_LIFE_MS = 30 * 24 * 3_600_000;

/** What the plugin keeps in OpenClaw's state folder, so that it outlasts the gateway. It holds no token and no content. */
export class PluginFolder {
  readonly ids: FirstHandIds;
  readonly #spawns: string;

  constructor(stateFolder: string) {
    const secret = join(stateFolder, PLUGIN_FOLDER, SECRET_FILE);
    if (!existsSync(secret)) writeSecretFile(secret, randomBytes(32).toString('base64url'));
    this.ids = new FirstHandIds(readFileSync(secret, 'utf8'));
    this.#spawns = join(stateFolder, PLUGIN_FOLDER, 'spawns');
    mkdirSync(this.#spawns, { recursive: true, mode: 0o700 });
  }

  /** `name` is the sub-agent's session key, or the id of its run. */
  keepSpawn(name: string, spawn: Spawn): void {
    writeFileSync(this.#fileOf(name), JSON.stringify(spawn), { mode: 0o600, flush: true });
  }

  spawnOf(name: string): Spawn | undefined {
    const file = this.#fileOf(name);
    return existsSync(file) ? (parseOrNothing(readFileSync(file, 'utf8')) as Spawn | undefined) : undefined;
  }

  dropOldSpawns(): void {
    for (const name of readdirSync(this.#spawns)) {
      const file = join(this.#spawns, name);
      if (Date.now() - statSync(file).mtimeMs > SPAWN_LIFE_MS) rmSync(file);
    }
  }

  #fileOf(name: string): string {
    return join(this.#spawns, `${this.ids.delegation(name)}.json`);
  }
}
