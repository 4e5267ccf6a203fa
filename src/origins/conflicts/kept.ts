// One call of a run follows nearly the same entries as the call before it, so a process keeps what it read for that one.
// This is only a shortcut: whatever is missing is read again.
import { LRUCache } from 'lru-cache';
import { inRun, ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, eventTime } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import type { Name } from '../../model/names.js';

/** One content of a run. */
export interface Passage {
  /** A `source` came from outside the crew, and a `prompt` may repeat anything. The others are an agent's own words. */
  readonly role: 'source' | 'prompt' | 'task' | 'answer' | 'arguments';
  /** The entry whose payload it is. */
  readonly holder: Entry;
  /** Who wrote it or, of a source, who read it. */
  readonly agent?: Name;
  /** Of a result: the call that gave it. */
  readonly call?: Entry<'action'>;
  readonly content: Json | undefined;
  readonly chars: number;
}

/** A run usually gains fewer entries than this between two of its writes. A run with no more is not worth keeping. */
const STRIDE = 16;
const RUNS_KEPT = 32;
/** In characters. Each passage is charged for its entry too. */
const ROOM = { all: 4 * limits.conflictChars, entry: 512 };

const windows = new WeakMap<Ledger, LRUCache<Id, readonly Entry[]>>();
const passages = new WeakMap<Ledger, { readonly erasure: Id | undefined; readonly kept: LRUCache<string, Passage> }>();

/** The run's last entries before the call, newest first. */
export async function latestEntries(ledger: Ledger, run: Id, call: Entry): Promise<readonly Entry[]> {
  const most = limits.conflictEntries;
  if (call.basis === 'imported') {
    // Imports arrive in any order, so nothing can be kept of them.
    return ledger.firstPage(inRun(run), { order: 'newest', pageSize: most, until: eventTime(call) });
  }
  const runs = windows.get(ledger) ?? new LRUCache<Id, readonly Entry[]>({ max: RUNS_KEPT });
  windows.set(ledger, runs);
  const known = runs.get(run) ?? [];
  const pageSize = known.length > 0 ? STRIDE : most;
  let latest: Entry[] = [];
  for await (const page of ledger.scan(inRun(run), { order: 'newest', after: call, pageSize })) {
    const met = page.findIndex(({ id }) => id === known[0]?.id);
    latest = latest.concat(met < 0 ? page : [...page.slice(0, met), ...known]).slice(0, most);
    if (met >= 0 || latest.length === most) break;
  }
  if (latest.length > STRIDE && latest.every(({ basis }) => basis !== 'imported')) runs.set(run, latest);
  else runs.delete(run);
  return latest;
}

/** The passages that were read since the ledger's latest erasure. */
export async function keptPassages(ledger: Ledger): Promise<LRUCache<string, Passage>> {
  const erasure = (await ledger.latestUnder(ofKind('erasure')))?.id;
  let state = passages.get(ledger);
  if (!state || state.erasure !== erasure) {
    const sizeCalculation = ({ chars }: Passage): number => chars + ROOM.entry;
    state = { erasure, kept: new LRUCache({ maxSize: ROOM.all, sizeCalculation }) };
    passages.set(ledger, state);
  }
  return state.kept;
}
