// A request is recorded with all that it found before anything is erased. What follows needs only the ledger, so any
// process may carry it on, after a crash or years later, and each step is checked again under the lock.
import { barIfDisabled } from '../authority/enrolment.js';
import { restrict } from '../authority/restrictions.js';
import { eraseEntries, type Guard, scrub } from '../ledger/erase.js';
import { childOf } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, type Fold, type View } from '../ledger/view.js';
import { type Actor, type Body, type Entry, isKind, SYSTEM } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { canonicalJson, type Json } from '../model/json.js';
import { recordEarlierKeys } from './earlier-keys.js';
import { progressOf, REQUESTS } from './index-retention.js';
import { type ErasureBar, longest, NEVER, RetentionPolicy, reasonOf } from './keeper.js';
import { retentionOfLabels } from './labels.js';
import { isLabel, pagesAt } from './reading.js';
import { retryIfRulesChange } from './rules.js';
import type { SearchResult, SearchTarget } from './search.js';

export type ErasureRequest = Entry<'erasure-request'>;
export type Deferral = Body<'erasure-deferral'>;

/** What may go now, and what must wait. */
export interface ErasurePlan {
  readonly content: readonly number[];
  readonly labels: readonly Entry[];
  readonly deferral: Deferral;
  /** When more may go, unless the rules change first. */
  readonly next: number;
}

export interface ErasureProgress {
  /** `unfinished`: it was interrupted, or erased bytes are still in the store's files. */
  readonly status: 'done' | 'deferred' | 'unfinished';
  readonly deferral?: Deferral;
}

const LIST_ENTRIES = 50_000;

export function recordRequest(
  transaction: Transaction,
  { id, actor, reason }: { readonly id: Id; readonly actor: Actor; readonly reason?: Json },
  { person, run, subjects = [] }: SearchTarget,
  found: SearchResult,
): ErasureRequest {
  const seqs = [...found.entries.keys()];
  const body = { person, run, subjects: subjects.length, entries: seqs.length };
  const links = { basis: 'enforced', actor } as const;
  const request = transaction.append({ ...links, kind: 'erasure-request', id, body, payloads: { reason } });
  for (let at = 0; at < seqs.length; at += LIST_ENTRIES) {
    const entries = seqs.slice(at, at + LIST_ENTRIES);
    transaction.append({ ...links, kind: 'erasure-list', parent: id, body: { entries } });
  }
  return request;
}

const open: Fold<Map<Id, ErasureRequest>> = {
  initial: () => new Map(),
  apply(requests, entry) {
    if (entry.kind === 'erasure-request') requests.set(entry.id, entry);
    else requests.delete(entry.parent as Id);
    return requests;
  },
};

export async function openRequests(view: View): Promise<ErasureRequest[]> {
  return [...(await view.fold(REQUESTS, open)).values()];
}

export async function progressIn(view: View, request: Id): Promise<ErasureProgress> {
  const steps = await view.fold(progressOf(request), everyEntry);
  const last = steps.at(-1);
  if (steps.some(({ kind }) => kind === 'erasure-end')) return { status: 'done' };
  return isKind(last, 'erasure-deferral') ? { status: 'deferred', deferral: last.body } : { status: 'unfinished' };
}

export async function listedBy(ledger: Ledger, { id }: ErasureRequest): Promise<number[]> {
  const children = await ledger.under([childOf(id)]);
  return children.flatMap(({ kind, body }) => (kind === 'erasure-list' ? body.entries : []));
}

/** Decides, for the entries at these rising positions that still have content, which may be erased now. */
export async function judge(ledger: Ledger, seqs: readonly number[]): Promise<ErasurePlan> {
  const keeper = await RetentionPolicy.over(ledger);
  const tally = new DeferralCounter();
  const content: number[] = [];
  const found: Entry[] = [];
  for await (const page of pagesAt(ledger, seqs)) {
    for (const entry of await ledger.withContent(page)) {
      if (isLabel(entry)) found.push(entry);
      else if (keeper.barsNothing || !tally.defers((await keeper.keeping(entry)).bars)) content.push(entry.seq);
    }
  }
  const keepings = await retentionOfLabels(ledger, keeper, keeper.barsNothing ? [] : found, await ledger.size());
  // A record shows its person under the first of their linked names, so these go together.
  const people = longest(found.flatMap(({ kind, id }) => (kind === 'person' && keepings.get(id)) || []));
  const labels = found.filter(({ kind, id }) => !tally.defers((kind === 'person' ? people : keepings.get(id))?.bars));
  return { content, labels, deferral: tally.deferral(), next: tally.next };
}

