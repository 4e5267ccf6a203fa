// Erasure cannot be undone, so retention counts only the time that it has reason to believe has passed.
import { type ClockJump, clockFinding, clockFindingId } from '../ledger/clock.js';
import { childOf, ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';

const DAY_MS = 86_400_000;
/** A quiet week is ordinary, so a leap up to this long is believed once it has stood for a day. */
const ORDINARY_LEAP_MS = 7 * DAY_MS;

export interface RetentionClock {
  /** The machine's clock, less the leaps that are still in doubt. */
  readonly now: number;
  /** When the entry was written, on that clock. */
  written(entry: Entry): number;
}

export async function retentionClock(ledger: Ledger): Promise<RetentionClock> {
  const { aheadMs, jump: unrecorded } = await ledger.readClock();
  const clock = ledger.machineClock();
  const jumps = await jumpsIn(ledger);
  let doubtMs = 0;
  const weigh = ({ from, to }: ClockJump, isBelieved: boolean): void => {
    // A jump back undoes the leaps before it.
    if (to < from || !isBelieved) doubtMs = Math.max(doubtMs + to - from, 0);
  };
  for (const jump of jumps) {
    weigh(jump.body, isLong(jump.body) ? await isAcknowledged(ledger, jump) : clock >= jump.body.to + DAY_MS);
  }
  if (unrecorded) weigh(unrecorded, false);

  const lastBack = unrecorded?.aheadMs ? undefined : jumps.findLast(({ body }) => body.to < body.from);
  return {
    now: clock - doubtMs,
    written(entry) {
      const time = entry.basis === 'imported' ? entry.time : eventTime(entry);
      return lastBack && entry.seq >= lastBack.seq ? time - aheadMs : time;
    },
  };
}

/** Records any jump of the clock, and raises a finding for each leap that only a person can confirm. */
export async function reportLeaps(ledger: Ledger): Promise<void> {
  if ((await ledger.readClock()).jump) await ledger.transact(() => {});
  for (const jump of (await jumpsIn(ledger)).filter(({ body }) => isLong(body))) {
    const id = clockFindingId(ledger.digest, jump.id);
    if (await ledger.get(id)) continue;
    await ledger.transact(async (transaction) => {
      if (!(await transaction.get(id))) transaction.append(clockFinding(transaction.digest, jump));
    });
  }
}

function jumpsIn(ledger: Ledger): Promise<Entry<'clock-jump'>[]> {
  return ledger.under([ofKind('clock-jump')]) as Promise<Entry<'clock-jump'>[]>;
}

function isLong({ from, to }: ClockJump): boolean {
  return to - from > ORDINARY_LEAP_MS;
}

async function isAcknowledged(ledger: Ledger, jump: Entry): Promise<boolean> {
  const children = await ledger.under([childOf(clockFindingId(ledger.digest, jump.id))]);
  return children.some(({ kind }) => kind === 'acknowledgement');
}
