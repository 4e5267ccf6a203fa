import { setTimeout as sleep } from 'node:timers/promises';
import { refuseUnknownOptions } from '../contract/known-options.js';
import type { Sighting, Unsettled } from '../memory/records.js';
import { STORING_MS } from '../memory/state.js';
import { fingerprint } from '../memory/values.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { exactJson, nearestJson } from '../model/json.js';
import { claimState, endWrite, readState, releaseState, writeState } from '../operations/state.js';
import type { AgentChannel } from './causes.js';
import { unlessDenied } from './denied-error.js';

/** Versioned records that all the tenant's agents share. Every read and write is recorded. */
export interface State {
  /** A record that was never written has version 0 and no value. */
  read<Value = unknown>(key: string): Promise<Versioned & { readonly value: Value | undefined }>;
  /** If the record has moved on from `basedOn`, it throws a `conflict`: read again. `undefined` empties the record. */
  write(key: string, value: unknown, options: WriteOptions): Promise<Versioned>;
  /**
   * Holds the record while `work` runs, for at most `expiresInMs`, by default five minutes. Another agent's claim
   * meanwhile throws a `conflict`, and its write is a finding.
   */
  claim<T>(key: string, work: () => T | Promise<T>, options?: { readonly expiresInMs?: number }): Promise<T>;
  /** The same over a store of your own, which keeps the values. All who share the store must give it the same name. */
  wrap(name: string, store: OwnStore): State;
}

export interface Versioned {
  /** The entry that records the read or write, for `causes`. */
  readonly id: string;
  readonly version: number;
}

export interface WriteOptions {
  /** The version that was read, or 0 for a new record. */
  readonly basedOn: number;
  /** Takes a stale write. It is still counted, and still a finding. */
  readonly overwrite?: boolean;
  /** From now on, only agents that may touch this class can read or write the record. */
  readonly dataClass?: string;
  /** The agent's latest decision or admitted action is added to these. */
  readonly causes?: readonly string[];
  /** Which try this is, counted from 1, where the orchestration repeats a step. */
  readonly attempt?: number;
}

/** A `Map` is one. Either method may be `async`. `get` gives `undefined` or `null` for no record. */
export interface OwnStore {
  get(key: string): unknown;
  // biome-ignore lint/suspicious/noExplicitAny: each store states the type of its own values
  set(key: string, value: any): unknown;
}

const LONGEST_WAIT_MS = 200;

export class SharedState implements State {
  readonly #agent: AgentChannel;
  readonly #own: { readonly name: string; readonly store: OwnStore } | undefined;

  constructor(agent: AgentChannel, own?: { readonly name: string; readonly store: OwnStore }) {
    this.#agent = agent;
    this.#own = own;
  }

  async read<Value>(key: string): Promise<Versioned & { value: Value | undefined }> {
    const { send, causes } = this.#agent;
    const store = this.#own?.name;
    const { answer, stored } = await this.#settled(key, (sighting) => send(readState, { key, store, sighting }));
    const { id, version, value } = unlessDenied(answer);
    causes.read(JSON.stringify([store, key]), id);
    return { id, version, value: (this.#own ? stored : value) as Value | undefined };
  }

  async write(key: string, value: unknown, options: WriteOptions): Promise<Versioned> {
    const { send, causes: tracker } = this.#agent;
    const causes = [...new Set([...(options?.causes ?? []), tracker.latest ?? []].flat())];
    const content = this.#own
      ? { store: this.#own.name, fingerprint: fingerprintOf(value) }
      : { value: value === undefined ? undefined : exactJson(value, 'value') };
    const { answer } = await this.#settled(key, (sighting) =>
      send(writeState, { ...options, ...content, key, sighting, causes }),
    );
    const { status, id, version } = unlessDenied(answer);
    if (status === 'stale') {
      throw new CustodyError('conflict', `"${key}" is at version ${version}, not ${options.basedOn}. Read it again.`);
    }
    if (this.#own) await this.#store(this.#own.store, key, value, id);
    return { id, version };
  }

  async claim<T>(key: string, work: () => T | Promise<T>, options: { expiresInMs?: number } = {}): Promise<T> {
    refuseUnknownOptions('claim()', options, { expiresInMs: true });
    const { expiresInMs } = options;
    const { send, warn } = this.#agent;
    const { id } = unlessDenied(await send(claimState, { key, store: this.#own?.name, expiresInMs }));
    try {
      return await work();
    } finally {
      await send(releaseState, { claim: id }).catch((error) =>
        warn(`Claim ${id} stays until it expires. ${messageOf(error)}`),
      );
    }
  }

  wrap(name: string, store: OwnStore): State {
    return new SharedState(this.#agent, { name, store });
  }

  async #store(store: OwnStore, key: string, value: unknown, write: string): Promise<void> {
    const { send, warn } = this.#agent;
    let status: 'ok' | 'error' = 'error';
    try {
      await store.set(key, value);
      status = 'ok';
    } finally {
      await send(endWrite, { write, status }).catch((error) =>
        warn(`How write ${write} ended was not recorded. ${messageOf(error)}`),
      );
    }
  }

  /** Asks until the user's store and the ledger have been seen at one moment, with no other write on its way. */
  async #settled<Reply extends { readonly status: string }>(
    key: string,
    ask: (sighting?: Sighting) => Promise<Reply | Unsettled>,
  ): Promise<{ answer: Exclude<Reply, { status: 'unsettled' }>; stored: unknown }> {
    const deadline = Date.now() + 2 * STORING_MS;
    let stamp: number | undefined;
    for (let waitMs = 1; Date.now() < deadline; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
      const stored = await this.#own?.store.get(key);
      const answer = await ask(this.#own && { fingerprint: fingerprintOf(stored), stamp });
      if (answer.status !== 'unsettled') return { answer: answer as Exclude<Reply, { status: 'unsettled' }>, stored };
      stamp = (answer as Unsettled).stamp;
      if (stamp === undefined) await sleep(waitMs);
    }
    throw new CustodyError('overloaded', `"${key}" is being changed without pause. Try again later.`);
  }
}

function fingerprintOf(value: unknown): string {
  return fingerprint(value === undefined || value === null ? undefined : nearestJson(value, 'value'));
}
