import type { Index } from '../ledger/indexing.js';
import type { Id } from '../model/ids.js';

/** The payload `keys`: keyed digests of arguments, which are erased with the arguments. */
export type Keys = {
  /** Of a held action's grant, tool and arguments, by which an identical retry finds it. */
  readonly call?: Id;
  /** Of the tool and arguments of a write that must not be repeated blindly. */
  readonly effect?: Id;
  /** Of the forms of an admission's `by` argument, for each of its charges in turn. */
  readonly by?: readonly (readonly Id[] | null)[];
};

/** Nothing looks these up, but a ledger of the first release holds their terms, and must still verify. */
type FirstReleaseKeys = { readonly business?: Id; readonly charges?: readonly (Id | null)[] };

export const WAITING = 'waiting';
/** The outcomes that are unknown, and the admissions that try such an action again. */
export const IN_DOUBT = 'in-doubt';
export const sameCall = (digest: Id): string => `call:${digest}`;
export const sameEffect = (digest: Id): string => `effect:${digest}`;
export const sameBusinessKey = (group: Id): string => `business:${group}`;

export const gateIndex: Index = {
  reads: ['keys'],
  terms(entry, payloads) {
    const { call, effect, business, charges = [] } = (payloads.keys ?? {}) as Keys & FirstReleaseKeys;
    if (entry.kind === 'admission') {
      const terms = (entry.body.charges ?? []).flatMap(({ budget, accounts = [] }, at) =>
        accounts.map((account) => `charge:${account}:${charges[at] ?? ''}:${budget}`),
      );
      return entry.attempt === undefined ? terms : [...terms, IN_DOUBT];
    }
    if (entry.kind === 'outcome')
      return entry.body.status === 'unknown' && entry.basis !== 'imported' ? [IN_DOUBT] : [];
    if (entry.kind === 'business-keys') return entry.body.calls.map(({ key }) => sameBusinessKey(key.group));
    if (entry.kind !== 'action') return [];
    const group = entry.body.businessKey?.group ?? business;
    const terms = [
      entry.body.expires !== undefined && WAITING,
      call && sameCall(call),
      effect && sameEffect(effect),
      group && sameBusinessKey(group),
    ];
    return terms.filter((term) => typeof term === 'string');
  },
};
