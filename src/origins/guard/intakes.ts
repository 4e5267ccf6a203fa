// A process keeps the intake of each run that it guards, and reads only what the ledger has gained since. That is only
// a shortcut: one that is missing, after a restart or to save room, is read again, and the answers are the same.
import { LRUCache } from 'lru-cache';
import type { Contract } from '../../contract/contract.js';
import { inRun, ofKind } from '../../ledger/indexing.js';
import type { Ledger, Scan } from '../../ledger/ledger.js';
import { weightOf } from '../../ledger/tallies.js';
import type { Entry } from '../../model/entry.js';
import { DamageError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { limits } from '../../model/limits.js';
import { oneAtATime } from '../../model/one-at-a-time.js';
import { type Lineage, Lineages } from '../../steps/lineage.js';
import { runSoFar } from '../run-so-far.js';
import { Intake } from './intake.js';

interface Followed {
  readonly intake: Intake;
  readonly contract: Contract;
  /** The ledger's latest erasure when it was begun. After another, it may know what it must not. */
  readonly erasure: Id | undefined;
  readonly inTurn: ReturnType<typeof oneAtATime>;
  /** How far the run has been read. It is set once the trigger is in. */
  read?: Pick<Scan, 'after' | 'passed'>;
}

/** Roughly, in bytes. The room is enough for a run at the limits. */
const SIZE = { character: 2, arrival: 2048, all: 4 * limits.originChars };

const followed = new WeakMap<Ledger, LRUCache<Id, Followed>>();

/** What a call's run had taken in. Only what lies `before` that position came before the call. */
export async function intakeAt(
  ledger: Ledger,
  contract: Contract,
  call: Entry<'action'>,
): Promise<{ intake: Intake; before: number }> {
  if (call.basis !== 'imported' && call.run)
    return { intake: await follow(ledger, contract, call.run), before: call.seq };
  // Imports arrive in any order, so nothing can be kept of them.
  const lineages = new Lineages(ledger);
  const [target] = (await lineages.of([call])) as [Lineage];
  const { earlier, isComplete } = await runSoFar(ledger, lineages, target);
  const trigger = await lineages.of(await ledger.getAll(target.gap && target.run ? [target.run] : []));
  const run = [...trigger, ...earlier];
  const positions = new Map(run.map(({ entry }, at) => [entry.id, at]));
  const intake = new Intake(ledger, contract);
  await intake.add(run, ({ id }) => positions.get(id) ?? 0);
  if (!isComplete) intake.first.unread = -1;
  return { intake, before: run.length };
}

/** Brings a live run's intake up to date. */
export async function follow(ledger: Ledger, contract: Contract, run: Id): Promise<Intake> {
  const runs = followed.get(ledger) ?? new LRUCache<Id, Followed>({ maxSize: SIZE.all });
  followed.set(ledger, runs);
  const erasure = (await ledger.latestUnder(ofKind('erasure')))?.id;
  const known = runs.get(run);
  const isCurrent = known?.contract === contract && known.erasure === erasure;
  const state = isCurrent ? known : { intake: new Intake(ledger, contract), contract, erasure, inTurn: oneAtATime() };
  const { intake } = state;
  const keep = (): void => {
    runs.delete(run);
    runs.set(run, state, { size: SIZE.character * intake.characters + SIZE.arrival * (intake.count + 1) });
  };
  keep();
  try {
    await state.inTurn(() => catchUp(ledger, run, state));
  } catch (error) {
    if (!(error instanceof DamageError)) throw error;
    if (runs.peek(run) === state) runs.delete(run);
    // An import can put an entry among those that were already read, so only a reading from the start shows damage.
    if (isCurrent) return follow(ledger, contract, run);
    throw error;
  }
  keep();
  return intake;
}

/** Live entries are in the order of their times. It reads to the end, even past the limits, so that the tally is checked. */
async function catchUp(ledger: Ledger, run: Id, state: Followed): Promise<void> {
  const { intake } = state;
  // Another system's log has no say in what Custody recorded at first hand.
  const isLive = ({ basis }: Entry): boolean => basis !== 'imported';
  const take = async (page: readonly Entry[]): Promise<void> => {
    if (Number.isFinite(intake.first.unread)) return;
    await intake.add(await new Lineages(ledger).of(page.filter(isLive)), ({ seq }) => seq);
  };
  if (!state.read) await take(await ledger.getAll([run]));
  state.read ??= {};
  let { passed = 0 } = state.read;
  for await (const page of ledger.scan(inRun(run), state.read)) {
    await take(page);
    for (const entry of page) {
      passed += weightOf(entry);
      if (isLive(entry)) state.read = { after: entry, passed };
    }
  }
}
