import type { Index } from '../ledger/indexing.js';
import type { Id } from '../model/ids.js';

/** The payload `keys`: keyed digests of arguments, which are erased with the arguments. */
export type Keys = {
  /** Of a held action's grant, tool and arguments, by which an identical retry finds it. */
  readonly call?: Id;
  readonly business?: Id;
  /** Of an admission's `by` argument, for each of its charges in turn. */
  readonly charges?: readonly (Id | null)[];
};

export const WAITING = 'waiting';
export const sameCall = (digest: Id): string => `call:${digest}`;
export const sameBusinessKey = (digest: Id): string => `business:${digest}`;
export const charged = (budget: string, account: Id, by?: Id | null): string =>
  `charge:${account}:${by ?? ''}:${budget}`;

export const gateIndex: Index = {
  reads: ['keys'],
  terms(entry, payloads) {
    const { call, business, charges = [] } = (payloads.keys ?? {}) as Keys;
    if (entry.kind === 'admission') {
      // Once a charge's key is erased, it falls under the term that every key's allowance includes.
      return (entry.body.charges ?? []).flatMap(({ budget, accounts }, at) =>
        accounts.map((account) => charged(budget, account, charges[at])),
      );
    }
    if (entry.kind !== 'action') return [];
    const terms = [
      entry.body.expires !== undefined && WAITING,
      call && sameCall(call),
      business && sameBusinessKey(business),
    ];
    return terms.filter((term) => typeof term === 'string');
  },
};
