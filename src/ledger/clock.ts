// Ledger time never runs backwards, so that nothing which has expired comes back. Where the machine's clock is behind
// it, as after a fast clock was put right, ledger time runs on at a fixed distance ahead of that clock.
import { type Body, type Draft, type Entry, SYSTEM } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Tables } from '../store/tables.js';
import { decodeEntry } from './decode.js';
import { type Digest, ofKind } from './indexing.js';
import { LedgerReader } from './reader.js';

export type ClockJump = Body<'clock-jump'>;

/** Machines' clocks differ a little. Ledger time waits for one that is no further behind than this. */
const SKEW_MS = 5000;
/** A clock that has gone on by more than this either jumped, or belongs to a ledger that was idle. */
const LEAP_MS = 2 * 86_400_000;

/** What a reading of the machine's clock means for the ledger. */
export interface ClockReading {
  /** Ledger time. */
  readonly now: number;
  /** How far ledger time runs ahead of the machine's clock. */
  readonly aheadMs: number;
  /** Set if the reading does not follow from the one before. */
  readonly jump?: ClockJump;
}

/** `latest` is the time of the ledger's last entry, and `last` the jump that was recorded last. */
export function readClock(clock: number, latest: number, last: ClockJump | undefined): ClockReading {
  const [lagMs, knownMs] = [latest - clock, last?.aheadMs ?? 0];
  const aheadMs = lagMs <= SKEW_MS ? 0 : lagMs <= knownMs + SKEW_MS ? knownMs : lagMs;
  const from = Math.max(latest - knownMs, last?.to ?? 0);
  const hasJumped = clock < from - SKEW_MS || clock > from + LEAP_MS;
  const now = Math.max(clock + aheadMs, latest);
  return { now, aheadMs, jump: hasJumped ? { from, to: clock, aheadMs } : undefined };
}

export async function lastClockJump(tables: Tables): Promise<ClockJump | undefined> {
  return (await new LedgerReader(tables).latestUnder(ofKind('clock-jump')))?.body as ClockJump | undefined;
}

/** Reads the machine's clock against the ledger as it is stored. */
export async function readStoredClock(tables: Tables, clock: () => number): Promise<ClockReading> {
  const [last, jump] = [await tables.lastEntry(), await lastClockJump(tables)];
  return readClock(clock(), last ? decodeEntry(last).time : 0, jump);
}

/**
 * When an entry is dated. One that decides nothing never takes ledger time over a leap, so that a question which is
 * asked on a fast clock expires no grant and refills no budget.
 */
export function dateOf(draft: Draft, now: number, latest: number): Pick<Entry, 'time' | 'at'> {
  if (now - latest <= LEAP_MS) return { time: now };
  if (draft.kind === 'disclosure') return { time: latest, at: now };
  const isBookkeeping =
    draft.kind === 'finding' ? draft.body.type === 'clock-jump' : ['clock-jump', 'cursor', 'name'].includes(draft.kind);
  return { time: isBookkeeping ? latest : now };
}

export function clockFindingId(digest: Digest, jump: Id): Id {
  return digest('finding', 'clock-jump', jump);
}

export function clockFinding(digest: Digest, { id, body }: Entry<'clock-jump'>): Draft<'finding'> {
  const [from, to] = [body.from, body.to].map((time) => new Date(time).toISOString());
  const ahead = `Ledger time cannot go back, so it runs on ${Math.round(body.aheadMs / 1000)} s ahead of that clock.`;
  const message =
    body.to > body.from
      ? `The clock went from ${from} to ${to} with nothing recorded between. Retention does not count that time yet. ` +
        'Check the clock, and acknowledge this finding only once it is right.'
      : `The clock went back from ${from} to ${to}. ${body.aheadMs > 0 ? ahead : 'Ledger time is not affected.'}`;
  return {
    ...{ kind: 'finding', id: clockFindingId(digest, id), basis: 'observed', actor: SYSTEM, causes: [id] },
    body: { type: 'clock-jump', agents: [], response: 'notify' },
    payloads: { message, detail: { from, to, aheadMs: body.aheadMs } },
  } as Draft<'finding'>;
}
