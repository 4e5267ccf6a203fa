// A label is an entry that holds a person's name, a key's text or an undeclared name. It is stored once, so it must be
// kept for as long as any record that refers to it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Ledger } from '../ledger/ledger.js';
import { PAGE_ENTRIES } from '../ledger/pages.js';
import type { LedgerReader } from '../ledger/reader.js';
import type { Entry, Kind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { longest, NEVER, type Retention, type RetentionPolicy } from './keeper.js';
import { keysIn, peopleIn } from './reading.js';

/** Asking about a person, or disabling them, must not make their name last longer. */
const BOOKKEEPING: readonly Kind[] = ['erasure-request', 'erasure', 'revocation', 'disclosure'];
/** What an admin set up, or a source's current version: its names never expire, though they can be erased. */
const STANDING: readonly Kind[] = ['enrolment', 'person-link', 'token', 'revision'];
const OPAQUE_NAME = /(?<="#)\w{24}/g;

/** The entries from `start` up to, and without, `end` that refer to the labels, newest first. */
export async function* usesOf(
  reader: LedgerReader,
  labels: ReadonlySet<Id>,
  start: number,
  end: number,
): AsyncGenerator<[label: Id, use: Entry]> {
  for (let top = end; top > start && labels.size > 0; top -= PAGE_ENTRIES) {
    for (const entry of (await reader.between(Math.max(start, top - PAGE_ENTRIES), top)).reverse()) {
      if (BOOKKEEPING.includes(entry.kind)) continue;
      const names = JSON.stringify(entry).match(OPAQUE_NAME) ?? [];
      for (const label of [...peopleIn(entry), ...keysIn(entry), ...names]) if (labels.has(label)) yield [label, entry];
    }
    await nextTurn();
  }
}

/**
 * How long each label is kept, going by the ledger's first `size` entries.
 * A label for which `isSettled` says yes is looked into no further.
 */
export async function retentionOfLabels(
  ledger: Ledger,
  keeper: RetentionPolicy,
  labels: readonly Entry[],
  size: number,
  isSettled: (keeping: Retention) => boolean = () => false,
): Promise<Map<Id, Retention>> {
  const own = new Map<Id, Retention>();
  for (const label of labels) own.set(label.id, await keeper.keeping(label));
  const used = new Map<Id, Retention>();
  const open = new Set(own.keys());
  // An undeclared name's entry comes after its first use.
  const first = labels.reduce((least, { kind, seq }) => Math.min(least, kind === 'name' ? 0 : seq), size);
  for await (const [label, use] of usesOf(ledger, open, first, size)) {
    const authority = STANDING.includes(use.kind) ? NEVER : use.kind === 'grant' ? use.body.expires : 0;
    const earlier = used.get(label) ?? { bars: own.get(label)?.bars ?? [], expires: 0 };
    const keeping = longest([earlier, await keeper.keepingRunOf(use), { bars: [], expires: authority }]);
    used.set(label, keeping);
    if (isSettled(keeping)) open.delete(label);
  }
  return new Map([...own, ...used]);
}
