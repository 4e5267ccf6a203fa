import { scrub } from '../ledger/erase.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Id } from '../model/ids.js';
import { reportLeaps } from './clock.js';
import { type ExpiryCalendar, expire } from './expiry.js';
import { REQUESTS } from './index-retention.js';
import { carryOut, openRequests } from './requests.js';
import { retryIfRulesChange, rulesIn, versionOfRules } from './rules.js';

export interface Enforced {
  /** Entries whose content was past its maximum. */
  readonly expired: number;
  /** Entries erased for requests that had been waiting. */
  readonly erased: number;
  /** False if a reader kept erased bytes in the store's files. */
  readonly cleared: boolean;
}

/** Each erasure is an entry and empties caches, so what falls due is gathered for this long. */
const GATHER_MS = 10 * 60_000;
/** How often the costly work is done: rebuilding a SQLite file, and reading the whole ledger to see which names expire. */
const FULL_PASS_MS = 24 * 3_600_000;
/** Whoever made a request carries it out. One with no progress after this long was interrupted. */
const HEAD_START_MS = 60_000;

/** Does all that is due, once, and clears the store's files even if an earlier try erased everything. */
export async function enforce(ledger: Ledger, waitMs?: number): Promise<Enforced> {
  await checkClock(ledger);
  const expired = await retryIfRulesChange(ledger, (guard) => expire(ledger, new Map(), guard));
  let erased = 0;
  for (const request of await openRequests(ledger)) erased += (await carryOut(ledger, request, waitMs)).erased;
  return { expired, erased, cleared: await scrub(ledger, waitMs) };
}

/** A ledger with no class of records counts no time, so its idle weeks are nobody's concern. */
async function checkClock(ledger: Ledger): Promise<void> {
  if ((await rulesIn(ledger)).classes.size > 0) await reportLeaps(ledger);
}

/**
 * Keeps one ledger to its rules, round after round. What it remembers only spares it reading: each erasure is checked
 * under the lock, so any number of processes may enforce, and stop at any moment.
 */
export class Enforcer {
  readonly #ledger: Ledger;
  readonly #calendar: ExpiryCalendar = new Map();
  /** When to look at each open request again. */
  readonly #next = new Map<Id, number>();
  #version: number | undefined;
  #requests: number | undefined;
  #wakeAt = 0;
  #rereadAt = 0;
  #scrubAt = 0;
  #isScrubOwed = false;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** It costs two look-ups unless something has changed or time has passed. */
  async round(stopping?: AbortSignal): Promise<void> {
    const { now } = this.#ledger;
    const [version, requests] = [await versionOfRules(this.#ledger), (await this.#ledger.latestUnder(REQUESTS))?.seq];
    // A next pass that is further off than it can be was planned on a clock that has since gone back.
    const isAfresh = version !== this.#version || now >= this.#rereadAt || this.#rereadAt > now + FULL_PASS_MS;
    if (!isAfresh && requests === this.#requests && now < this.#wakeAt) return;
    if (isAfresh) {
      this.#calendar.clear();
      this.#next.clear();
      this.#scrubAt = Math.min(this.#scrubAt, now + FULL_PASS_MS);
    }
    // Until this round has succeeded, what is remembered may be ahead of what was done.
    this.#version = undefined;
    await checkClock(this.#ledger);
    const wakeAt = await this.#carryOutRequests(version, stopping);
    await this.#expire(version, stopping);
    if (isAfresh) this.#rereadAt = now + FULL_PASS_MS;
    [this.#version, this.#requests, this.#wakeAt] = [version, requests, Math.min(wakeAt, now + GATHER_MS)];
  }

  /** Gives when a request that was left to its maker is next to be looked at. */
  async #carryOutRequests(version: number, stopping?: AbortSignal): Promise<number> {
    const ledger = this.#ledger;
    let wakeAt = Number.POSITIVE_INFINITY;
    for (const request of await openRequests(ledger)) {
      const { id, seq, time } = request;
      if (seq > version && ledger.now < time + HEAD_START_MS) wakeAt = Math.min(wakeAt, time + HEAD_START_MS);
      else if (!stopping?.aborted && ledger.now >= (this.#next.get(id) ?? 0)) {
        this.#next.set(id, (await carryOut(ledger, request)).next);
      }
    }
    return wakeAt;
  }

  async #expire(version: number, stopping?: AbortSignal): Promise<void> {
    const ledger = this.#ledger;
    let isFirstTry = true;
    const expired = await retryIfRulesChange(ledger, (guard, current) => {
      if (!isFirstTry || current !== version) this.#calendar.clear();
      isFirstTry = false;
      return expire(ledger, this.#calendar, guard, stopping);
    });
    this.#isScrubOwed ||= expired > 0;
    if (!this.#isScrubOwed || ledger.now < this.#scrubAt || !(await scrub(ledger))) return;
    this.#isScrubOwed = false;
    this.#scrubAt = ledger.now + FULL_PASS_MS;
  }
}
