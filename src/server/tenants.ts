import { LRUCache } from 'lru-cache';
import { chainOf } from '../authority/standing.js';
import { authenticate, issuerOf, type Role, tokenDigest, tokenId } from '../authority/tokens.js';
import type { Auditor } from '../gate/checks.js';
import { WaitingActions } from '../gate/waiting-actions.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Ledgers } from '../ledger/ledgers.js';
import type { LedgerReader } from '../ledger/reader.js';
import { CustodyError } from '../model/errors.js';
import type { Host } from '../operations/operation.js';
import type { Holder } from './room.js';

/** What never changes about a token. Whether it still stands is checked again by whatever it asks for. */
export interface TokenOwner {
  readonly host: Host;
  readonly role: Role;
  readonly share: Holder;
}

const CACHED_TOKENS = 50_000;

/** Every ledger in a store, including those that are created while the server runs. */
export class Tenants {
  readonly #ledgers: Ledgers;
  readonly #auditor: Auditor;
  readonly #watch: (ledger: Ledger) => void;
  readonly #readers = new Map<string, LedgerReader>();
  readonly #hosts = new Map<string, Promise<Host>>();
  /** By the token's digest. Clients choose ids, so another tenant may hold an entry with a token's id. */
  readonly #holders = new LRUCache<string, TokenOwner>({ max: CACHED_TOKENS });

  constructor(ledgers: Ledgers, auditor: Auditor, watch: (ledger: Ledger) => void) {
    this.#watch = watch;
    this.#ledgers = ledgers;
    this.#auditor = auditor;
  }

  names(): Promise<string[]> {
    return this.#ledgers.tenantNames();
  }

  hasRoom(): Promise<boolean> {
    return this.#ledgers.hasRoom();
  }

  /** A ledger that fails to open fails alone, and is tried again the next time. */
  host(tenant: string): Promise<Host> {
    let host = this.#hosts.get(tenant);
    if (!host) {
      host = this.#open(tenant);
      this.#hosts.set(tenant, host);
      host.catch(() => this.#hosts.delete(tenant));
    }
    return host;
  }

  async opened(): Promise<Host[]> {
    const results = await Promise.allSettled(this.#hosts.values());
    return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  }

  /** The holder of a token that `holderOf` has found before. */
  known(token: string): TokenOwner | undefined {
    return this.#holders.get(tokenDigest(token));
  }

  async holderOf(token: string): Promise<TokenOwner> {
    const tenant = await this.#tenantOf(token);
    const host = await this.host(tenant);
    const { role, grant } = await authenticate(host.ledger, token).catch(host.ledger.damageStop.rethrow);
    // An agent gains no room by delegating, or by opening runs.
    const [root] = await chainOf(host.ledger, grant?.id).catch(host.ledger.damageStop.rethrow);
    const holder = { host, role: role as Role, share: [tenant, `${tenant} ${root?.id ?? tokenId(token)}`] } as const;
    this.#holders.set(tokenDigest(token), holder);
    return holder;
  }

  /** For a token that was found void, so that its next request is refused before its body is read. */
  forget(token: string): void {
    this.#holders.delete(tokenDigest(token));
  }

  async #open(tenant: string): Promise<Host> {
    const ledger = await this.#ledgers.ledger(tenant, 'write');
    this.#watch(ledger);
    return { ledger, auditor: this.#auditor, waiting: new WaitingActions(ledger) };
  }

  async #tenantOf(token: string): Promise<string> {
    const id = tokenId(token);
    if (id === undefined) {
      throw new CustodyError('unauthenticated', 'That is not a Custody token. Send all of it, from "cst_" on.');
    }
    let failure: unknown;
    for (const tenant of await this.names()) {
      try {
        const reader = this.#readers.get(tenant) ?? (await this.#ledgers.reader(tenant));
        this.#readers.set(tenant, reader);
        if (issuerOf(await reader.get(id), token)) return tenant;
      } catch (error) {
        // A ledger that is damaged, or has moved to another store, must not lock out the tenants after it.
        const code = error instanceof CustodyError ? error.code : undefined;
        if (code === 'tampered') failure ??= error;
        else if (code !== 'conflict') throw error;
      }
    }
    throw failure ?? new CustodyError('unauthenticated', 'No ledger on this server issued that token.');
  }
}