/** Erases what may go, clears the store's files, and records what is left. Gives when to try again. */
export async function carryOut(
  ledger: Ledger,
  request: ErasureRequest,
  waitMs?: number,
): Promise<{ erased: number; next: number }> {
  const seqs = await listedBy(ledger, request);
  await recordEarlierKeys(ledger);
  let erased = 0;
  const verdict = await retryIfRulesChange(ledger, async (guard) => {
    const judged = await judge(ledger, seqs);
    const parent = request.id;
    const labels = judged.labels.map(({ seq }) => seq);
    const guardLabels: Guard = async (transaction, locked) => {
      await guard(transaction, locked);
      await disable(transaction, judged.labels, parent);
    };
    const erasures = [
      ...(await eraseEntries(ledger, judged.content, { parent, guard })),
      // Names go last, so that a request that was interrupted can still be made again by name.
      ...(await eraseEntries(ledger, labels, { parent, guard: guardLabels })),
    ];
    for (const { body } of erasures) erased += body.entries.length;
    return judged;
  });
  const isRecorded = await conclude(ledger, request, verdict.deferral, waitMs);
  return { erased, next: isRecorded ? verdict.next : 0 };
}

/** Authority must not outlive the name by which it could be traced or revoked. */
async function disable(transaction: Transaction, labels: readonly Entry[], request: Id): Promise<void> {
  const people = labels.filter(({ kind }) => kind === 'person');
  for (const { id } of people) await barIfDisabled(transaction, id, request);
  for (const { id } of people) {
    await restrict(transaction, 'revocation', { subject: { type: 'person', id }, actor: SYSTEM, causes: [request] });
  }
}

/** Records the request's end or deferral, but only once the erased bytes have left the store. False if a reader kept them in the files. */
async function conclude(
  ledger: Ledger,
  request: ErasureRequest,
  deferral: Deferral,
  waitMs?: number,
): Promise<boolean> {
  const isNews = async (view: View): Promise<boolean> => {
    const { status, deferral: recorded = {} } = await progressIn(view, request.id);
    return status !== 'done' && canonicalJson(recorded) !== canonicalJson(deferral);
  };
  if (!(await isNews(ledger))) return true;
  if (deferral.entries < request.body.entries && !(await scrub(ledger, waitMs))) return false;
  await ledger.transact(async (transaction) => {
    if (!(await isNews(transaction))) return;
    const links = { basis: 'enforced', actor: SYSTEM, parent: request.id } as const;
    if (deferral.entries === 0) transaction.append({ ...links, kind: 'erasure-end', body: {} });
    else transaction.append({ ...links, kind: 'erasure-deferral', body: deferral });
  });
  return true;
}

class DeferralCounter {
  next = NEVER;
  #entries = 0;
  readonly #reasons = new Map<string, ErasureBar & { readonly entries: number }>();

  /** Counts one entry, if anything bars its erasure. */
  defers(bars: readonly ErasureBar[] = []): boolean {
    if (bars.length === 0) return false;
    this.#entries++;
    this.next = Math.min(this.next, Math.max(...bars.map(({ until }) => until)));
    for (const bar of bars) {
      const { entries = 0, until = 0 } = this.#reasons.get(reasonOf(bar)) ?? {};
      this.#reasons.set(reasonOf(bar), { ...bar, entries: entries + 1, until: Math.max(until, bar.until) });
    }
    return true;
  }

  deferral(): Deferral {
    const reasons = [...this.#reasons.values()].map(({ until, ...rest }) =>
      until === NEVER ? rest : { ...rest, until },
    );
    return { entries: this.#entries, reasons };
  }
}
