import type { Index } from '../../ledger/indexing.js';
import type { Id } from '../../model/ids.js';

/** What the guard adds to an action's payload `keys`. They are keyed digests, and are erased with the arguments. */
export type GuardKeys = {
  /** Its untrusted destinations. Present, though it may be empty, exactly if the guard objected. */
  readonly doubted?: readonly Id[];
  /** The addresses that it wrote with nothing to vouch for them, after its run had read untrusted content. */
  readonly planted?: readonly Id[];
};

export const doubting = (digest: Id): string => `doubted:${digest}`;
export const planting = (digest: Id): string => `planted:${digest}`;

export const guardIndex: Index = {
  reads: ['keys'],
  terms(entry, payloads) {
    if (entry.kind !== 'action') return [];
    const { doubted = [], planted = [] } = (payloads.keys ?? {}) as GuardKeys;
    const { verdict, expires } = entry.body;
    if (verdict === 'denied' && entry.basis === 'enforced') return [];
    return [...(verdict === 'held' && expires !== undefined ? doubted.map(doubting) : []), ...planted.map(planting)];
  },
};
