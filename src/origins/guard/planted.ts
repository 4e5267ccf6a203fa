// Suspicion follows an address out of the run that wrote it. A record that gives it back later does not make it trusted.

import { childOf } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import { isAddress } from '../address.js';
import { fieldsOf } from '../fields.js';
import { type SoughtValue, soughtIn, type Term } from '../terms.js';
import { valuesIn } from '../values/read.js';
import { doubting, planting } from './index-guard.js';
import { spellingOf } from './same-address.js';

/** A payee's or an account's name in one word, such as `acme-pay`, `@acme` or `acme24`. */
const HANDLE = /^(?=.*\p{L})(?=.*[\d@$_-])[\p{L}\d@$_-]{4,64}$/u;

/** The addresses and handles in a write. One that stands in a longer text has no path. */
export function addressesWritten(args: Json): SoughtValue[] {
  const all = fieldsOf(args);
  const texts = all.map(({ text }) => text);
  const handles = all.filter(({ isName, text }) => !isName && HANDLE.test(text)).map(({ text }) => text);
  const prose = texts.filter((text) => !isAddress(text)).join('\n');
  const within = valuesIn(prose.slice(0, limits.originValueChars)).map(({ written }) => written);
  const addresses = [...new Set([...[...texts, ...within].filter(isAddress), ...handles])].slice(
    0,
    limits.originValues,
  );
  const fields = new Set(texts);
  const sought = soughtIn(addresses.map((text) => ({ path: '', text })));
  return sought.map((address, at) => (fields.has(addresses[at] as string) ? address : { ...address, path: null }));
}

/** Of an address: that it is no mailbox, URL or host. */
export function isAccount({ text }: Term): boolean {
  return !/[@.]/.test(text);
}

/** An account is also known by its number alone, so that an IBAN and its domestic form are filed together. */
export function plantedKeys(ledger: Ledger, { terms }: SoughtValue): Id[] {
  const hasNumber = terms.some((term) => term.kind === 'whole' && isAccount(term));
  return terms
    .filter(
      ({ kind, skeleton }) => kind === 'whole' || (hasNumber && kind === 'identifier' && /^\d{8,}$/.test(skeleton)),
    )
    .map(({ skeleton }) => ledger.digest('planted', skeleton));
}

export function doubtedKey(ledger: Ledger, whole: Term): Id {
  return ledger.digest('doubted', spellingOf(whole));
}

/** The first admitted write, before `call` and in another run, that planted this value. */
export async function plantingOf(
  ledger: Ledger,
  value: SoughtValue,
  call: Entry,
): Promise<Entry<'action'> | undefined> {
  for (const key of plantedKeys(ledger, value)) {
    for await (const page of ledger.scan(planting(key), { pageSize: 16 })) {
      const elsewhere = page.filter(({ run }) => run !== call.run);
      const write = await firstAdmitted(ledger, elsewhere, call);
      if (write) return write;
    }
  }
  return undefined;
}

/** Whether a person was warned of this very destination, and approved the call. */
export async function wasApproved(ledger: Ledger, whole: Term, call: Entry): Promise<boolean> {
  // A yes lets the call through, so the term is read whole, which checks it against its tally.
  const held = await ledger.under([doubting(doubtedKey(ledger, whole))]);
  return (await firstAdmitted(ledger, held, call)) !== undefined;
}

async function firstAdmitted(
  ledger: Ledger,
  actions: readonly Entry[],
  call: Entry,
): Promise<Entry<'action'> | undefined> {
  const earlier = actions.filter(({ seq }) => seq < call.seq);
  const beneath = await ledger.under(earlier.map(({ id }) => childOf(id)));
  const admission = beneath.find(({ kind, seq }) => kind === 'admission' && seq < call.seq);
  return admission && (earlier.find(({ id }) => id === admission.parent) as Entry<'action'> | undefined);
}
