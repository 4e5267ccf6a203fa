import type { Guard } from '../ledger/erase.js';
import type { Ledger } from '../ledger/ledger.js';
import type { LedgerReader } from '../ledger/reader.js';
import type { Fold, View } from '../ledger/view.js';
import type { Body, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { CHANGES, RULES } from './index-retention.js';

export type RecordClass = Body<'retention-class'>;

export interface Rules {
  readonly classes: Map<string, RecordClass>;
  /** Those in force. */
  readonly holds: Map<Id, Entry<'legal-hold'>>;
}

const rules: Fold<Rules> = {
  initial: () => ({ classes: new Map(), holds: new Map() }),
  apply(state, entry) {
    if (entry.kind === 'legal-hold') state.holds.set(entry.id, entry);
    else if (entry.kind === 'hold-release') state.holds.delete(entry.parent as Id);
    else if (entry.kind === 'retention-class') putClass(state.classes, entry.body);
    return state;
  },
};

export function putClass(classes: Rules['classes'], given: RecordClass): void {
  if (given.minimum ?? given.maximum) classes.set(given.name, given);
  else classes.delete(given.name);
}

export function rulesIn(view: View): Promise<Rules> {
  return view.fold(RULES, rules);
}

/** The position of the latest entry that bears on how long content is kept, or -1. */
export async function versionOfRules(reader: LedgerReader): Promise<number> {
  return (await reader.latestUnder(CHANGES))?.seq ?? -1;
}

/** Stops an erasure that was judged under rules which have changed since. */
export class RulesChanged extends CustodyError {
  constructor() {
    super('conflict', 'The holds or the retention rules kept changing meanwhile. Run `custody retention enforce`.');
  }
}

const ATTEMPTS = 5;

/** Runs `work` again if it was `RulesChanged`. It must call `guard` under the lock before each erasure. */
export async function retryIfRulesChange<T>(
  ledger: Ledger,
  work: (guard: Guard, version: number) => Promise<T>,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const version = await versionOfRules(ledger);
    const guard: Guard = async (_, locked) => {
      if ((await versionOfRules(locked)) !== version) throw new RulesChanged();
    };
    try {
      return await work(guard, version);
    } catch (error) {
      if (!(error instanceof RulesChanged) || attempt === ATTEMPTS) throw error;
    }
  }
}
