import type { Contract } from '../../contract/contract.js';
import type { Auditor } from '../../gate/checks.js';
import type { Ledger } from '../../ledger/ledger.js';
import { describeEntries } from '../../steps/describe.js';
import { findRun } from '../../steps/find.js';
import { entriesOfRun } from '../../steps/run-entries.js';
import type { Step } from '../../steps/step.js';
import { emptyTally, withShare } from '../review-share.js';
import { rejudge } from './rejudge.js';
import type { Change, Summary } from './report.js';
import type { Retrial } from './trial.js';

export interface Backtesting {
  readonly since?: number;
  readonly until?: number;
  /** Any id of the run or of one of its steps. */
  readonly run?: string;
  readonly auditor?: Auditor;
}

type Judged = Exclude<Retrial, { untestable: string }>;

/** Runs a contract over the record. It writes nothing. */
export class Backtest {
  readonly #before = emptyTally();
  readonly #after = emptyTally();
  readonly #untestable: Record<string, number> = {};
  readonly #assumptions: Record<string, number> = {};
  #tested = 0;
  #changed = 0;

  /** Of what `changes` has gone through so far. */
  get summary(): Summary {
    return {
      tested: this.#tested,
      changed: this.#changed,
      before: withShare(this.#before),
      after: withShare(this.#after),
      untestable: this.#untestable,
      assumptions: this.#assumptions,
    };
  }

  async *changes(ledger: Ledger, contract: Contract, backtesting: Backtesting): AsyncGenerator<Change> {
    const { since, until, run, auditor } = backtesting;
    const ofRun = run === undefined ? undefined : await entriesOfRun(ledger, await findRun(ledger, run));
    const among = ofRun?.filter(({ kind }) => kind === 'action');
    for await (const page of rejudge(ledger, contract, { since, until, among }, auditor)) {
      for (const retrial of page) this.#count(retrial);
      const changed = page.filter(isChanged);
      const steps = await describeEntries(
        ledger,
        changed.map(({ proposal }) => proposal),
      );
      for (const [at, { proposal, verdict: after, assumptions }] of changed.entries()) {
        const { verdict, reason, rule, risk } = proposal.body;
        yield { ...(steps[at] as Step), before: verdict ? { verdict, reason, rule, risk } : null, after, assumptions };
      }
    }
  }

  #count(retrial: Retrial): void {
    if ('untestable' in retrial) {
      increment(this.#untestable, retrial.untestable);
      return;
    }
    this.#tested++;
    this.#before[retrial.proposal.body.verdict ?? 'ungated']++;
    this.#after[retrial.verdict.verdict]++;
    for (const assumption of retrial.assumptions) increment(this.#assumptions, assumption);
    if (isChanged(retrial)) this.#changed++;
  }
}

function isChanged(retrial: Retrial): retrial is Judged {
  return 'verdict' in retrial && retrial.verdict.verdict !== (retrial.proposal.body.verdict ?? 'allowed');
}

function increment(counts: Record<string, number>, key: string): void {
  counts[key] = (counts[key] ?? 0) + 1;
}
